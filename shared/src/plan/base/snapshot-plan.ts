import type { V1Service } from '@kubernetes/client-node';
import { LABEL } from '../../kube/labels.ts';
import { type KubeObject, keyOf, type Raw } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { isScalable, replicasOf } from '../../kube/workloads.ts';
import { type ClaimMount, claimMountsOf, claimsOf } from '../data/mounts.ts';
import { storesOf } from '../data/stores.ts';
import type { Revision } from '../draft.ts';

/** Which of a base's volumes go into a snapshot, and what has to stop for that. */
export function planSnapshot({ objects: steps }: Revision): { mounts: ClaimMount[]; stop: KubeObject[] } {
  const objects = steps.map(({ object }) => object);
  const stores = storesOf(objects);
  // A bare pod has no controller to start it again, and a database with no volume would lose its data.
  const mustRun = new Set(
    stores
      .filter(({ workload, claims }) => !claims.length || !isScalable(workload))
      .map(({ workload }) => workload.metadata.name),
  );
  const all = claimMountsOf(objects);
  const busy = new Set(
    all.filter(({ workload, isWriter }) => isWriter && mustRun.has(workload)).map(({ claim }) => claim),
  );
  const mounts = all.filter(({ claim }) => !busy.has(claim));
  const writers = stores.filter(({ workload }) =>
    mounts.some((mount) => mount.isWriter && mount.workload === workload.metadata.name),
  );

  // The name of a headless Service leads to its pods' own addresses, which a client such as nginx looks up only once.
  const isHeadless = ({ metadata }: KubeObject): boolean =>
    objects.some((object) => {
      const spec = isType(object, TYPES.service) ? (object as Raw<V1Service>).spec : undefined;
      return spec?.clusterIP === 'None' && spec.selector?.[LABEL.engine] === metadata.name;
    });
  const stop = new Set(writers.map(({ workload }) => workload));
  const moving = new Set(
    writers.flatMap(({ workload, database }) => (!database && isHeadless(workload) ? [keyOf(workload)] : [])),
  );
  for (const { object, after = [] } of steps) {
    if (!isScalable(object) || mustRun.has(object.metadata.name) || !after.some((key) => moving.has(key))) continue;
    stop.add(object);
    if (isHeadless(object)) moving.add(keyOf(object));
  }
  return { mounts, stop: [...stop].filter(replicasOf) };
}

/** Claims that one pod mounts must end up on one node, so one pod reads or fills each group of them. */
export function groupClaims(mounts: ClaimMount[], wanted: string[]): { claims: string[]; workload: string }[] {
  const byPod = new Map<string, { claims: string[]; workload: string }>();
  for (const mount of mounts) {
    for (const [index, claim] of claimsOf(mount).entries()) {
      const pod = `${mount.workload}/${index}`;
      if (wanted.includes(claim))
        byPod.set(pod, { claims: [...(byPod.get(pod)?.claims ?? []), claim], workload: mount.workload });
    }
  }
  let groups: { claims: string[]; workload: string }[] = [];
  for (const pod of byPod.values()) {
    const linked = [...groups.filter(({ claims }) => claims.some((claim) => pod.claims.includes(claim))), pod];
    const claims = [...new Set(linked.flatMap((group) => group.claims))];
    groups = [...groups.filter((group) => !linked.includes(group)), { claims, workload: linked[0]!.workload }];
  }
  return groups;
}
