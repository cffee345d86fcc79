import path from 'node:path';
import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { PlanContext } from '../config/context.ts';
import type { Engine, VolumeSeed } from '../config/engine.ts';
import { contains, filesOf } from '../config/mounts.ts';
import type { Spec } from '../config/spec.ts';
import { parseImage } from '../images/reference.ts';
import { ANNOTATION } from '../kube/labels.ts';
import { digest, slugOf } from '../kube/names.ts';
import { TYPES } from '../kube/resources.ts';
import { cleanPath } from './data/databases.ts';
import { imageVolumesOf } from './data/image-volumes.ts';
import type { ClaimMount } from './data/mounts.ts';
import type { Mounting } from './files.ts';

export const SHARES_VOLUME = 'slipway.dev/shares-volume';

const PLACEHOLDER = /(^|\/)(\.|readme)[^/]*$/i;

type Mount = NonNullable<NonNullable<Engine['pod']>['mounts']>[number];

export interface Storage extends Mounting {
  claimTemplates: V1PersistentVolumeClaim[];
  isPersistent: boolean;
  /** Names the group of engines whose pods must run on one node, if other pods mount one of its claims. */
  nodeGroup?: string;
  /** By container, variables that tell its database where its volume is. */
  env: Record<string, Record<string, string>>;
  seeds: VolumeSeed[];
}

interface VolumeContext extends PlanContext {
  spec: Spec;
  /** Where the last revision mounted its claims. */
  earlier: ClaimMount[];
}

export function planVolumes(
  name: string,
  engine: Engine,
  context: VolumeContext,
  refuse: (volume: string, message: string) => never,
): Storage {
  const { spec } = context;
  const { volumes, mounts, env, seeds } = withImageVolumes(name, engine, context);
  const storage: Storage = {
    objects: [],
    volumes: [],
    mounts: [],
    claimTemplates: [],
    isPersistent: false,
    env,
    seeds,
  };
  for (const [declaredName, { type, size, storageClass, shared }] of Object.entries(volumes)) {
    const hasClaimPerPod = type === 'persistent' && engine.kind === 'stateful' && !shared;
    const volume = hasClaimPerPod ? claimPrefixOf(declaredName) : declaredName;
    // A fresh disk has lost+found at its root, and PostgreSQL and MySQL refuse a folder that isn't empty.
    const root = type === 'persistent' ? 'data' : '';
    for (const mount of mounts.filter((each) => each.volume === declaredName)) {
      const subPath = [root, mount.subPath].filter(Boolean).join('/') || undefined;
      storage.mounts.push({ name: volume, mountPath: mount.path, subPath, readOnly: mount.readOnly || undefined });
    }
    if (type !== 'persistent') {
      storage.volumes.push({
        name: volume,
        emptyDir: { medium: type === 'memory' ? 'Memory' : undefined, sizeLimit: size },
      });
      continue;
    }
    if (!storageClass && !context.hasDefaultStorage) {
      refuse(
        declaredName,
        'needs storage, but the cluster has no default StorageClass. Name one in "storageClass", or use "type: temporary"',
      );
    }
    storage.isPersistent = true;
    const claimSpec = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: storageClass,
      resources: { requests: { storage: size ?? '1Gi' } },
    };
    // The name that a StatefulSet gives its first claim, so that the data stays when an engine changes its kind.
    const claimName = shared ? `${declaredName}-${digest('shared', 4)}` : `${claimPrefixOf(declaredName)}-${name}-0`;
    if (hasClaimPerPod) storage.claimTemplates.push({ metadata: { name: volume }, spec: claimSpec });
    else storage.volumes.push({ name: volume, persistentVolumeClaim: { claimName } });
    // Planned even beside a template, which can't resize a claim that exists.
    const annotations = holdsCheckout(declaredName, spec) ? { [ANNOTATION.holdsCheckout]: 'true' } : undefined;
    storage.objects.push({ ...TYPES.volumeClaim, metadata: { name: claimName, annotations }, spec: claimSpec });
  }
  const hasCommonClaim = storage.volumes.some(({ persistentVolumeClaim }) => persistentVolumeClaim);
  return { ...storage, nodeGroup: nodeGroupOf(name, spec, hasCommonClaim) };
}

