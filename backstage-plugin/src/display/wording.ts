import type { Environment, PortalEnvironment } from '@slipway/core/browser';
import prettyMilliseconds from 'pretty-ms';

const MINUTE = 60_000;
const figure = new Intl.NumberFormat('en', { maximumFractionDigits: 3 });

export function titleOf({ commit, identity, name }: Environment): string {
  const title = commit.title || (identity.pr ? `Pull request ${identity.pr}` : undefined);
  return [title, identity.name].filter(Boolean).join(' · ') || name;
}

/** `OWNER/NAME#12`, as GitHub writes it. */
export function sourceOf({ identity }: Environment): string {
  return identity.pr ? `${identity.repo}#${identity.pr}` : identity.repo;
}

export function ownerOf({ owner, ownerRef }: PortalEnvironment): string | undefined {
  return (owner ?? ownerRef)?.replace(/^\w+:(default\/)?/, '');
}

export function spanOf(milliseconds: number): string {
  if (milliseconds < MINUTE) return '<1m';
  return prettyMilliseconds(Math.round(milliseconds / MINUTE) * MINUTE, { unitCount: 2 });
}

export function memoryOf(bytes: number): string {
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}

export function figureOf(value: number): string {
  return figure.format(value);
}

export function countOf(count: number, noun: string): string {
  return `${figure.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** An image's name, with its digest cut to the twelve digits that Docker shows. */
export function imageOf(image: string): string {
  return image.replace(/(@sha256:[\da-f]{12})[\da-f]+$/, '$1…');
}

/** A text cut at each occurrence of a phrase, in any case. The occurrences have the odd places. */
export function splitAt(text: string, ...phrases: string[]): string[] {
  // The longest comes first, as one phrase can begin with another.
  const patterns = phrases
    .filter(Boolean)
    .toSorted((a, b) => b.length - a.length)
    .map((phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return patterns.length ? text.split(new RegExp(`(${patterns.join('|')})`, 'i')) : [text];
}

/** Whether an address may become a link. It can be a stranger's text, and `javascript:` would run. */
export function isWebAddress(url: string | undefined): url is string {
  return /^https?:\/\//i.test(url ?? '');
}

/** Its first HTTP endpoint. */
export function mainUrlOf({ endpoints }: Pick<Environment, 'endpoints'>): string | undefined {
  const url = Object.values(endpoints).find(({ protocol }) => protocol === 'http')?.url;
  return isWebAddress(url) ? url : undefined;
}
