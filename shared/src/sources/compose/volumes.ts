import { digest, slugOf } from '../../kube/names.ts';
import type { Build } from '../../config/build.ts';
import type { Engine, VolumeSeed } from '../../config/engine.ts';
import { contains } from '../../config/mounts.ts';
import { suggest } from '../../config/problems.ts';
import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import type { VolumeMount } from './short-syntax.ts';
import type { Translation } from './translation.ts';

type Volume = Engine['volumes'][string];
type PodMount = NonNullable<NonNullable<Engine['pod']>['mounts']>[number];

/** The parts of an engine that say what it mounts. */
export interface Storage extends Pick<Engine, 'files' | 'volumes'> {
  mounts: PodMount[];
  seeds: VolumeSeed[];
  /** By name, the images that carry mounted files. */
  builds: Record<string, Build>;
}

/** Mounts of one `identity` are one volume, in whichever service. Returns the volume's name. */
export function addVolume(
  storage: Storage,
  identity: string,
  { type, size }: Pick<Volume, 'type' | 'size'>,
  mount?: Omit<PodMount, 'volume'>,
): string {
  const volume = volumeName(identity);
  const path = mount?.path ?? storage.volumes[volume]?.path ?? '/';
  // A shared claim is named for the volume alone, so its data outlives a service's renaming or a second user.
  storage.volumes[volume] = { path, type, size, shared: type === 'persistent', readOnly: false };
  if (mount) storage.mounts.push({ volume, ...mount });
  return volume;
}

/** Claims are named after this, so it must never change. */
function volumeName(identity: string): string {
  const slug = slugOf(identity, 40);
  if (!/^[a-z]/.test(slug)) return `volume-${digest(identity, 4)}`;
  return slug === identity ? slug : `${slug}-${digest(identity, 4)}`;
}

/** Whether a database keeps its data here. It sets up such a folder itself, so nothing is copied into it. */
export function isDatabaseFolder({ image, service }: Translation, target: string): boolean {
  const dataPath = service.build ? undefined : datastoreOf(image)?.dataPath;
  return dataPath !== undefined && (contains(dataPath, target) || contains(target, dataPath));
}

export function addNamedVolume(
  storage: Storage,
  mount: VolumeMount,
  translation: Translation,
  projectMounts: Map<Translation, VolumeMount[]>,
): void {
  const { volumes } = translation.project;
  const key = mount.source!;
  if (!Object.hasOwn(volumes, key)) {
    const advice = suggest(key, Object.keys(volumes)).slice(0, -1) || ` Add "${key}:" there`;
    return translation.refuse('volumes', `names "${key}", which is not under the file's "volumes".${advice}`);
  }
  const { external, driver = 'local', driver_opts: options, name } = volumes[key]!;
  if (external || options || driver !== 'local')
    translation.note(`the volume ${key} is a new one of the preview's own, whatever its driver or "external" says.`);

  // Volumes that have one `name` are one volume.
  const keys = name ? Object.keys(volumes).filter((other) => volumes[other]!.name === name) : [key];
  const place = { path: mount.target, subPath: mount.volume?.subpath, readOnly: mount.read_only };
  const volume = addVolume(storage, keys[0]!, { type: 'persistent' }, place);

  // Docker fills it from the container that starts first. A web server that only reads it is not the one meant.
  const mayFill = ({ service }: Translation, { read_only: isReadOnly }: VolumeMount): boolean =>
    !isReadOnly || Boolean(service.build);
  const hasBetterSource =
    !mayFill(translation, mount) &&
    [...projectMounts].some(([other, mounts]) =>
      mounts.some((each) => each.type === 'volume' && keys.includes(each.source!) && mayFill(other, each)),
    );
  if (!hasBetterSource) addImageSeed(storage, volume, mount, translation);
}

/** Compose keeps an anonymous volume when it replaces a container, so it holds data as a named one does. */
export function addAnonymousVolume(
  storage: Storage,
  mount: VolumeMount,
  translation: Translation,
  enclosing?: { mount: VolumeMount; isSourceCode: boolean },
): void {
  const { target, lender = translation.name } = mount;
  // Inside mounted source code, as at /app/node_modules, it is there to let the image's own folder show.
  if (enclosing?.isSourceCode && !isDatabaseFolder(translation, target)) {
    const isHidden = target !== enclosing.mount.target && isMounted(storage, enclosing.mount.target);
    if (isHidden || translation.service.read_only) showImageFolder(storage, target, translation);
    return;
  }
  const volume = addVolume(
    storage,
    `${lender}:${target}`,
    { type: 'persistent' },
    { path: target, readOnly: mount.read_only },
  );
  if (!mount.lender) addImageSeed(storage, volume, mount, translation);
}

/** Mounts a copy of the image's own folder, where another mount would hide it. */
export function showImageFolder(storage: Storage, target: string, translation: Translation): void {
  const volume = addVolume(storage, target, { type: 'temporary' }, { path: target, subPath: 'data' });
  addImageSeed(storage, volume, { type: 'volume', target }, translation);
}

function isMounted({ files, mounts }: Storage, target: string): boolean {
  return Object.hasOwn(files, target) || mounts.some(({ path }) => path === target);
}

function addImageSeed(storage: Storage, volume: string, mount: VolumeMount, translation: Translation): void {
  if (mount.volume?.nocopy || mount.volume?.subpath || isDatabaseFolder(translation, mount.target)) return;
  if (storage.seeds.some((seed) => seed.volume === volume)) return;
  const { build } = translation.service;
  const imageName = build ? `./${build.context}` : parseImage(translation.image).path;
  storage.seeds.push({ volume, imagePath: mount.target, imageName });
}
