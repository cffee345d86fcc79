import { InputError, type Problem } from '../../model/errors.ts';

const MAX_PROBLEMS = 50;

/** What reading a Compose project has to say. Problems are gathered, so that one run shows them all. */
export class Report {
  readonly notes: string[] = [];
  readonly #problems = new Map<string, Problem>();
  readonly #advice: Problem[] = [];

  note(message: string): void {
    if (!this.notes.includes(message)) this.notes.push(message);
  }

  /** A sentence that ends a refusal, since it may be the cure for every problem. */
  advise(message: string): void {
    this.#advice.push({ message });
  }

  refuse(...problems: Problem[]): void {
    for (const problem of problems) this.#problems.set(`${problem.file}:${problem.line}: ${problem.message}`, problem);
  }

  /** The work's result, or undefined once its problems are recorded. */
  async attempt<T>(work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.refuse(...error.problems);
      return undefined;
    }
  }

  throwIfRefused(): void {
    const problems = [...this.#problems.values()].sort(
      (a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0),
    );
    if (problems.length) throw new InputError([...problems.slice(0, MAX_PROBLEMS), ...this.#advice]);
  }
}
