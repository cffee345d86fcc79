import { InputError, type Problem } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { PlannedObject } from '../../config/context.ts';

const MAX_PROBLEMS = 20;

export type Note = (object: KubeObject, change: string) => void;

/** The chart's value that turns off the part of a template that holds this text, if there is one. */
export type FindSwitch = (file: string, marker: string) => string | undefined;

/** Collects what was changed in the sources' objects, and all that must be refused. */
export class Report {
  readonly notes: string[] = [];
  readonly #problems: Problem[] = [];
  readonly #findSwitch?: FindSwitch;

  constructor(findSwitch?: FindSwitch) {
    this.#findSwitch = findSwitch;
  }

  /** `change` follows the object's name. */
  readonly note: Note = (object, change) => {
    const note = `${nameOf(object)} ${change}.`;
    if (this.notes.at(-1) !== note) this.notes.push(note);
  };

  /**
   * `reason` follows the object's name. Without `advice`, it says how to do without the object, or without the `field`
   * that is the trouble.
   */
  refuse(planned: PlannedObject, reason: string, { advice, field }: { advice?: string; field?: string } = {}): void {
    const message = `${nameOf(planned.object)} ${reason}. ${advice ?? this.#wayOut(planned, field)}`;
    this.#problems.push({ ...planned.origin, message });
  }

  #wayOut({ object, origin }: PlannedObject, field?: string): string {
    const key = origin && this.#findSwitch?.(origin.file, field ?? `kind: ${object.kind}`);
    const skip = `the source "skip: ${object.kind}/${object.metadata.name}"`;
    if (key) return `To turn that off, give "helm" the key "set: { ${key}: false }", or give ${skip}.`;
    return field ? `Remove "${field}", or give ${skip}.` : `To leave it out, give ${skip}.`;
  }

  throwIfRefused(): void {
    if (this.#problems.length) throw new InputError(this.#problems.slice(0, MAX_PROBLEMS));
  }
}

export function nameOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}