/** A README or a `.gitkeep` only marks a folder that the application fills. */
function holdsCheckout(volume: string, { engines }: Spec): boolean {
  return Object.values(engines)
    .flatMap(({ pod }) => pod?.seeds ?? [])
    .filter((seed) => seed.volume === volume)
    .some(
      (seed) =>
        'files' in seed && (seed.layer ?? Object.keys(filesOf(seed.files)).some((file) => !PLACEHOLDER.test(file))),
    );
}

/**
 * A claim is named VOLUME-ENGINE-0. With a hyphen in VOLUME, the volume `data-orders` of `db` and the volume `data` of
 * `orders-db` would be one claim.
 */
function claimPrefixOf(volume: string): string {
  return volume.includes('-') ? slugOf(volume, 50).replaceAll('-', '') + digest(volume, 6) : volume;
}

/** The config's volumes, and one for each folder where the image keeps data and the config mounts nothing. */
function withImageVolumes(
  name: string,
  engine: Engine,
  { spec, earlier, hasDefaultStorage }: VolumeContext,
): { volumes: Engine['volumes']; mounts: Mount[] } & Pick<Storage, 'env' | 'seeds'> {
  const seeds = [...(engine.pod?.seeds ?? [])];
  const volumes = { ...engine.volumes };
  const declared: Mount[] =
    engine.pod?.mounts ?? Object.entries(volumes).map(([volume, { path, readOnly }]) => ({ volume, path, readOnly }));
  const mounts = [...declared];
  const env: Storage['env'] = {};
  const own = earlier.filter(({ workload }) => workload === name);
  const ofRemovedEngines = earlier.filter(({ workload }) => !Object.hasOwn(spec.engines, workload));

  for (const wanted of imageVolumesOf(name, engine, own.length ? own : ofRemovedEngines)) {
    const covering = declared.filter((mount) => contains(cleanPath(mount.path), wanted.folder));
    const innermost = covering.sort((a, b) => a.path.length - b.path.length).at(-1);
    if (innermost) {
      // A container runtime puts a throwaway volume on each VOLUME of the image that has no mount at its very path.
      const inner = path.posix.relative(innermost.path, wanted.path);
      const isDeclaredByImage = engine.imageFacts?.volumes.map(cleanPath).includes(wanted.path);
      if (inner && !inner.startsWith('..') && isDeclaredByImage)
        mounts.push({ ...innermost, path: wanted.path, subPath: path.posix.join(innermost.subPath ?? '', inner) });
      continue;
    }
    const isUnderFiles = Object.keys(engine.files).some((folder) => contains(cleanPath(folder), wanted.folder));
    const isCovered = mounts.some((mount) => cleanPath(mount.path) === wanted.path);
    if (!hasDefaultStorage || isUnderFiles || isCovered) continue;

    const volume = Object.hasOwn(volumes, wanted.name) ? `data${digest(wanted.path, 6)}` : wanted.name;
    volumes[volume] = { path: wanted.path, type: 'persistent', shared: false, readOnly: false };
    mounts.push({ volume, path: wanted.path });
    env[wanted.container] = wanted.env;
    if (!wanted.isDatabase) seeds.push({ volume, imagePath: wanted.path, imageName: parseImage(engine.image).path });
  }
  return { volumes, mounts, env, seeds };
}

/** A claim can be on one node at a time. Engines that are linked by the volumes that they share form one group. */
function nodeGroupOf(name: string, { engines }: Spec, hasCommonClaim: boolean): string | undefined {
  if (!hasCommonClaim) return undefined;
  const sharedBy = (engine: string): string[] =>
    Object.entries(engines[engine]!.volumes).flatMap(([volume, { shared, type }]) =>
      shared && type === 'persistent' ? [volume] : [],
    );
  const group = new Set([name]);
  for (const member of group) {
    const volumes = sharedBy(member);
    if (!volumes.length) continue;
    for (const other of Object.keys(engines)) {
      if (sharedBy(other).some((volume) => volumes.includes(volume))) group.add(other);
    }
  }
  return group.size > 1 || engines[name]!.replicas > 1 ? [...group].sort()[0] : undefined;
}
