// What a chart needs beyond its defaults in order to start, as far as the chart itself says so.
import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podSpecOf } from '../../kube/workloads.ts';
import { isMapping } from '../documents.ts';

const MAX_DEMANDS = 8;
const KEY = /\b[a-z]\w*(?:\.\w+)*(?:=true)?/g;
const CAN_BE_RANDOM = /(password|passcode|salt|uuid|(secret|encryption|signing)_?key|(jwt|session|cookie)_?secret)$/i;
const IS_ANOTHERS = /existing|external|smtp|mail|ldap|oauth|oidc|s3|aws|client|registry|licen[sc]e/i;
const OWN_URL = /^(site|external|public|root|app)_?url$/i;
const MAYBE_OWN_URL = /^(domain|base_?url)$/i;

/** The `values` and `set` of a `helm` source. */
export interface StarterValues {
  values: string[];
  set: Record<string, string | boolean>;
}

export type RenderChart = (values: StarterValues) => Promise<KubeObject[]>;

export interface ChartToStart {
  render: RenderChart;
  /** The content of its values.yaml. */
  defaults: unknown;
  /** The values files with which its own CI installs it, as paths of the checkout. */
  testValues: string[];
  /** Whether it runs a ready-made application, and none that the repository builds. */
  isReadyMade: boolean;
}

export interface Starter extends StarterValues {
  objects: KubeObject[];
  /** A sentence for each choice. */
  choices: string[];
  /** Such values come with passwords that everyone knows. */
  isForTesting: boolean;
}

export async function findStarterValues(chart: ChartToStart): Promise<Starter> {
  const starter = await withDemandedValues(chart.render);
  return (await withTestValues(starter, chart)) ?? (await withDevelopmentMode(starter, chart)) ?? starter;
}

/** Gives the chart what its errors ask for, while that is a random value or a switch. */
async function withDemandedValues(render: RenderChart): Promise<Starter> {
  const set: StarterValues['set'] = {};
  for (;;) {
    try {
      const objects = await render({ values: [], set });
      const choices = Object.keys(set).length
        ? [`It demands ${Object.keys(set).join(' and ')}, so "set" has that.`]
        : [];
      return { values: [], set, objects, choices, isForTesting: false };
    } catch (error) {
      const demand = error instanceof InputError ? demandIn(error.message) : undefined;
      if (!demand || Object.hasOwn(set, demand[0]) || Object.keys(set).length >= MAX_DEMANDS) throw error;
      set[demand[0]] = demand[1];
    }
  }
}

function demandIn(message: string): [string, string | boolean] | undefined {
  for (const [word] of message.replaceAll('.Values.', ' ').matchAll(KEY)) {
    if (word.endsWith('.enabled=true')) return [word.replace('=true', ''), true];
    const isKey = /[._A-Z]/.test(word);
    if (isKey && CAN_BE_RANDOM.test(word) && !IS_ANOTHERS.test(word))
      return [word, `\${{ generated.${word.replace(/\W/g, '_')} }}`];
  }
  return undefined;
}

/** A chart that is only ever tested with a command, and has none by default, doesn't start without one. */
async function withTestValues(starter: Starter, { render, testValues }: ChartToStart): Promise<Starter | undefined> {
  const idle = commandlessIn(starter.objects);
  let first: KubeObject[] | undefined;
  for (const file of idle.length ? testValues : []) {
    const objects = await renderIfValid(render, { values: [file], set: starter.set });
    const stillIdle = commandlessIn(objects);
    const givesCommands = idle.every(
      (name) => !stillIdle.includes(name) && objects.some((one) => one.metadata.name === name),
    );
    if (!givesCommands) return undefined;
    first ??= objects;
  }
  if (!first) return undefined;
  const choice = `It has no command by default, so it gets ${testValues[0]}, with which its own tests run it.`;
  return {
    ...starter,
    values: [testValues[0]!],
    objects: first,
    choices: [...starter.choices, choice],
    isForTesting: true,
  };
}

function commandlessIn(objects: KubeObject[]): string[] {
  return objects.flatMap((object) => {
    const [main] = podSpecOf(object)?.containers ?? [];
    return main && !main.command && !main.args ? [object.metadata.name] : [];
  });
}

/** An application has such a mode because it otherwise waits for an operator to set it up. */
async function withDevelopmentMode(
  starter: Starter,
  { render, defaults, isReadyMade }: ChartToStart,
): Promise<Starter | undefined> {
  const [key] = isReadyMade ? (switchesIn(defaults, /^dev(Mode)?$/)[0] ?? []) : [];
  if (!key) return undefined;
  const set = { ...starter.set, [`${key.path}.enabled`]: true };
  const objects = await renderIfValid(render, { values: [], set });
  const choice = `${key.path}.enabled is on, so that it starts without being set up by hand. It may then keep no data.`;
  return objects.length
    ? { ...starter, set, objects, choices: [...starter.choices, choice], isForTesting: true }
    : undefined;
}

/** No objects, where the chart demands more for these values. */
export function renderIfValid(render: RenderChart, values: StarterValues): Promise<KubeObject[]> {
  return render(values).catch((error: unknown) => {
    if (error instanceof InputError) return [];
    throw error;
  });
}

export interface Switch {
  /** Of the mapping that has `enabled: false`. */
  path: string;
  settings: Record<string, unknown>;
}

/** The parts of a chart with such a name that are off in its values, grouped by depth from the top. */
export function switchesIn(values: unknown, name: RegExp): Switch[][] {
  const groups: Switch[][] = [];
  let level = isMapping(values) ? Object.entries(values) : [];
  for (let depth = 0; depth < 3; depth++) {
    const found = level.flatMap(([path, settings]) =>
      name.test(path.split('.').at(-1)!) && isMapping(settings) && settings.enabled === false
        ? [{ path, settings }]
        : [],
    );
    if (found.length) groups.push(found);
    // What lies in a part that is off makes no difference.
    level = level.flatMap(([path, value]) =>
      isMapping(value) && value.enabled !== false && /^[-.\w]+$/.test(path)
        ? Object.entries(value).map(([key, child]): [string, unknown] => [`${path}.${key}`, child])
        : [],
    );
  }
  return groups;
}

/** The top-level values for a chart's own URL that it leaves blank. Some names mean that only if their comment says so. */
export function blankUrlKeysIn(valuesText: string): string[] {
  const keys: string[] = [];
  let comment = '';
  for (const line of valuesText.split(/\r?\n/)) {
    const [, key = ''] = /^(\w+): *(""|'')\s*(#|$)/.exec(line) ?? [];
    if (OWN_URL.test(key) || (MAYBE_OWN_URL.test(key) && /https?:\/\/|(external|public) url/i.test(comment + line)))
      keys.push(key);
    comment = line.startsWith('#') ? comment + line : '';
  }
  return keys;
}
