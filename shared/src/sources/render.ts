import type { KubeClient } from '../kube/client.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';
import { adaptObjects } from './adapt/adapt.ts';
import { nameOf } from './adapt/report.ts';
import { capabilityFlags } from './helm/capabilities.ts';
import { readManifests } from './manifests.ts';
import type { Rendering } from './rendering.ts';
import type { Source } from '../config/sources.ts';
import { resolvePath } from '../config/checkout.ts';
import type { UsedSecrets } from '../config/resolver.ts';

/** The objects of the manifests, overlays and charts, made fit for a preview. */
export type RenderSources = (
  context: PlanContext,
  previous: Rendering['previous'],
) => Promise<{ objects: PlannedObject[]; notes: string[]; secrets: UsedSecrets }>;

/** Asks the cluster now for what a chart will need, so that rendering costs no round trip of its own. */
export function beginRendering(spec: Spec, request: SpecRequest, client: KubeClient): RenderSources {
  const capabilities = spec.sources.some(({ helm }) => helm) ? capabilityFlags(client) : Promise.resolve([]);
  capabilities.catch(() => {});
  return (context, previous) => renderAll({ spec, request, context, previous, client, capabilities });
}

async function renderAll(given: Omit<Rendering, 'from' | 'secrets' | 'kept' | 'note'>): ReturnType<RenderSources> {
  const { spec, context, client } = given;
  const secrets = new Set<string>();
  const kept: Record<string, string> = {};
  const notes: string[] = [];
  const steps: PlannedObject[] = [];
  const note = (message: string): void => void notes.push(message);
  for (const [index, source] of spec.sources.entries()) {
    if (source.compose) continue;
    const rendered = await render(source, {
      ...given,
      secrets,
      kept,
      note,
      from: spec.where(['sources', index]),
    });
    const isSkipped = ({ object: { kind, metadata } }: PlannedObject): boolean | undefined =>
      source.skip?.some((entry) => entry === kind || entry === `${kind}/${metadata.name}`);
    for (const step of rendered) {
      if (isSkipped(step)) note(`${nameOf(step.object)} is left out, by "skip".`);
      else steps.push(step);
    }
  }
  const adapted = await adaptObjects(steps, secrets, context, client);
  return { objects: adapted.objects, notes: [...notes, ...adapted.notes], secrets: { kept, masks: [...secrets] } };
}

async function render({ helm, kustomize, manifests = [] }: Source, rendering: Rendering): Promise<PlannedObject[]> {
  const {
    spec: { checkout, folder },
    from,
  } = rendering;
  const locate = (file: string): string => resolvePath(folder, file);
  if (helm) return (await import('./helm/render.ts')).renderChart(helm, rendering);
  if (kustomize) return (await import('./kustomize.ts')).renderKustomization(locate(kustomize), rendering);
  const steps: PlannedObject[] = [];
  for (const file of manifests) steps.push(...(await readManifests(checkout, locate(file), from)));
  return steps;
}
