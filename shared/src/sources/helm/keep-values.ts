import type { KubeObject } from '../../kube/object.ts';
import type { ChartSecrets, RandomValue } from '../../config/chart-secrets.ts';
import type { PlannedObject } from '../../config/context.ts';
import { replaceTexts, textsOf } from '../texts.ts';
import {
  isForOneRevision,
  isSameValue,
  mergeValues,
  occurrencesOf,
  partsOf,
  reassignValues,
  sharesPlace,
} from './random-values.ts';
import type { TemplateOutput } from './template.ts';

/** A certificate can be put right only after its authority, so one correction may not be enough. */
const MAX_CORRECTIONS = 3;

export type Render = (kept: RandomValue[]) => Promise<TemplateOutput>;

export interface KeptRendering {
  objects: PlannedObject[];
  secrets: ChartSecrets;
  /** Whether it holds a value that was not kept before. */
  hasNewValues: boolean;
}

/**
 * Renders a chart with the random values that it had before. That takes one run of Helm, and more only after an edit
 * that has moved the chart's random calls. `lookedUp` holds the texts that the chart has read from Secrets.
 */
export async function renderKeepingValues(
  render: Render,
  { values, replacements }: ChartSecrets,
  lookedUp: Set<string>,
): Promise<KeptRendering> {
  let kept = values;
  let output = await renderAndLocate(render, kept);
  for (let round = 0; round < MAX_CORRECTIONS; round++) {
    const reassigned = reassignValues(kept, output.used);
    if (!reassigned) break;
    kept = reassigned;
    output = await renderAndLocate(render, kept);
  }

  // A helper that looks up the passwords that exist is called only for a new one, which must not get the first one's.
  const reused = kept.filter((old) => lookedUp.has(partsOf(old.value)[0]!) && hasSpread(old, output.used));
  if (reused.length) {
    const others = kept.map((old) => (reused.includes(old) ? { ...old, call: '' } : old));
    const trial = await renderAndLocate(render, others);
    if (locate(reused, trial).every((now, index) => sharesPlace(reused[index]!, now))) [kept, output] = [others, trial];
  }

  return {
    objects: output.objects,
    secrets: {
      values: mergeValues(kept, output.used),
      replacements: applyReplacements(replacements, objectsOf(output)),
    },
    hasNewValues: output.used.some((now) => !kept.some((old) => isSameValue(old, now))),
  };
}

/** Renders, and gives the values that are to be kept, each with its places. */
export async function renderAndLocate(render: Render, kept: RandomValue[]): Promise<TemplateOutput> {
  const output = await render(kept);
  const occurrences = occurrencesOf(output.used, objectsOf(output));
  const lasting = output.used.filter((value, index) => !isForOneRevision(value, occurrences[index]!));
  return { ...output, used: locate(lasting, output) };
}

/** Returns those that still hold. */
function applyReplacements(replacements: [string, string][], objects: KubeObject[]): [string, string][] {
  if (!replacements.length) return [];
  const texts = objects.flatMap(textsOf);
  const isPem = ([from]: [string, string]): boolean => from.startsWith('-----BEGIN');
  // A certificate that is issued anew is signed by the kept authority, so the former authority must go with it.
  const isReissued = replacements.filter(isPem).some(([from]) => !texts.some(({ text }) => text.includes(from)));
  const holding = replacements.filter((pair) => !(isReissued && isPem(pair)));
  for (const object of objects)
    replaceTexts(object, (text) => holding.reduce((result, [from, to]) => result.replaceAll(from, () => to), text));
  return holding;
}

function locate(values: RandomValue[], output: TemplateOutput): RandomValue[] {
  return occurrencesOf(values, objectsOf(output)).map((occurrences, index) => ({
    ...values[index]!,
    places: [...new Set(occurrences.map(({ place }) => place))],
  }));
}

function objectsOf({ objects }: TemplateOutput): KubeObject[] {
  return objects.map(({ object }) => object);
}

function hasSpread(old: RandomValue, used: RandomValue[]): boolean {
  const now = used.find((one) => isSameValue(one, old));
  return old.places.length > 0 && Boolean(now?.places.some((place) => !old.places.includes(place)));
}
