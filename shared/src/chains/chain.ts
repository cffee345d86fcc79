import { InputError, type SourcePosition } from '../model/errors.ts';
import { problemAt } from '../config/problems.ts';
import type { CompiledElement } from './language/compile.ts';
import type { Given, ProtoMethods, Selector } from '../model/proxy.ts';

export type Backend = 'sidecar' | 'ambient';

/** The side that the config gives an element. */
export type Side = 'client' | 'any' | 'server';

export interface Element extends CompiledElement {
  /** Unique in its chain. */
  name: string;
  side: Side;
  isPaired: boolean;
  /** Text in these can hold references to secrets. */
  given: [string, Given][];
}

/** A place in a file, for errors. */
export interface Site {
  where(path: PropertyKey[]): SourcePosition;
  path: PropertyKey[];
  /** The file's own words for the keys of a chain, where they differ. */
  keys?: Record<string, string>;
}

/** A chain with its elements compiled, in the order in which a request meets them as written. */
export interface Chain {
  name: string;
  client?: string;
  server: string;
  port?: number | string;
  method?: string;
  selector: Selector;
  methods?: ProtoMethods;
  backends: Backend[];
  safe: boolean;
  elements: Element[];
  site: Site;
}

export function within({ where, path, keys }: Site, ...steps: PropertyKey[]): Site {
  return { where, keys, path: [...path, ...steps.map((step) => keys?.[String(step)] ?? step)] };
}

export function refusal(site: Site, steps: PropertyKey[], message: string): InputError {
  return new InputError(problemAt(site.where, within(site, ...steps).path, message));
}
