import type { LoggerService } from '@backstage/backend-plugin-api';
import { messageOf } from '@slipway/core';
import type { Launch, Progress } from '@slipway/core/browser';
import { HEARTBEAT_EVERY, type LaunchStore } from './store.ts';

const MAX_ENTRIES = 500;

/** Keeps the stored copy of a running launch current, shows other replicas that it is alive, and hears of a cancel. */
export class Journal {
  readonly #launch: Launch;
  readonly #store: LaunchStore;
  readonly #logger: LoggerService;
  readonly #heartbeat = setInterval(() => void this.#save(), HEARTBEAT_EVERY);
  readonly #cancel = new AbortController();
  readonly cancelled: AbortSignal = this.#cancel.signal;
  #writing = Promise.resolve();
  #queued = false;

  constructor(launch: Launch, store: LaunchStore, logger: LoggerService) {
    this.#launch = structuredClone(launch);
    this.#store = store;
    this.#logger = logger;
  }

  record(progress: Progress): void {
    if (progress.type === 'secrets') return;
    const at = new Date().toISOString();
    const entries = this.#launch.progress;
    if (progress.type === 'accepted') this.#launch.created = true;
    else if (progress.type === 'build')
      entries.push({ at, message: `${progress.name}: ${progress.detail ?? progress.state}` });
    else if (progress.type !== 'engine') entries.push({ at, message: progress.message });
    else
      entries.push({
        at,
        engine: progress.engine,
        message: [progress.state, progress.detail].filter(Boolean).join(': '),
      });
    if (entries.length > MAX_ENTRIES) entries.shift();
    void this.#save();
  }

  async close(outcome: Pick<Launch, 'state' | 'url' | 'error' | 'diagnosis'> & { created?: boolean }): Promise<void> {
    clearInterval(this.#heartbeat);
    Object.assign(this.#launch, outcome);
    await this.#save();
  }

  /** One write at a time, so that an older state never lands on a newer one. */
  #save(): Promise<void> {
    if (this.#queued) return this.#writing;
    this.#queued = true;
    this.#writing = this.#writing.then(async () => {
      this.#queued = false;
      try {
        await this.#store.save(this.#launch);
        if (await this.#store.isCancelled(this.#launch.id)) this.#cancel.abort(new Error('The launch was stopped.'));
      } catch (error) {
        this.#logger.warn(`The progress of ${this.#launch.name} could not be stored: ${messageOf(error)}`);
      }
    });
    return this.#writing;
  }
}
