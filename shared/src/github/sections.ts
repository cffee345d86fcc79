import { createHash } from 'node:crypto';
import type { Environment } from '../model/environment.ts';
import { MARKER_START } from './markdown.ts';
import { asCommented } from './report.ts';

/** One preview's part of a pull request's comment. */
export interface Section {
  /** The environment's name. */
  name: string;
  /** The `order` of the run that wrote it. */
  order: number;
  markdown: string;
}

const MAX_COMMENT = 65_536;
const MARKER = new RegExp(`^${MARKER_START} ([a-z0-9-]+) (\\d+) -->$`, 'm');

/**
 * A hidden last line for a section, which stands for the state that the section describes. A run's own account says
 * more than the cluster knows, such as a mistake in the config, so it is replaced only once that state has changed.
 */
export function stateMarker(environment: Environment): string {
  const { status, diagnosis, commit, expiresAt, endpoints, gate } = asCommented(environment);
  const urls = Object.values(endpoints).map(({ url }) => url);
  const state =
    JSON.stringify([status, diagnosis?.cause, diagnosis?.engine, commit.sha, expiresAt, urls]) +
    (gate?.sleepAfter ?? '');
  return `<!-- state ${createHash('sha256').update(state).digest('hex').slice(0, 12)} -->`;
}

/** Whether the section describes a preview that existed, and that no run was changing. */
export function hasStateMarker(markdown: string): boolean {
  return /<!-- state \w+ -->$/.test(markdown);
}

/** A comment that merely quotes ours has no sections: ours starts with a marker. */
export function readSections(body: string): Section[] {
  // An edit in the browser saves the comment with CRLF.
  const [before, ...parts] = body.replaceAll('\r\n', '\n').split(MARKER);
  if (before) return [];
  return Array.from({ length: parts.length / 3 }, (_, index) => {
    const [name, order, markdown] = parts.slice(index * 3, index * 3 + 3) as [string, string, string];
    return { name, order: Number(order), markdown: markdown.trim() };
  });
}

/** Of several sections for one preview, the highest order stays, and of equals the last. */
export function writeSections(sections: Section[]): string {
  const latest = new Map(sections.toSorted((a, b) => a.order - b.order).map((section) => [section.name, section]));
  const parts = [...latest.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, order, markdown }) => `${MARKER_START} ${name} ${order} -->\n${markdown}`);
  const whole = parts.join('\n\n');
  if (whole.length <= MAX_COMMENT) return whole;
  const share = MAX_COMMENT / parts.length - 2;
  const shorten = (part: string): string => `${part.split('\n', 2).join('\n')}\n\nThe rest is in the run's summary.`;
  return parts.map((part) => (part.length > share ? shorten(part) : part)).join('\n\n');
}
