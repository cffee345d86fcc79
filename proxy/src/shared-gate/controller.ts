import { setTimeout as sleep } from 'node:timers/promises';
import { ANNOTATION } from '../../../shared/src/kube/labels.ts';
import { messageOf } from '../../../shared/src/model/errors.ts';
import type { Directory } from './directory.ts';
import type { Preview } from './preview.ts';
import { fallAsleep, finishStopping } from './sleep.ts';
import { TICK_MS } from './use.ts';
import { beginWake, finishWake } from './wake.ts';

/** Many previews can fall due at once, and a wake must not have to queue behind them at the API server. */
const MAX_BUSY_TO_SLEEP = 8;
const AFTER_ERROR_MS = 5_000;

/** Notes each preview's use, and takes it from its state to the next one that is due. */
export class Controller {
  readonly #busy = new Set<Preview>();
  readonly #noting = new Set<Preview>();
  readonly #stopping: AbortSignal;

  constructor(directory: Directory, stopping: AbortSignal) {
    this.#stopping = stopping;
    setInterval(() => {
      for (const preview of directory.all) {
        preview.forgetUnusedPods();
        if (preview.use.isNoteDue) void this.#noteUse(preview);
        this.#advance(preview);
      }
    }, TICK_MS);
  }

  /** Whether it is in the middle of a change that the next gate would have to finish. */
  get isBusy(): boolean {
    return this.#busy.size + this.#noting.size > 0;
  }

  wake(preview: Preview): void {
    preview.isWanted = true;
    this.#advance(preview);
  }

  #advance(preview: Preview): void {
    const step = !this.#busy.has(preview) && this.#stepFor(preview);
    if (!step) return;
    this.#busy.add(preview);
    void step(preview)
      .catch((error: unknown) => reportAndPause(preview, error))
      .then(() => {
        this.#busy.delete(preview);
        if (preview.isDormant) this.#advance(preview);
      });
  }

  #stepFor({ state, isGone, isWanted, use }: Preview): ((preview: Preview) => Promise<void>) | undefined {
    if (isGone) return undefined;
    if (state === 'waking') return finishWake;
    if (state === 'stopping') return finishStopping;
    if (state === 'asleep') return isWanted ? beginWake : undefined;
    // A gate that is being replaced no longer sees all requests.
    const maySleep = state === 'awake' && !this.#stopping.aborted && this.#busy.size < MAX_BUSY_TO_SLEEP;
    return maySleep && use.isIdle ? fallAsleep : undefined;
  }

  async #noteUse(preview: Preview): Promise<void> {
    if (this.#noting.has(preview)) return;
    this.#noting.add(preview);
    await preview
      .annotate({ [ANNOTATION.used]: new Date(preview.use.lastAt).toISOString() })
      .catch((error: unknown) => reportAndPause(preview, error));
    this.#noting.delete(preview);
  }
}

async function reportAndPause({ namespace, isGone }: Preview, error: unknown): Promise<void> {
  if (isGone) return;
  console.error(`${namespace}: ${messageOf(error)}`);
  await sleep(AFTER_ERROR_MS);
}
