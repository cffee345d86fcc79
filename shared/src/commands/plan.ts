import type { Endpoint } from '../model/environment.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { KubeObject } from '../kube/object.ts';
import { platformsOf } from '../plan/nodes.ts';
import { maskObject } from '../state/masks.ts';
import { withDeadline } from './deadline.ts';
import { lifetimeOf } from './lifetime.ts';
import { foresee, gather } from './prepare.ts';
import type { UpRequest } from './requests.ts';

export interface Plan {
  /** In the order of applying, with secret values masked. */
  objects: KubeObject[];
  /** What was changed or left out to fit a preview. */
  notes: string[];
  endpoints: Record<string, Endpoint>;
  platforms: string[];
}

/** What `up` would apply. It reads the cluster and writes nothing. */
export function plan(outer: Cluster, request: UpRequest): Promise<Plan> {
  return withDeadline(outer, request, async (cluster) => {
    const brief = await gather(cluster, request);
    lifetimeOf(request.ttl ?? brief.spec.ttl, brief.facts.settings);
    const { revision, notes, redact } = await foresee(cluster, brief);
    const objects = revision.objects.map(({ object }) => maskObject(object, redact));
    return { objects, notes, endpoints: revision.summary.endpoints, platforms: platformsOf(brief.facts.nodes ?? []) };
  });
}
