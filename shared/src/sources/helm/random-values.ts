// A chart draws new passwords and certificates each time it is rendered. Slipway keeps them for the environment's
// life. A value is known by the call that drew it and, where an edit has moved the calls, by where it stands in the
// objects.
import { createHash } from 'node:crypto';
import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { RandomResult, RandomValue } from '../../config/chart-secrets.ts';
import { textsOf } from '../texts.ts';
import { type Callback, editTemplate } from './edits.ts';

const MAX_VALUES = 1000;
/** A shorter text turns up by chance. */
const MIN_LENGTH = 4;
/** A chart may cut a value short. This much of its start still tells it. */
const TELLING_LENGTH = 10;
/** Their argument is only a length, and a password must outlive a change of it. */
const RANDOM_TEXT = /^(rand(AlphaNum|Alpha|Numeric|Ascii|Bytes)|uuidv4)$/;

/** Answers the callbacks of one rendering, and records the random values that went into it. */
export class RandomSource {
  readonly #used: RandomValue[] = [];
  /** Those drawn after a file has included another, mostly for a checksum. */
  readonly #copies = new Set<RandomValue>();
  readonly #kept: RandomValue[];
  readonly #counts = new Map<string, number>();
  #file = '';
  #hasIncluded = false;

  constructor(kept: RandomValue[]) {
    this.#kept = kept;
  }

