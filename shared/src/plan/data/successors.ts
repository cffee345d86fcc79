import type { V1Container } from '@kubernetes/client-node';
import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import type { KubeObject } from '../../kube/object.ts';
import { cleanPath } from './databases.ts';
import { type ClaimMount, claimBehind, runningContainersOf } from './mounts.ts';
import { refuseChange } from './refusal.ts';

/** The container that takes the place of one that wrote to a claim. */
export interface Successor {
  earlier: ClaimMount;
  workload: KubeObject;
  container: V1Container;
}

/**
 * Finds each writer's container among the planned workloads, under its own name or a new one.
 * A writer that has no successor was removed.
 */
export function findSuccessors(
  { mounts, unused, workloads: known }: { mounts: ClaimMount[]; unused: ClaimMount[]; workloads: string[] },
  workloads: KubeObject[],
): Successor[] {
  const byName = new Map(workloads.map((workload) => [workload.metadata.name, workload]));
  const formerNames = new Set([...known, ...unused.map(({ workload }) => workload)]);
  const newcomers = workloads.filter(({ metadata }) => !formerNames.has(metadata.name));
  const removed = mounts.filter(({ workload, isWriter }) => isWriter && !byName.has(workload));
  for (const [name, workload] of findRenamed(removed, newcomers)) byName.set(name, workload);

  return [...mounts, ...unused].flatMap((earlier) => {
    const workload = byName.get(earlier.workload);
    const container = earlier.isWriter && workload && containerFor(earlier, workload);
    return container ? [{ earlier, workload, container }] : [];
  });
}

function containerFor(earlier: ClaimMount, workload: KubeObject): V1Container | undefined {
  const containers = runningContainersOf(workload);
  return (
    containers.find(({ name }) => name === earlier.container) ??
    containers.find((container) => mountsPath(container, earlier.path)) ??
    containers.find(({ image = '' }) => isSameRepository(image, earlier.image)) ??
    (earlier.isMainContainer ? containers[0] : undefined)
  );
}

/** Pairs the workloads that went with those that came, the most alike first. */
function findRenamed(removed: ClaimMount[], newcomers: KubeObject[]): Map<string, KubeObject> {
  const names = [...new Set(removed.map(({ workload }) => workload))];
  let pairs = names
    .flatMap((name) => {
      const mounts = removed.filter(({ workload }) => workload === name);
      return newcomers.map((workload) => ({ name, workload, score: likeness(mounts, workload) }));
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);

  const renamed = new Map<string, KubeObject>();
  for (let best = pairs[0]; best; best = pairs[0]) {
    const { name, workload, score } = best;
    const rivals = pairs.filter((pair) => pair.name === name || pair.workload === workload);
    const tie = rivals.find((pair) => pair !== best && pair.score === score);
    if (tie) {
      refuseChange(
        tie.name === name
          ? `${name} is gone, and its data could belong to ${workload.metadata.name} or to ${tie.workload.metadata.name}`
          : `${workload.metadata.name} is new, and could take over the data of ${name} or of ${tie.name}`,
        'Rename, add or remove one engine at a time',
      );
    }
    renamed.set(name, workload);
    pairs = pairs.filter((pair) => !rivals.includes(pair));
  }
  return renamed;
}

/** Zero for a workload that is something else. A claim's name counts most, then the image, the volume and the path. */
function likeness(mounts: ClaimMount[], workload: KubeObject): number {
  const scores = mounts.flatMap((earlier) =>
    runningContainersOf(workload).map((container) => {
      const { image = '', volumeMounts = [] } = container;
      const [was, is] = [datastoreOf(earlier.image)?.name, datastoreOf(image)?.name];
      if (was && is && was !== is) return 0;
      const hasClaim = volumeMounts.some(({ name }) => claimBehind(workload, name)?.claim === earlier.claim);
      const hasImage = isSameRepository(image, earlier.image);
      const hasVolume = volumeMounts.some(({ name }) => name === earlier.volume);
      const hasPath = mountsPath(container, earlier.path);
      if (!hasClaim && !hasPath && !(hasImage && (hasVolume || earlier.database))) return 0;
      return 8 * Number(hasClaim) + 4 * Number(hasImage) + 2 * Number(hasVolume) + Number(hasPath);
    }),
  );
  return Math.max(0, ...scores);
}

function mountsPath({ volumeMounts = [] }: V1Container, path: string): boolean {
  return volumeMounts.some(({ mountPath }) => cleanPath(mountPath) === path);
}

function isSameRepository(image: string, other: string): boolean {
  return parseImage(image).path === parseImage(other).path;
}
