import path from 'node:path';
import { digest, slugOf } from '../../kube/names.ts';
import { datastoreOf } from '../../images/datastores.ts';
import type { Engine } from '../../config/engine.ts';
import { readMount } from '../../config/mounts.ts';
import { suggest } from '../../config/problems.ts';
import { SHARED_NODES } from '../pod-security.ts';
import { isOutside } from './file.ts';
import { holds, unnest } from './nesting.ts';
import { mebibytes } from './process.ts';
import type { VolumeMount } from './short-syntax.ts';
import { refusal, type Translation } from './translation.ts';

type Volume = Engine['volumes'][string];

export interface Storage extends Pick<Engine, 'files' | 'volumes'> {
  mounts: NonNullable<NonNullable<Engine['pod']>['mounts']>;
}

const PLACEHOLDER = /(^|\/)\.(git)?(keep|ignore)$/;

/** A service's volumes, bind mounts, tmpfs, configs and secrets. */
export async function storageOf(translation: Translation): Promise<Storage> {
  const { service, image } = translation;
  const storage: Storage = { files: {}, volumes: {}, mounts: [] };
  const mounts = mountsOf(translation);
  for (const mount of mounts.toSorted((a, b) => a.target.length - b.target.length)) {
    if (!mount.target.startsWith('/'))
      throw refusal(translation, 'volumes', `mounts at ${mount.target}, which is not an absolute path`);
    if (mount.type === 'bind') await addBind(mount, storage, translation);
    else if (mount.type === 'tmpfs') addVolume(storage, mount.target, mount, 'memory');
    else if (mount.type !== 'volume')
      throw refusal(translation, 'volumes', `has a mount of type ${mount.type}, which a preview can't provide`);
    else if (mount.source) await addNamed(mount, storage, translation);
    else addAnonymous(mount, storage, translation);
  }
  for (const section of ['configs', 'secrets'] as const) {
    for (const { source, target = source, mode } of service[section] ?? []) {
      const at = path.posix.resolve(section === 'secrets' ? '/run/secrets' : '/', target);
      // YAML has read 0555 as a number already, and left "0555" as text.
      const bits = mode ? parseInt(mode.replace('o', ''), mode.startsWith('0') ? 8 : 10) : undefined;
      if (bits !== undefined && (bits & 0o006) !== 0o004)
        translation.note(`${at} is read-only and readable by every user, whatever its mode.`);
      const file = await contentOf(section, source, translation);
      storage.files[at] =
        'folder' in file ? file : { ...file, executable: bits === undefined ? file.executable : (bits & 0o111) !== 0 };
    }
  }
  // The image declares this folder as a volume, so Compose would keep it too.
  const data = datastoreOf(image)?.dataPath;
  if (data && storage.mounts.length && !mounts.some(({ target }) => holds(target, data) || holds(data, target))) {
    addVolume(storage, `${translation.name}:data`, { type: 'volume', target: data }, 'persistent');
  }
  return {
    ...storage,
    files: unnest(
      storage.files,
      storage.mounts.map((mount) => mount.path),
    ),
  };
}

function mountsOf(translation: Translation): VolumeMount[] {
  const { service, project } = translation;
  const borrowed = (service.volumes_from ?? []).flatMap((entry) => {
    const [name = '', mode] = entry.split(':');
    if (!Object.hasOwn(project.services, name))
      throw refusal(translation, 'volumes_from', `names "${entry}", which is not a service`);
    const lent: VolumeMount[] = project.services[name]!.volumes ?? [];
    if (lent.some(({ type, source }) => type === 'volume' && !source))
      throw refusal(translation, 'volumes_from', `shares a volume of ${name} that has no name. Give it one`);
    return lent.map((mount) => ({ ...mount, read_only: mount.read_only || mode === 'ro' }));
  });
  const memory = (service.tmpfs ?? []).map((entry): VolumeMount => {
    const [, amount, unit = ''] = /[:,]size=(\d+)([kmg])?/i.exec(entry) ?? [];
    const size = Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase());
    return { type: 'tmpfs', target: entry.split(':')[0]!, tmpfs: { size } };
  });
  const shm = service.shm_size ? [{ type: 'tmpfs', target: '/dev/shm', tmpfs: { size: service.shm_size } }] : [];
  return [
    ...new Map(
      [...borrowed, ...shm, ...memory, ...(service.volumes ?? [])].map((mount) => [mount.target, mount]),
    ).values(),
  ];
}

/** Mounts of one `identity` are one volume, in whichever service. */
function addVolume(storage: Storage, identity: string, mount: VolumeMount, type: Volume['type']): void {
  const slug = slugOf(identity, 40);
  const name =
    slug === identity && /^[a-z]/.test(slug) ? slug : `${/^[a-z]/.test(slug) ? slug : 'volume'}-${digest(identity, 4)}`;
  const size = mount.tmpfs?.size ? mebibytes(mount.tmpfs.size) : undefined;
  // A shared claim is named for the volume alone, so its data outlives a service's renaming or a second user.
  storage.volumes[name] = { path: mount.target, type, size, shared: type === 'persistent', readOnly: false };
  storage.mounts.push({ volume: name, path: mount.target, subPath: mount.volume?.subpath, readOnly: mount.read_only });
}