  /** The copies come last, so that an original is matched first after an edit. */
  get used(): RandomValue[] {
    return [...this.#used.filter((value) => !this.#copies.has(value)), ...this.#copies];
  }

  answer(callback: Callback): string {
    switch (callback.event) {
      case 'file': {
        // Without the chart's name, which an edit may change.
        const file = callback.name.replace(/^[^/]*\//, '');
        [this.#hasIncluded, this.#file] = [file === this.#file, file];
        return '';
      }
      case 'tpl':
        return editTemplate(callback.text);
      case 'certificate':
        return btoa(partsOf(this.#used.at(-1)!.value)[1] ?? '');
      case 'random': {
        const value = this.#choose(callback);
        return typeof value === 'object' ? btoa(value.Key) : String(value);
      }
    }
  }

  #choose({ function: name, label, args, value: drawn }: Callback & { event: 'random' }): RandomResult {
    if (this.#used.length >= MAX_VALUES)
      throw new InputError(`${this.#file} draws more than the limit of ${MAX_VALUES} random values.`);
    const recipe = RANDOM_TEXT.test(name) ? 'text' : `${name} ${sha256(JSON.stringify(args))}`;
    const site = `${this.#file}:${label}:${name}`;
    this.#counts.set(site, (this.#counts.get(site) ?? 0) + 1);
    const call = `${site}:${this.#counts.get(site)}`;
    const value = this.#kept.find((one) => one.call === call && one.recipe === recipe)?.value ?? drawn;
    this.#used.push({ call, recipe, value, places: [] });
    if (this.#hasIncluded) this.#copies.add(this.#used.at(-1)!);
    return value;
  }
}

/** A random value as it stands in an object. */
export interface Occurrence {
  object: KubeObject;
  path: string;
  place: string;
  /** The value, or an encoding or a part of it. */
  text: string;
}

export function occurrencesOf(values: RandomValue[], objects: KubeObject[]): Occurrence[][] {
  const texts = values.length ? objects.flatMap((object) => textsOf(object).map((one) => ({ object, ...one }))) : [];
  return values.map(({ value }) => {
    const forms = formsOf(value);
    return texts.flatMap(({ object, path, text }) =>
      forms.flatMap((form) => {
        const start = text.indexOf(form.slice(0, TELLING_LENGTH));
        if (start < 0) return [];
        let length = Math.min(form.length, TELLING_LENGTH);
        while (length < form.length && text[start + length] === form[length]) length++;
        const place = `${object.kind}/${object.metadata.name}${path}#${wordBefore(text, start)}`;
        return [{ object, path, place, text: form.slice(0, length) }];
      }),
    );
  });
}

export function wordBefore(text: string, position: number): string {
  return /\w*(?=\W*$)/.exec(text.slice(Math.max(0, position - 80), position))![0];
}

/** The ways in which charts commonly write a value. Keys and hashes begin alike, so they are known by their end. */
function formsOf(value: RandomResult): string[] {
  const forms = partsOf(value).flatMap((part) => {
    if (part.startsWith('-----BEGIN')) return part.split('\n').slice(-4, -3);
    const text = part.replace(/^.*\$2a\$\d+\$/, '');
    const encoded = Buffer.from(text).toString('base64');
    return [
      text,
      text.toLowerCase(),
      text.toUpperCase(),
      text.replaceAll('-', ''),
      encoded,
      btoa(encoded),
      sha256(text),
    ];
  });
  return [...new Set(forms)].filter((form) => form.length >= MIN_LENGTH);
}

/** A value's texts: of a certificate, the key and then the certificate. */
export function partsOf(value: RandomResult): string[] {
  return typeof value === 'object' ? [value.Key, value.Cert] : [String(value)];
}

/**
 * Charts draw a Job's name or a pod's annotation so that each upgrade runs the Job or restarts the pod. Such a value is
 * not kept.
 */
export function isForOneRevision({ value }: RandomValue, occurrences: Occurrence[]): boolean {
  const isTrigger = ({ object, path, text }: Occurrence): boolean =>
    String(value).toLowerCase().startsWith(text.toLowerCase()) &&
    (object.kind === 'Job' ? path === '/metadata/name' : /\/template\/metadata\/(annotations|labels)\//.test(path));
  const isLasting = ({ object, path }: Occurrence): boolean =>
    object.kind !== 'Job' && !/\/metadata\/(annotations|labels)\//.test(path);
  return occurrences.some(isTrigger) && !occurrences.some(isLasting);
}

/** The texts to mask. A value that only names objects is no secret. */
export function secretsAmong(values: RandomValue[], objects: KubeObject[]): string[] {
  return occurrencesOf(values, objects).flatMap((occurrences, index) => {
    const isName = occurrences.some(({ path }) => path === '/metadata/name');
    const parts = partsOf(values[index]!.value);
    const whole = parts.filter((part) => occurrences.length > 0 || part.length >= TELLING_LENGTH);
    return isName ? [] : [...whole, ...occurrences.map(({ text }) => text)];
  });
}

/**
 * After an edit, a call may have got another's value, or a new one where the place had a value before. Returns the
 * kept values under the calls that now fill their places, or nothing if the rendering was right.
 */
export function reassignValues(kept: RandomValue[], used: RandomValue[]): RandomValue[] | undefined {
  const isInPlace = (one: RandomValue, other: RandomValue): boolean =>
    isSameValue(one, other) && (sharesPlace(one, other) || (!one.places.length && !other.places.length));
  const displaced = new Set(kept.filter((old) => !used.some((now) => isInPlace(old, now))));
  const moves = new Map<RandomValue, string>();
  for (const now of used.filter((one) => !kept.some((old) => isInPlace(old, one)))) {
    const candidates = [...displaced].filter((old) => old.recipe === now.recipe && !isSameValue(old, now));
    const former = candidates.find((old) => sharesPlace(old, now)) ?? candidates.find((old) => isRenamed(old, now));
    if (!former) continue;
    displaced.delete(former);
    moves.set(former, now.call);
  }
  if (!moves.size) return undefined;
  const taken = new Set(moves.values());
  // A value that loses its call can still be found by its places.
  return kept.map((old) => ({ ...old, call: moves.get(old) ?? (taken.has(old.call) ? '' : old.call) }));
}

/** For a value that can't be seen in the objects: the call has kept its file or its label. */
function isRenamed(old: RandomValue, now: RandomValue): boolean {
  const [[oldFile, oldLabel], [file, label]] = [old.call.split(':'), now.call.split(':')];
  return !old.places.length && !now.places.length && (oldFile === file || oldLabel === label);
}

/** The values to store. Unused ones stay, as does the volume that was set up with one. */
export function mergeValues(kept: RandomValue[], used: RandomValue[]): RandomValue[] {
  const isReplaced = (old: RandomValue): boolean => used.some((now) => now.call === old.call || isSameValue(old, now));
  return [...used, ...kept.filter((old) => !isReplaced(old))].slice(0, 2 * MAX_VALUES);
}

export function isSameValue(one: RandomValue, other: RandomValue): boolean {
  return partsOf(one.value).at(-1) === partsOf(other.value).at(-1);
}

export function sharesPlace(one: RandomValue, other: RandomValue): boolean {
  return one.places.some((place) => other.places.includes(place));
}

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
