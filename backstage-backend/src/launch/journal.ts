import type { LoggerService } from '@backstage/backend-plugin-api';
import { messageOf, Timeline } from '@slipway/core';
import type { Launch, Progress } from '@slipway/core/browser';
import { type Attempt, HEARTBEAT_EVERY, type LaunchStore } from './store.ts';

export type Outcome = Pick<Launch, 'state' | 'url' | 'error' | 'diagnosis'> & { created?: boolean };

/** Keeps the stored copy of a running launch current, shows other replicas that it is alive, and hears from them. */
export class Journal {
  readonly #attempt: Attempt;
  readonly #timeline: Timeline;
  readonly #store: LaunchStore;
  readonly #logger: LoggerService;
  readonly #heartbeat = setInterval(() => void this.save(), HEARTBEAT_EVERY);
  readonly #stops = { cancelled: new AbortController(), 'taken-over': new AbortController() };
  readonly cancelled: AbortSignal = this.#stops.cancelled.signal;
  /** Another replica took this one for dead, as after an outage of the database, and runs the launch now. */
  readonly takenOver: AbortSignal = this.#stops['taken-over'].signal;
  #writing = Promise.resolve();
  #queued = false;

  constructor(attempt: Attempt, store: LaunchStore, logger: LoggerService) {
    this.#attempt = structuredClone(attempt);
    this.#timeline = new Timeline(undefined, this.#attempt.launch.progress);
    this.#store = store;
    this.#logger = logger;
  }

  record(progress: Progress): void {
    if (progress.type === 'accepted') this.#attempt.launch.created = true;
    if (progress.type === 'note') this.#timeline.add(progress.message);
    this.#timeline.report(progress);
    void this.save();
  }

  async close(outcome: Outcome): Promise<void> {
    clearInterval(this.#heartbeat);
    Object.assign(this.#attempt.launch, outcome);
    await this.save();
  }

  /** Leaves the launch running, for another replica or for this one's next start. */
  async handOver(): Promise<void> {
    await this.close({ state: 'running' });
    await this.#store.release(this.#attempt);
  }

  /** One write at a time, so that an older state never lands on a newer one. */
  save(): Promise<void> {
    if (this.#queued) return this.#writing;
    this.#queued = true;
    this.#writing = this.#writing.then(async () => {
      this.#queued = false;
      try {
        const standing = await this.#store.save(this.#attempt);
        if (standing !== 'wanted') this.#stops[standing].abort(new Error('The launch was stopped.'));
      } catch (error) {
        this.#logger.warn(`The progress of ${this.#attempt.launch.name} could not be stored: ${messageOf(error)}`);
      }
    });
    return this.#writing;
  }
}
