import type { V1Container, V1VolumeMount } from '@kubernetes/client-node';
import { lentNodeCommand, type SeedStep } from '../model/seed.ts';
import { digest } from '../kube/names.ts';
import { literal } from '../kube/workloads.ts';
import type { CheckoutSeed, Engine, ImageSeed } from '../config/engine.ts';
import { filesOf } from '../config/mounts.ts';
import type { PlanContext } from '../config/context.ts';
import { FILES_FOLDER, hasSplitFile, type Mounting, planFileVolume, withMountPoints } from './files.ts';
import { SEED_PROGRAM } from './seed-program.generated.ts';

/** Runs the engine's own image, whatever override or build gives that. */
export const IMAGE_SEED_CONTAINER = 'slipway-image-files';

const SEED_CONTAINER = 'slipway-files';
const NODE_MOUNT = { name: 'slipway-node', mountPath: '/.slipway/node' };

/** A step of the seeding program, and what must be mounted for it. */
interface Task {
  step: SeedStep;
  mounts: V1VolumeMount[];
}

export interface Seeding extends Omit<Mounting, 'mounts'> {
  /** To run before any other. */
  containers: V1Container[];
}

/** The group that may write to an engine's volumes, whichever user its image runs as. */
export function volumeGroupOf({ user }: Engine): number {
  return Number(user?.split(':')[1] ?? 1000);
}

/** Turns the mounts that can't be served as they are into ones that can. */
export function withServableMounts(engine: Engine, { hasDefaultStorage }: PlanContext): Engine {
  const withCopies = Object.entries(engine.files)
    .filter(([, mount]) => hasSplitFile(mount))
    .reduce((each, [path]) => withCopyOf(path, each), engine);
  return hasDefaultStorage ? withCopies : withoutClaimsForFiles(withCopies);
}

/** A file that travels in parts is joined in a temporary volume. */
function withCopyOf(path: string, engine: Engine): Engine {
  const { [path]: mount, ...files } = engine.files;
  const volume = `copy-${digest(path, 8)}`;
  const mounts =
    engine.pod?.mounts ??
    Object.entries(engine.volumes).map(([volume, { path, readOnly }]) => ({ volume, path, readOnly }));
  return {
    ...engine,
    files,
    volumes: { ...engine.volumes, [volume]: { path, type: 'temporary', shared: false, readOnly: true } },
    pod: {
      ...engine.pod,
      mounts: [...mounts, { volume, path, subPath: 'folder' in mount! ? 'data' : 'data/file', readOnly: true }],
      seeds: [...(engine.pod?.seeds ?? []), { volume, files: withMountPoints(path, mount!, engine) }],
    },
  };
}

/** A cluster without storage can still serve the repository's files. They are read-only there, so no write is lost. */
function withoutClaimsForFiles(engine: Engine): Engine {
  const names = (engine.pod?.seeds ?? [])
    .filter(
      (seed) =>
        'files' in seed && (seed.layer ?? Object.keys(filesOf(seed.files)).some((file) => !/(^|\/)\./.test(file))),
    )
    .map(({ volume }) => volume)
    .filter((volume) => engine.volumes[volume]!.type === 'persistent');
  if (!names.length) return engine;
  const volumes = { ...engine.volumes };
  for (const name of names) volumes[name] = { ...volumes[name]!, type: 'temporary', shared: false };
  const mounts = engine.pod!.mounts!.map((mount) =>
    names.includes(mount.volume)
      ? { ...mount, subPath: ['data', mount.subPath].filter(Boolean).join('/'), readOnly: true }
      : mount,
  );
  return { ...engine, volumes, pod: { ...engine.pod, mounts } };
}

