import {
  type Diagnosis,
  type Environment,
  type EnvironmentDetail,
  type Identity,
  listedNameOf,
  type TimelineEntry,
} from '@slipway/core/browser';
import { inPortalTerms } from './advice.ts';

/** An environment's name ends in a hash. Inside a namespace's, a host's or a path's name, it is left alone. */
const NAME = /(?<![\w./-])[a-z0-9][a-z0-9-]{0,52}-[0-9a-f]{10}(?![\w/-]|\.\w)/g;

export interface Named {
  name: string;
  identity?: Identity;
}

/** A message for a portal's user, in which each environment that `find` knows has the name that it is listed by. */
export function worded(message: string, find: (name: string) => Identity | undefined): string {
  return inPortalTerms(message).replace(NAME, (name) => {
    const identity = find(name);
    return identity ? listedNameOf(identity) : name;
  });
}

export function wordedFor({ name, identity }: Named, message: string): string {
  return worded(message, (found) => (found === name ? identity : undefined));
}

/** The log lines and events are quotations, and stay. */
export function wordedDiagnosis(named: Named, diagnosis: Diagnosis): Diagnosis {
  const { summary, advice } = diagnosis;
  return { ...diagnosis, summary: wordedFor(named, summary), advice: advice && wordedFor(named, advice) };
}

export function wordedTimeline(named: Named, entries: TimelineEntry[]): TimelineEntry[] {
  return entries.map((entry) => (entry.build ? entry : { ...entry, message: wordedFor(named, entry.message) }));
}

export function wordedEnvironment<T extends Environment & Partial<Pick<EnvironmentDetail, 'timeline'>>>(shown: T): T {
  const { diagnosis, whyNoUrl, timeline, endpoints } = shown;
  const wordedEndpoints = Object.entries(endpoints).map(([key, endpoint]) => [
    key,
    { ...endpoint, unchecked: endpoint.unchecked && inPortalTerms(endpoint.unchecked) },
  ]);
  return {
    ...shown,
    diagnosis: diagnosis && wordedDiagnosis(shown, diagnosis),
    whyNoUrl: whyNoUrl && inPortalTerms(whyNoUrl),
    timeline: timeline && wordedTimeline(shown, timeline),
    endpoints: Object.fromEntries(wordedEndpoints),
  };
}
