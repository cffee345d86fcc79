import { inBackground } from '../model/promises.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ChartSecrets } from '../config/chart-secrets.ts';
import { resolvePath } from '../config/checkout.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import { isRaw } from '../config/expose.ts';
import { isSecretReference } from '../config/references.ts';
import type { UsedSecrets } from '../config/resolver.ts';
import type { Source } from '../config/sources.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';
import { adaptObjects, type AdaptOptions } from './adapt/adapt.ts';
import { nameOf } from './adapt/report.ts';
import { type SuggestedEndpoint, suggestExposure } from './exposure.ts';
import { type Capabilities, fetchCapabilities } from './helm/capabilities.ts';
import type { Chart } from './helm/chart.ts';
import { renderRelease } from './helm/release.ts';
import { switchOf } from './helm/switches.ts';
import { renderKustomization } from './kustomize.ts';
import { readManifests } from './manifests.ts';
import type { EarlierDeploys, Release, Rendering, SourceContext } from './rendering.ts';

export interface RenderedSources {
  /** Those of the manifests, overlays and charts, adapted to a preview. */
  objects: PlannedObject[];
  notes: string[];
  secrets: UsedSecrets;
  exposure: Record<string, SuggestedEndpoint>;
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
  const loaded: Chart[] = [];
  const charts: Record<string, ChartSecrets> = {};

  for (const [index, source] of spec.sources.entries()) {
    if (source.compose) continue;
    const rendering = { ...given, valueOf, from: spec.where(['sources', index]) };
    let rendered: PlannedObject[];
    if (source.helm) {
      const {
        key,
        release,
        chart,
        secrets,
        masks: drawn,
      } = await renderRelease(source.helm, rendering, capabilities!, Object.keys(releases));
      releases[key] = release;
      charts[key] = secrets;
      loaded.push(chart);
      for (const value of drawn) masks.add(value);
      notes.push(...release.notes);
      // The release is stored as Helm gave it, and adapting changes objects in place.
      rendered = structuredClone(release.objects);
    } else rendered = await readPlainSource(source, rendering);

    for (const planned of rendered) {
      if (isSkipped(planned, source)) notes.push(`${nameOf(planned.object)} is left out, by "skip".`);
      else objects.push(planned);
    }
  }
  const exposure = suggestExposure(objects.map(({ object }) => object)).expose;
  const options: AdaptOptions = {
    ...context,
    engines: Object.keys(spec.engines),
    allowed: spec.sources.flatMap(({ allowAddresses = [] }) => allowAddresses),
    exposed: Object.entries(spec.expose)
      .filter(([, { protocol }]) => !isRaw(protocol))
      .map(([name, { service = name, port }]) => ({ service, port, url: context.valueOf(`expose.${name}.url`) })),
    secrets: masks,
    findSwitch: (file, marker) => loaded.map((chart) => switchOf(chart, file, marker)).find(Boolean),
  };
  const adapted = await adaptObjects(objects, options, client);
  return {
    objects: adapted.objects,
    notes: [...notes, ...adapted.notes],
    secrets: { kept: {}, masks: [...masks], charts },
    exposure,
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