/** The init containers that put the repository's files, and the image's, into an engine's volumes. */
export function planSeeds(engine: Engine, context: PlanContext): Seeding {
  const seeds = engine.pod?.seeds ?? [];
  if (!seeds.length) return { objects: [], volumes: [], containers: [] };
  const fromCheckout = seeds.filter((seed) => 'files' in seed).map((seed) => planCheckoutSeed(seed, engine, context));
  const fromImage = seeds.filter((seed) => 'imagePath' in seed).map(imageSeedTask);
  const inOtherImages: { name: string; image: string; tasks: Task[] }[] = [
    ...fromCheckout.flatMap(({ layer, ...task }, index) =>
      layer ? [{ name: `${SEED_CONTAINER}-${index}`, image: layer, tasks: [task] }] : [],
    ),
    ...(fromImage.length ? [{ name: IMAGE_SEED_CONTAINER, image: engine.image, tasks: fromImage }] : []),
  ];
  const tasks: Task[] = fromCheckout.filter(({ layer }) => !layer);
  const volumes = fromCheckout.flatMap((each) => each.volumes);
  if (inOtherImages.length) {
    tasks.push({ step: { action: 'lendNode', to: NODE_MOUNT.mountPath }, mounts: [NODE_MOUNT] });
    volumes.push({ name: NODE_MOUNT.name, emptyDir: {} });
    inOtherImages.at(-1)!.tasks.push({ step: { action: 'empty', folder: NODE_MOUNT.mountPath }, mounts: [] });
  }
  const first = {
    name: SEED_CONTAINER,
    image: context.settings.images.node,
    command: ['node', ...argumentsFor(tasks)],
    volumeMounts: tasks.flatMap(({ mounts }) => mounts),
  };
  return {
    objects: fromCheckout.flatMap(({ objects }) => objects),
    volumes,
    containers: [first, ...inOtherImages.map(withLentNode)],
  };
}

function planCheckoutSeed(
  { volume, files, layer, movedFrom }: CheckoutSeed,
  engine: Engine,
  context: PlanContext,
): Mounting & Task & { layer?: string } {
  const { to, record, mounts } = destinationOf(volume);
  const [projected, outer] = [`/.slipway/${volume}/from`, `/.slipway/${volume}/outer`];
  // The volume owns the objects, so that the engines which share it share them too.
  const source = planFileVolume(volume, volume, files, context);
  const hasFiles = source.objects.length > 0;
  if (hasFiles) mounts.push({ name: source.volume.name, mountPath: projected, subPath: FILES_FOLDER, readOnly: true });
  if (movedFrom) mounts.push({ name: movedFrom.volume, mountPath: outer, subPath: 'data' });
  const from = [...(hasFiles ? [projected] : []), ...(layer ? ['/files'] : [])];
  const group = volumeGroupOf(engine);
  return {
    objects: source.objects,
    volumes: hasFiles ? [source.volume] : [],
    mounts,
    layer,
    step: { action: 'checkout', from, to, record, group, movedFrom: movedFrom && `${outer}/${movedFrom.subPath}` },
  };
}

function imageSeedTask({ volume, imagePath, imageName }: ImageSeed): Task {
  const { to, record, mounts } = destinationOf(volume);
  return { step: { action: 'image', from: imagePath, to, record, imageName }, mounts };
}

/** A container whose image need hold no program at all. */
function withLentNode({ name, image, tasks }: { name: string; image: string; tasks: Task[] }): V1Container {
  return {
    name,
    image,
    command: [...lentNodeCommand(NODE_MOUNT.mountPath), ...argumentsFor(tasks)],
    // The image's own values of these are meant for its own programs.
    env: ['NODE_OPTIONS', 'LD_PRELOAD', 'OPENSSL_CONF'].map((variable) => ({ name: variable, value: '' })),
    volumeMounts: [NODE_MOUNT, ...tasks.flatMap(({ mounts }) => mounts)],
  };
}

function destinationOf(volume: string): { to: string; record: string; mounts: V1VolumeMount[] } {
  const [to, record] = [`/.slipway/${volume}/to`, `/.slipway/${volume}/record`];
  const mounts = [
    { name: volume, mountPath: to, subPath: 'data' },
    { name: volume, mountPath: record, subPath: 'seed' },
  ];
  return { to, record, mounts };
}

function argumentsFor(tasks: Task[]): string[] {
  const steps = tasks.map(({ step }) => step);
  return ['-e', SEED_PROGRAM, JSON.stringify(steps)].map(literal);
}
