import path from 'node:path';
import { InputError, SlipwayError } from '../model/errors.ts';
import { slugOf } from '../kube/names.ts';
import { groupOf, type KubeObject } from '../kube/object.ts';
import { builtInResource, TYPES } from '../kube/resources.ts';
import type { Checkout } from '../config/checkout.ts';
import { isMapping, readDocuments } from './documents.ts';
import { servesDatastore, type SuggestedEndpoint, suggestExposure, webServicesIn } from './exposure.ts';
import type { Capabilities } from './helm/capabilities.ts';
import { loadChart } from './helm/chart.ts';
import { isTest } from './helm/hooks.ts';
import { prepareTemplate } from './helm/template.ts';
import { readPlainSource } from './render.ts';
import type { SourceContext } from './rendering.ts';
import { isExposable, routesIn } from './routes.ts';
import { textsOf } from './texts.ts';
import { Workspace } from './workspace.ts';

export type SourceKind = 'helm' | 'kustomize' | 'manifests';

/** What a first config should say of a chart, an overlay or manifests. */
export interface SourceSurvey {
  /** The entry for `sources`. */
  source: object;
  expose: Record<string, SuggestedEndpoint>;
  /** Empty if the source could not be read. */
  objects: KubeObject[];
  advice: string[];
}

const ASSUMED_CLUSTER: Capabilities = {
  version: { gitVersion: 'v1.34.0', major: '1', minor: '34' },
  served: [...new Set(Object.values(TYPES).map(({ apiVersion }) => apiVersion))].map((apiVersion) => ({
    apiVersion,
    kinds: Object.values(TYPES)
      .filter((type) => type.apiVersion === apiVersion)
      .map((type) => ({ kind: type.kind, group: groupOf(type), ...builtInResource(type)! })),
  })),
};

/** Reads a source with no cluster. Where it can't, the advice says why. */
export async function surveySource(checkout: Checkout, kind: SourceKind, folder: string): Promise<SourceSurvey> {
  const context: SourceContext = {
    spec: { checkout, folder: '.', registries: {} },
    request: {},
    from: { file: folder },
    valueOf: () => '',
  };
  const source = { [kind]: folder };
  try {
    if (kind === 'helm') return await surveyChart(folder, context);
    const planned = await readPlainSource(
      kind === 'kustomize' ? { kustomize: folder } : { manifests: [folder] },
      context,
    );
    return surveyOf(
      source,
      planned.map(({ object }) => object),
    );
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    return { source, expose: {}, objects: [], advice: [`${folder} could not be read: ${error.message}`] };
  }
}

function surveyOf(source: object, objects: KubeObject[]): SourceSurvey {
  const { expose, caveats } = suggestExposure(objects);
  return { source, expose, objects, advice: caveats };
}

/** Most charts have an Ingress that is off by default. Turned on, it says what the chart would expose. */
function surveyChart(folder: string, context: SourceContext): Promise<SourceSurvey> {
  return Workspace.use(context, async (workspace) => {
    const chart = await loadChart({ chart: folder, values: [], set: {} }, workspace, context);
    const render = async (flags: string[]): Promise<KubeObject[]> => {
      const run = await prepareTemplate(workspace, {
        chart,
        values: { flags, files: [] },
        release: slugOf(chart.name, 50),
        namespace: 'preview',
        capabilities: ASSUMED_CLUSTER,
        lookup: () => Promise.resolve([]),
        from: context.from,
      });
      const { objects } = await run({ revision: 1, isInstall: true }, []);
      return objects.map(({ object }) => object).filter((object) => !isTest(object));
    };
    const plain = surveyOf({ helm: folder }, await render([]));
    if (routesIn(plain.objects).length) return plain;
    const valuesFile = path.posix.join(folder, 'values.yaml');
    const [values] = readDocuments(chart.files.get('values.yaml')?.toString() ?? '', valuesFile, 'kubectl');
    const groups = ingressSwitchesIn(values?.value);
    for (const switches of groups) {
      const objects = await render(switches.map((key) => `--set=${key}=true`)).catch((error: unknown) => {
        // The chart demands more values for this Ingress, such as a host.
        if (error instanceof InputError) return [];
        throw error;
      });
      if (!leadsToApplication(objects, plain.objects)) continue;
      const set = Object.fromEntries(switches.map((key) => [key, true]));
      // An application that is told its public host needs the Ingress on, so that a deploy knows which host to replace.
      const source = namesOwnHost(objects) ? { helm: { chart: folder, set } } : plain.source;
      return { ...surveyOf(source, objects), objects: plain.objects };
    }
    // An Ingress that lists no host by default has no rules. It can mean only one Service if there is only one.
    const web = webServicesIn(openServicesIn(plain.objects));
    return groups.length && Object.keys(web).length === 1 && !Object.keys(plain.expose).length
      ? { ...plain, expose: web }
      : plain;
  });
}

/** A database stays closed, unless its chart opens it by default. */
function openServicesIn(objects: KubeObject[]): KubeObject[] {
  return objects.filter((object) => isExposable(object) && !servesDatastore(object, objects));
}

/** Whether there are routes, and all lead to Services that the chart has by default. */
function leadsToApplication(objects: KubeObject[], byDefault: KubeObject[]): boolean {
  const open = openServicesIn(byDefault);
  const routes = routesIn(objects);
  return routes.length > 0 && routes.every(({ service }) => open.some(({ metadata }) => metadata.name === service));
}

function namesOwnHost(objects: KubeObject[]): boolean {
  const routes = routesIn(objects);
  const texts = objects.filter((object) => !routes.some((route) => route.object === object)).flatMap(textsOf);
  return routes.some(({ host }) => host?.includes('.') && texts.some(({ text }) => text.includes(host)));
}

/** The keys such as `ingress.enabled` that are off in a chart's values, grouped by depth from the top. */
function ingressSwitchesIn(values: unknown): string[][] {
  const groups: string[][] = [];
  let level = isMapping(values) ? Object.entries(values) : [];
  for (let depth = 0; depth < 3; depth++) {
    const found = level.filter(
      ([key, value]) => /(^|\.)ingress$/.test(key) && isMapping(value) && value.enabled === false,
    );
    if (found.length) groups.push(found.map(([key]) => `${key}.enabled`));
    // A part of the chart that is off has nothing to expose.
    level = level.flatMap(([key, value]) =>
      isMapping(value) && value.enabled !== false && /^[-.\w]+$/.test(key)
        ? Object.entries(value).map(([name, child]): [string, unknown] => [`${key}.${name}`, child])
        : [],
    );
  }
  return groups;
}
