import type { OnProgress, Progress, TimelineEntry } from '../model/environment.ts';
import type { Redact } from '../state/vault.ts';

const MAX_TIMELINE = 300;

/** Passes progress on, masked, and keeps it as the rollout's timeline. */
export class Journal {
  readonly timeline: TimelineEntry[] = [];
  readonly redact: Redact;
  readonly #onProgress?: OnProgress;

  constructor(redact: Redact, onProgress?: OnProgress) {
    this.redact = redact;
    this.#onProgress = onProgress;
  }

  readonly report = (progress: Progress): void => {
    if ('message' in progress) progress = { ...progress, message: this.redact(progress.message) };
    if (progress.type === 'engine' && progress.state !== 'waiting')
      this.add(progress.detail ?? progress.state, progress.engine);
    if (progress.type === 'phase') this.add(progress.message);
    this.#onProgress?.(progress);
  };

  add(message: string, engine?: string): void {
    this.timeline.push({ at: new Date().toISOString(), engine, message });
    if (this.timeline.length > MAX_TIMELINE) this.timeline.splice(1, 1);
  }
}