async function addNamed(mount: VolumeMount, storage: Storage, translation: Translation): Promise<void> {
  const {
    project: { volumes },
    image,
    note,
  } = translation;
  const name = mount.source!;
  if (!Object.hasOwn(volumes, name)) {
    throw refusal(
      translation,
      'volumes',
      `names "${name}", which is not under the file's "volumes"${suggest(name, Object.keys(volumes)).replace(/^(.+).$/, '.$1')}`,
    );
  }
  const { external, driver = 'local', driver_opts: options } = volumes[name]!;
  if (options?.device && /\bbind\b/.test(options.o ?? '') && !isOutside(options.device)) {
    return addBind({ ...mount, source: options.device, bind: { create_host_path: true } }, storage, translation);
  }
  if (external || options || driver !== 'local')
    note(`the volume ${name} is a new, empty one of the preview's own, whatever its driver or "external" says.`);
  else if (!mount.volume?.nocopy && !datastoreOf(image))
    note(`the volume ${name} starts empty: what the image has at ${mount.target} is not copied into it.`);
  addVolume(storage, name, mount, 'persistent');
}

function addAnonymous(mount: VolumeMount, storage: Storage, { name, service, image, note }: Translation): void {
  if (datastoreOf(image)) return addVolume(storage, `${name}:${mount.target}`, mount, 'persistent');
  if (service.read_only || Object.keys(storage.files).some((folder) => holds(folder, mount.target))) {
    note(`the unnamed volume at ${mount.target} starts empty, and lasts as long as its pod.`);
    return addVolume(storage, mount.target, mount, 'temporary');
  }
  note(`the unnamed volume at ${mount.target} is the image's own folder, and lasts as long as its container.`);
}

async function addBind(mount: VolumeMount, storage: Storage, translation: Translation): Promise<void> {
  const { service, checkout, note } = translation;
  const { source = '.', target } = mount;
  if (/(docker|podman|containerd)(\.sock|_engine)$/.test(source)) {
    throw refusal(
      translation,
      'volumes',
      `mounts the Docker socket. A cluster has no Docker engine, and the socket would give control of the node. Leave the service out with "skip"`,
    );
  }
  if (/^\/etc\/(localtime|timezone)$/.test(source))
    return note(`the mount of ${source} is left out: set TZ for a time zone.`);
  if (isOutside(source))
    throw refusal(
      translation,
      'volumes',
      `mounts ${source} of the host. ${SHARED_NODES}. Use a path in the repository, or a named volume`,
    );

  const from = service.origins.volumes;
  const exists = await checkout.locate(source, from);
  const context = service.build?.context;
  if (context && !isOutside(context) && holds(source, context)) {
    return note(`the mount of ${source} at ${target} is left out: the image is built from that folder.`);
  }
  if (!exists && (!mount.bind?.create_host_path || mount.read_only || /\w\.(?!d$)\w+$/.test(target))) {
    throw refusal(translation, 'volumes', `mounts ${source}, which is not in the repository`);
  }
  const content = exists ? await readMount(checkout, source, from) : { folder: {} };
  if ('folder' in content && Object.keys(content.folder).every((file) => PLACEHOLDER.test(file))) {
    note(`${source} holds no files in the repository, so ${target} is an empty volume.`);
    return addVolume(storage, `./${source}`, mount, 'persistent');
  }
  if (!mount.read_only) note(`${source} is mounted read-only at ${target}.`);
  storage.files[target] = content;
}

async function contentOf(
  section: 'configs' | 'secrets',
  name: string,
  translation: Translation,
): Promise<Engine['files'][string]> {
  const { project, values, checkout, service } = translation;
  if (!Object.hasOwn(project[section], name))
    throw refusal(translation, section, `names "${name}", which is not under the file's "${section}"`);
  const { file, environment, content, template_driver: template } = project[section][name]!;
  if (template) throw refusal(translation, section, `names "${name}", whose template_driver only Swarm has`);
  const secret = section === 'secrets';
  const variable = environment ?? name.toUpperCase().replace(/\W/g, '_');
  if (file && !isOutside(file) && (await checkout.locate(file, service.origins[section]))) {
    const mount = await readMount(checkout, file, service.origins[section]);
    for (const one of 'folder' in mount ? Object.values(mount.folder) : [mount]) one.secret = secret;
    return mount;
  }
  // A secret's file is seldom committed, so a value of its name stands in for it.
  const text = content ?? values.get(variable);
  if (text !== undefined) return { content: text, executable: false, secret };
  const lack = file ? `whose file ${file} is not in the repository` : 'which has no value';
  throw refusal(
    translation,
    section,
    `names "${name}", ${lack}. Supply ${variable} in "${secret ? 'secrets' : 'vars'}"`,
  );
}
