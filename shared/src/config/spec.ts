import type { Commit, Identity, Variable } from '../model/environment.ts';
import type { SourcePosition } from '../model/errors.ts';
import type { Build } from './build.ts';
import type { Checkout } from './checkout.ts';
import type { Config } from './config.ts';
import type { Engine } from './engine.ts';

export interface ProgramResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Runs Helm or Kustomize. The environment is the program's whole environment. */
export type RunProgram = (
  program: string,
  args: string[],
  options: { cwd: string; env: Record<string, string>; input?: string; signal?: AbortSignal },
) => Promise<ProgramResult>;

/** Where an environment's description is, and the values to fill into it. */
export interface SpecRequest {
  identity: Identity;
  commit?: Commit;
  /** The checkout's root. Nothing outside it is read. */
  directory: string;
  /** Relative to `directory`. Default: `slipway.yaml`, or else a Compose file. */
  config?: string;
  vars?: Record<string, string>;
  /** Refuse a variable that the repository's files don't read. Default: a note says so. */
  refusesUnknownVars?: boolean;
  secrets?: Record<string, string>;
  /** Images by engine or image name, over those that the files give. */
  images?: Record<string, string>;
  /** Default: as a child process. */
  run?: RunProgram;
  /**
   * For a server that renders strangers' repositories: sources may fetch only from these URL prefixes.
   * Default: no restriction, as on a runner.
   */
  allowedRemotes?: string[];
}

export interface ClosedPort {
  /** The engine's name. */
  service: string;
  port: number;
  /** A clause, such as "it does not look like HTTP". */
  reason: string;
  /** Whether a browser could open it, were it exposed. */
  isHttp: boolean;
  /** Whether pages are usually served on a port of its number. */
  isLikelyPage?: boolean;
}

/** A hash of each file under the paths of `resetOn`, by its path in the checkout. */
export type Migrations = Record<string, string>;

/** All that the repository says, validated, with Compose services turned into engines. */
export interface Spec extends Omit<Config, 'engines' | 'builds'> {
  builds: Record<string, Build>;
  engines: Record<string, Engine>;
  checkout: Checkout;
  /** The config file's folder, relative to the checkout. Paths in the config start here. */
  folder: string;
  /** The place in the config file of a path such as `['engines', 'web']`. */
  where(path: PropertyKey[]): SourcePosition;
  /** Whether the config has an `expose` key, even an empty one. */
  exposeWritten: boolean;
  /** The files of `resetOn`. */
  migrations?: Migrations;
  /** The ports that a Compose file publishes, and that get no endpoint. */
  closedPorts?: ClosedPort[];
  /** The names of the variables that a Compose project asked for. */
  usedVariables?: string[];
  /** The config's variables, and those that were passed in for a Compose project. */
  variables?: Variable[];
  /** Values from files of variables that Git ignores. They are never shown. */
  uncommitted?: string[];
  /** What was changed or left out to fit a preview. */
  notes: string[];
}
