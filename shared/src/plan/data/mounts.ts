import path from 'node:path';
import type {
  V1Container,
  V1PersistentVolumeClaim,
  V1PersistentVolumeClaimSpec,
  V1StatefulSetSpec,
  V1VolumeMount,
} from '@kubernetes/client-node';
import { contains } from '../../config/mounts.ts';
import { ANNOTATION } from '../../kube/labels.ts';
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { podSpecOf, replicasOf } from '../../kube/workloads.ts';
import { cleanPath, type Database, databaseOf } from './databases.ts';

/** A place where a container sees a volume claim. Revisions store these, so the fields are part of the format. */
export interface ClaimMount {
  workload: string;
  container: string;
  isMainContainer: boolean;
  image: string;
  /** The volume's name in the pod. */
  volume: string;
  path: string;
  subPath?: string;
  /** The paths of the container's other mounts inside this one. */
  innerPaths: string[];
  /** For a StatefulSet's template, the claim of its first pod. */
  claim: string;
  /** For a StatefulSet's template, the claims of all its pods. */
  claimsByPod?: string[];
  spec?: V1PersistentVolumeClaimSpec;
  /** Whether a running engine writes here. A job, an init container and a read-only mount only visit. */
  isWriter: boolean;
  /** Whether the volume also holds the repository's files, which would go stale if it were kept in place. */
  holdsCheckout?: boolean;
  /** The database whose files are on this mount. */
  database?: Database;
}

/** Every mount of a claim in these objects, whichever source they came from. */
export function claimMountsOf(objects: KubeObject[]): ClaimMount[] {
  const claims = new Map(objects.filter(isClaim).map((claim) => [claim.metadata.name, claim]));
  return objects.flatMap((workload) => {
    const { containers = [], initContainers = [] } = podSpecOf(workload) ?? {};
    const running = runningContainersOf(workload);
    return [...containers, ...initContainers].flatMap((container) => {
      const database = databaseOf(container);
      const paths = (container.volumeMounts ?? []).map(({ mountPath }) => cleanPath(mountPath));
      return (container.volumeMounts ?? []).flatMap((mount): ClaimMount[] => {
        const source = claimBehind(workload, mount.name);
        if (!source) return [];
        const declared = claims.get(source.claim);
        const at = cleanPath(mount.mountPath);
        const isWriter = running.includes(container) && !mount.readOnly;
        const isDatabase = isWriter && database && mountHolding(container, database.folder) === mount;
        return [
          {
            workload: workload.metadata.name,
            container: container.name,
            isMainContainer: container === containers[0],
            image: container.image ?? '',
            volume: mount.name,
            path: at,
            innerPaths: paths.filter((other) => other !== at && contains(at, other)),
            subPath: mount.subPath || undefined,
            ...source,
            spec: (declared?.spec as V1PersistentVolumeClaimSpec | undefined) ?? source.spec,
            isWriter,
            holdsCheckout: declared?.metadata.annotations?.[ANNOTATION.holdsCheckout] === 'true' || undefined,
            database: isDatabase ? database : undefined,
          },
        ];
      });
    });
  });
}

export function isClaim(object: KubeObject): boolean {
  return isType(object, TYPES.volumeClaim);
}

/** The claims behind a mount: one, or one for each pod of a StatefulSet. */
export function claimsOf({ claim, claimsByPod = [] }: ClaimMount): string[] {
  return [...new Set([claim, ...claimsByPod])];
}

/** The containers that stay up: the ordinary ones, and sidecars. */
export function runningContainersOf(workload: KubeObject): V1Container[] {
  const pod = podSpecOf(workload);
  if (!pod || isType(workload, TYPES.job) || isType(workload, TYPES.cronJob)) return [];
  const sidecars = (pod.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [...(pod.containers ?? []), ...sidecars];
}

export function claimTemplatesOf(workload: KubeObject): V1PersistentVolumeClaim[] {
  return isType(workload, TYPES.statefulSet) ? ((workload.spec as V1StatefulSetSpec).volumeClaimTemplates ?? []) : [];
}

/** What Kubernetes adds to a template's name to name the claim of one of the StatefulSet's pods. */
export function claimSuffixOf(workload: KubeObject, pod = 0): string {
  return `-${workload.metadata.name}-${((workload.spec as V1StatefulSetSpec).ordinals?.start ?? 0) + pod}`;
}

/** The claim that a pod's volume of this name is, if it is one. */
export function claimBehind(
  workload: KubeObject,
  volume: string,
): Pick<ClaimMount, 'claim' | 'claimsByPod' | 'spec'> | undefined {
  // A template outranks a volume of the same name.
  const template = claimTemplatesOf(workload).find(({ metadata }) => metadata?.name === volume);
  if (template) {
    const claimsByPod = Array.from({ length: replicasOf(workload) }, (_, pod) => volume + claimSuffixOf(workload, pod));
    return { claim: volume + claimSuffixOf(workload), claimsByPod, spec: template.spec };
  }
  const claim = podSpecOf(workload)?.volumes?.find(({ name }) => name === volume)?.persistentVolumeClaim?.claimName;
  return claim ? { claim } : undefined;
}

/** The innermost mount that a path lies on. */
export function mountHolding({ volumeMounts = [] }: V1Container, file: string): V1VolumeMount | undefined {
  return volumeMounts
    .filter(({ mountPath }) => contains(cleanPath(mountPath), file))
    .sort((a, b) => cleanPath(a.mountPath).length - cleanPath(b.mountPath).length)
    .at(-1);
}

/** Where a path under a mount really lies, as `/CLAIM/FOLDER`. */
export function locationOn(mount: Pick<ClaimMount, 'claim' | 'subPath' | 'path'>, file = mount.path): string {
  return path.posix.resolve('/', mount.claim, mount.subPath ?? '', path.posix.relative(mount.path, file));
}

/** Where a container's path really lies, if that is on a claim. */
export function locationIn(workload: KubeObject, container: V1Container, file: string): string | undefined {
  const mount = mountHolding(container, file);
  const claim = mount && claimBehind(workload, mount.name)?.claim;
  return claim && locationOn({ claim, subPath: mount.subPath, path: cleanPath(mount.mountPath) }, file);
}
