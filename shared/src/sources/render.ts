import { inBackground } from '../model/promises.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ChartSecrets } from '../config/chart-secrets.ts';
import { resolvePath } from '../config/checkout.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import { isSecretReference } from '../config/references.ts';
import type { UsedSecrets } from '../config/resolver.ts';
import type { Source } from '../config/sources.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';
import { adaptObjects } from './adapt/adapt.ts';
import { nameOf } from './adapt/report.ts';
import { type Capabilities, fetchCapabilities } from './helm/capabilities.ts';
import { type Release, renderRelease } from './helm/release.ts';
import { renderKustomization } from './kustomize.ts';
import { readManifests } from './manifests.ts';
import type { EarlierDeploys, Rendering, SourceContext } from './rendering.ts';

export interface RenderedSources {
  /** Those of the manifests, overlays and charts, adapted to a preview. */
  objects: PlannedObject[];
  notes: string[];
  secrets: UsedSecrets;
  releases?: Record<string, Release>;
}

export type RenderSources = (context: PlanContext, previous: EarlierDeploys) => Promise<RenderedSources>;

/** Asks the cluster now for what a chart will need, so that rendering costs no round trip of its own. */
export function beginRendering(spec: Spec, request: SpecRequest, client: KubeClient): RenderSources {
  const capabilities = spec.sources.some(({ helm }) => helm) ? inBackground(fetchCapabilities(client)) : undefined;
  return (context, previous) =>
    renderSources({ spec, request, context, previous, client, signal: client.signal }, capabilities);
}

async function renderSources(
  given: Omit<Rendering, 'from' | 'valueOf'>,
  capabilities: Promise<Capabilities> | undefined,
): Promise<RenderedSources> {
  const { spec, context, client } = given;
  const masks = new Set<string>();
  const valueOf = (reference: string): string => {
    const value = context.valueOf(reference);
    if (isSecretReference(reference)) masks.add(value);
    return value;
  };
  const objects: PlannedObject[] = [];
  const notes: string[] = [];
  const releases: Record<string, Release> = {};
  const charts: Record<string, ChartSecrets> = {};

  for (const [index, source] of spec.sources.entries()) {
    if (source.compose) continue;
    const rendering = { ...given, valueOf, from: spec.where(['sources', index]) };
    let rendered: PlannedObject[];
    if (source.helm) {
      const chart = await renderRelease(source.helm, rendering, capabilities!, Object.keys(releases));
      releases[chart.key] = chart.release;
      charts[chart.key] = chart.secrets;
      for (const value of chart.masks) masks.add(value);
      notes.push(...chart.release.notes);
      // The release is stored as Helm gave it, and adapting changes objects in place.
      rendered = structuredClone(chart.release.objects);
    } else rendered = await readPlainSource(source, rendering);

    for (const planned of rendered) {
      if (isSkipped(planned, source)) notes.push(`${nameOf(planned.object)} is left out, by "skip".`);
      else objects.push(planned);
    }
  }
  const engines = Object.keys(spec.engines);
  const allowed = spec.sources.flatMap(({ allowAddresses = [] }) => allowAddresses);
  const adapted = await adaptObjects(objects, { ...context, engines, allowed, secrets: masks }, client);
  return {
    objects: adapted.objects,
    notes: [...notes, ...adapted.notes],
    secrets: { kept: {}, masks: [...masks], charts },
    ...(capabilities && { releases }),
  };
}

/** The objects of an overlay or of manifests, which depend on no environment. */
export async function readPlainSource(
  { kustomize, manifests = [] }: Source,
  context: SourceContext,
): Promise<PlannedObject[]> {
  const { checkout, folder } = context.spec;
  if (kustomize) return renderKustomization(resolvePath(folder, kustomize), context);
  const objects: PlannedObject[] = [];
  for (const file of manifests)
    objects.push(...(await readManifests(checkout, resolvePath(folder, file), context.from)));
  return objects;
}

function isSkipped({ object: { kind, metadata } }: PlannedObject, { skip = [] }: Source): boolean {
  return skip.includes(kind) || skip.includes(`${kind}/${metadata.name}`);
}
