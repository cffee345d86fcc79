import type { OnProgress, Progress, TimelineEntry } from '../model/environment.ts';

const MAX_ENTRIES = 300;

/** Passes a rollout's progress on, and keeps it for the environment's page. */
export class Timeline {
  readonly entries: TimelineEntry[] = [];
  readonly #onProgress?: OnProgress;

  constructor(onProgress?: OnProgress) {
    this.#onProgress = onProgress;
  }

  readonly report = (progress: Progress): void => {
    if (progress.type === 'engine' && progress.state !== 'waiting')
      this.add(progress.detail ?? progress.state, progress.engine);
    if (progress.type === 'phase') this.add(progress.message);
    this.#onProgress?.(progress);
  };

  add(message: string, engine?: string): void {
    this.entries.push({ at: new Date().toISOString(), engine, message });
    // The first entry stays, since it says when the rollout began.
    if (this.entries.length > MAX_ENTRIES) this.entries.splice(1, 1);
  }
}
