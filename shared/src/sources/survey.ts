import path from 'node:path';
import { SlipwayError } from '../model/errors.ts';
import { slugOf } from '../kube/names.ts';
import { groupOf, type KubeObject } from '../kube/object.ts';
import { builtInResource, TYPES } from '../kube/resources.ts';
import type { Checkout } from '../config/checkout.ts';
import { readDocuments } from './documents.ts';
import {
  servesDatastore,
  type SuggestedEndpoint,
  type SuggestedExposure,
  suggestExposure,
  webServicesIn,
} from './exposure.ts';
import type { Capabilities } from './helm/capabilities.ts';
import { loadChart } from './helm/chart.ts';
import { isTest } from './helm/hooks.ts';
import {
  blankUrlKeysIn,
  findStarterValues,
  type RenderChart,
  renderIfValid,
  type Starter,
  type Switch,
  switchesIn,
} from './helm/starter-values.ts';
import { prepareTemplate } from './helm/template.ts';
import { readValues } from './helm/values.ts';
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
  /** What the entry sets, and why. */
  choices: string[];
  advice: string[];
}

/** The namespace that a chart is rendered for. */
export const SURVEY_NAMESPACE = 'slipway-preview';

const ASSUMED_CLUSTER: Capabilities = {
  version: { gitVersion: 'v1.34.0', major: '1', minor: '34' },
  served: [...new Set(Object.values(TYPES).map(({ apiVersion }) => apiVersion))].map((apiVersion) => ({
    apiVersion,
    kinds: Object.values(TYPES)
      .filter((type) => type.apiVersion === apiVersion)
      .map((type) => ({ kind: type.kind, group: groupOf(type), ...builtInResource(type)! })),
  })),
};

/** Reads a source with no cluster. Where it can't, the advice says why. `isReadyMade` says that the repository builds no image. */
export async function surveySource(
  checkout: Checkout,
  kind: SourceKind,
  folder: string,
  isReadyMade = false,
): Promise<SourceSurvey> {
  const context: SourceContext = {
    spec: { checkout, folder: '.', registries: {} },
    request: {},
    from: { file: folder },
    valueOf: () => '',
  };
  const source = { [kind]: folder };
  try {
    if (kind === 'helm') return await surveyChart(folder, context, isReadyMade);
    const planned = await readPlainSource(
      kind === 'kustomize' ? { kustomize: folder } : { manifests: [folder] },
      context,
    );
    const objects = planned.map(({ object }) => object);
    const { expose, caveats } = suggestExposure(objects);
    return { source, expose, objects, choices: [], advice: caveats };
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    return { source, expose: {}, objects: [], choices: [], advice: [`${folder} could not be read: ${error.message}`] };
  }
}

function surveyChart(folder: string, context: SourceContext, isReadyMade: boolean): Promise<SourceSurvey> {
  return Workspace.use(context, async (workspace) => {
    const chart = await loadChart({ chart: folder, values: [], set: {} }, workspace, context);
    const render: RenderChart = async ({ values, set }) => {
      const plain = Object.entries(set).map(([key, value]) => [
        key,
        String(value).startsWith('${{') ? '0a'.repeat(16) : value,
      ]);
      const run = await prepareTemplate(workspace, {
        chart,
        values: await readValues({ chart: folder, values, set: Object.fromEntries(plain) }, context),
        release: slugOf(chart.name, 50),
        namespace: SURVEY_NAMESPACE,
        capabilities: ASSUMED_CLUSTER,
        lookup: () => Promise.resolve([]),
        from: context.from,
      });
      const { objects } = await run({ revision: 1, isInstall: true }, []);
      return objects.map(({ object }) => object).filter((object) => !isTest(object));
    };
    const inChart = (file: string): string => path.posix.join(folder, file);
    const valuesText = chart.files.get('values.yaml')?.toString() ?? '';
    const [defaults] = readDocuments(valuesText, inChart('values.yaml'), 'kubectl');
    const testValues = [...chart.files.keys()]
      .filter((file) => /^ci\/[^/]*values\.yaml$/.test(file))
      .sort()
      .map(inChart);
    const starter = await findStarterValues({ render, defaults: defaults?.value, testValues, isReadyMade });
    const { expose, caveats, set } = await exposureOfChart(starter, defaults?.value, render);
    const [main, second] = Object.entries(expose).filter(([, { host }]) => !host);
    for (const key of main && !second ? blankUrlKeysIn(valuesText) : []) set[key] = `\${{ expose.${main![0]}.url }}`;

    const details = {
      ...(starter.values.length && { values: starter.values }),
      ...(Object.keys(set).length && { set }),
    };
    const choices = [...starter.choices];
    if (starter.isForTesting && Object.keys(expose).length) {
      for (const endpoint of Object.values(expose)) endpoint.access = 'token';
      choices.push('Its URL takes a token, as such a setup has passwords that everyone knows.');
    }
    const source = { helm: Object.keys(details).length ? { chart: folder, ...details } : folder };
    return { source, expose, objects: starter.objects, choices, advice: caveats };
  });
}

/** Most charts have an Ingress that is off by default. Turned on, it says what the chart would expose. */
async function exposureOfChart(
  starter: Starter,
  defaults: unknown,
  render: RenderChart,
): Promise<SuggestedExposure & Pick<Starter, 'set'>> {
  const plain = { ...suggestExposure(starter.objects), set: starter.set };
  if (routesIn(starter.objects).length) return plain;
  const groups = switchesIn(defaults, /^ingress$/);
  for (const ingresses of groups) {
    const set = { ...starter.set, ...Object.fromEntries(ingresses.flatMap(settingsToTurnOn)) };
    const objects = await renderIfValid(render, { values: starter.values, set });
    if (!leadsToApplication(objects, starter.objects)) continue;
    // An application that is told its public host needs the Ingress on, so that a deploy knows which host to replace.
    return { ...suggestExposure(objects), set: namesOwnHost(objects) ? set : starter.set };
  }
  // An Ingress that lists no host by default has no rules. It can mean only one Service if there is only one.
  const web = webServicesIn(openServicesIn(starter.objects));
  const standsIn = groups.length && Object.keys(web).length === 1 && !Object.keys(plain.expose).length;
  return standsIn ? { ...plain, expose: web } : plain;
}

/** An Ingress whose host is left blank gets one, which a deploy replaces. */
function settingsToTurnOn({ path, settings }: Switch, index: number): [string, string | boolean][] {
  const blank = Object.keys(settings).filter((key) => /^host(name)?$/i.test(key) && !settings[key]);
  const host = `preview${index || ''}.example.com`;
  return [[`${path}.enabled`, true], ...blank.map((key): [string, string] => [`${path}.${key}`, host])];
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
