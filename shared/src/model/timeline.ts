import type { Diagnosis, OnProgress, Progress, TimelineEntry } from './environment.ts';

/** Past this many entries, one that only repeats a state takes the place of the last such one. */
const MAX_DETAILED = 300;
const MAX_ENTRIES = 2_000;

/** Passes a rollout's progress on, and keeps it for the environment's page. */
export class Timeline {
  readonly entries: TimelineEntry[];
  readonly #onProgress?: OnProgress;

  constructor(onProgress?: OnProgress, earlier: TimelineEntry[] = []) {
    this.#onProgress = onProgress;
    this.entries = earlier;
  }

  readonly report = (progress: Progress): void => {
    if (progress.type === 'phase') this.add(progress.message);
    if (progress.type === 'build') {
      const { name: build, state, detail } = progress;
      this.#push({ build, state, message: detail ?? state });
    }
    if (progress.type === 'engine' && progress.state !== 'waiting') {
      const { engine, state, detail } = progress;
      this.#push({ engine, state, message: detail ?? state });
    }
    this.#onProgress?.(progress);
  };

  add(message: string): void {
    this.#push({ message });
  }

  addFailure({ engine, summary }: Diagnosis): void {
    this.#push({ ...(engine && { engine, state: 'failed' }), message: summary });
  }

  #push(entry: Omit<TimelineEntry, 'at'>): void {
    const { entries } = this;
    entries.push({ at: new Date().toISOString(), ...entry });
    if (entries.length <= MAX_DETAILED) return;
    // The first and the last entry of a state say when it began and how it stands, so one between them can go.
    const [, previous, beforeThat] = entries
      .filter(({ engine, build }) => engine === entry.engine && build === entry.build)
      .slice(-3)
      .reverse();
    const isRepeat = entry.state && previous?.state === entry.state && beforeThat?.state === entry.state;
    if (isRepeat) entries.splice(entries.lastIndexOf(previous), 1);
    // The first entry stays, since it says when the rollout began.
    else if (entries.length > MAX_ENTRIES) entries.splice(1, 1);
  }
}
