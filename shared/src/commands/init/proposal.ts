import type { Trial } from './trial.ts';

/** A first config for a repository. */
export interface Proposal {
  config: string;
  /** What was chosen, and why. */
  choices: string[];
  /** What the user has yet to do. */
  advice: string[];
  trial: Trial;
}
