import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import { digest } from '../kube/names.ts';
import { TYPES } from '../kube/resources.ts';
import { datastoreOf } from '../images/datastores.ts';
import type { Engine } from '../config/engine.ts';
import { contains } from '../config/mounts.ts';
import type { PlanContext } from '../config/context.ts';
import type { Mounting } from './files.ts';

export const SHARES_VOLUME = 'slipway.dev/shares-volume';

export interface Storage extends Mounting {
  claimTemplates: V1PersistentVolumeClaim[];
  isPersistent: boolean;
  isShared: boolean;
}

export function planVolumes(
  name: string,
  engine: Engine,
  context: PlanContext,
  refuse: (volume: string, message: string) => never,
): Storage {
  const storage: Storage = {
    objects: [],
    volumes: [],
    mounts: [],
    claimTemplates: [],
    isPersistent: false,
    isShared: false,
  };
  for (const [volume, { path, type, size, storageClass, shared, readOnly }] of Object.entries(
    withDataVolume(engine, context),
  )) {
    // A fresh disk has lost+found at its root, and PostgreSQL and MySQL refuse a folder that isn't empty.
    const root = type === 'persistent' ? 'data' : '';
    const stated = volume in engine.volumes ? engine.pod?.mounts?.filter((each) => each.volume === volume) : undefined;
    for (const mount of stated ?? [{ path, readOnly, subPath: '' }]) {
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
        volume,
        'needs storage, but the cluster has no default StorageClass. Name one in "storageClass", or use "type: temporary"',
      );
    }
    storage.isPersistent = true;
    storage.isShared ||= shared;
    const spec = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: storageClass,
      resources: { requests: { storage: size ?? '1Gi' } },
    };
    const hasClaimPerPod = engine.kind === 'stateful' && !shared;
    // The name that a StatefulSet gives its first claim, so that the data stays when an engine changes its kind.
    const claimName = shared ? `${volume}-${digest('shared', 4)}` : `${volume}-${name}-0`;
    if (hasClaimPerPod) storage.claimTemplates.push({ metadata: { name: volume }, spec });
    else storage.volumes.push({ name: volume, persistentVolumeClaim: { claimName } });
    // Planned even beside a template, which can't resize a claim that exists.
    storage.objects.push({ ...TYPES.volumeClaim, metadata: { name: claimName }, spec });
  }
  return storage;
}

/** A stateful database without a volume would lose its data to every restart and sleep. */
function withDataVolume({ kind, image, volumes, pod }: Engine, { hasDefaultStorage }: PlanContext): Engine['volumes'] {
  const path = datastoreOf(image)?.dataPath;
  if (kind !== 'stateful' || !path || !hasDefaultStorage) return volumes;
  const isCovered = pod?.mounts?.some((mount) => contains(mount.path, path) || contains(path, mount.path));
  if (isCovered ?? Object.keys(volumes).length) return volumes;
  return {
    ...volumes,
    [volumes.data ? 'database' : 'data']: { path, type: 'persistent', shared: false, readOnly: false },
  };
}
