import type { Cluster } from '../kube/cluster.ts';
import { withDeadline } from '../kube/deadline.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Endpoint } from '../model/environment.ts';
import { platformsOf } from '../plan/nodes.ts';
import { planRevision } from '../plan/plan.ts';
import { findImages } from './build.ts';
import { load } from './load.ts';
import { render } from './render.ts';
import type { UpRequest } from './requests.ts';

export interface PlanResult {
  /** In the order of applying, with secret values masked. */
  objects: KubeObject[];
  /** What was changed or left out to fit a preview. */
  notes: string[];
  endpoints: Record<string, Endpoint>;
  platforms: string[];
}

/** What `up` would apply. It reads the cluster and registries, and writes, builds and pushes nothing. */
export function plan(outer: Cluster, request: UpRequest): Promise<PlanResult> {
  return withDeadline(outer, request, async (cluster) => {
    const inputs = await load(cluster, request);
    const rendered = await render(cluster, inputs);
    const { builtImages, notes: buildNotes } = await findImages(cluster, inputs, rendered);
    const { revision, notes, secrets } = planRevision({ ...rendered, builtImages });
    cluster.masker.add(secrets.masks);
    const { whyNoUrl } = revision.summary;
    return {
      objects: revision.objects.map(({ object }) => object),
      notes: [...notes, ...buildNotes, ...(whyNoUrl ? [whyNoUrl] : [])],
      endpoints: revision.summary.endpoints,
      platforms: platformsOf(inputs.facts.nodes ?? [], inputs.facts.settings),
    };
  });
}
