import { InputError, type Problem } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { PlannedObject } from '../../config/context.ts';

const MAX_PROBLEMS = 20;

export type Note = (object: KubeObject, change: string) => void;

/** Collects what was changed in the sources' objects, and all that must be refused. */
export class Report {
  readonly notes: string[] = [];
  readonly #problems: Problem[] = [];

  /** `change` follows the object's name. */
  readonly note: Note = (object, change) => {
    const note = `${nameOf(object)} ${change}.`;
    if (this.notes.at(-1) !== note) this.notes.push(note);
  };

  /** `reason` follows the object's name. Without `advice`, it says how to leave the object out. */
  refuse({ object, origin }: PlannedObject, reason: string, advice?: string): void {
    const skip = `To leave it out, give the source "skip: ${object.kind}/${object.metadata.name}".`;
    this.#problems.push({ ...origin, message: `${nameOf(object)} ${reason}. ${advice ?? skip}` });
  }

  throwIfRefused(): void {
    if (this.#problems.length) throw new InputError(this.#problems.slice(0, MAX_PROBLEMS));
  }
}

export function nameOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}
