// Unless its task recovery is on, the scaffolder shows a task whose process has died as running for a day, and its API
// has no way to end one: cancelling only leaves a message for that process. A task that waits for a launch runs for
// minutes, so a restart is likely to catch it.
import type { SchedulerService } from '@backstage/backend-plugin-api';
import type { Config } from '@backstage/config';
import type { Knex } from '../database.ts';
import { CREATE_ACTION } from './actions.ts';

/** The scaffolder's own measure for recovery. A task's heart beats every second. */
const DEAD_AFTER = 30_000;
const LONG_AGO = '2000-01-01 00:00:00';

export function recoversTasks(config: Config): boolean {
  const keys = ['scaffolder.taskRecovery.enabled', 'scaffolder.EXPERIMENTAL_recoverTasks'];
  return keys.map((key) => config.getOptionalBoolean(key)).find((value) => value !== undefined) ?? false;
}

/** Returns a check to run now and then. It backdates the heartbeat of a dead task, and the scaffolder's janitor ends it. */
export function createDeadTaskCheck(knex: Knex, scheduler: SchedulerService): () => Promise<void> {
  // Heartbeats are compared with each other and not with a clock, since each database writes times in its own way.
  let seenSince = new Map<string, number>();
  return async () => {
    const running: { id: string; last_heartbeat_at: unknown }[] = await knex('tasks')
      .where({ status: 'processing' })
      .where('spec', 'like', `%"${CREATE_ACTION}"%`)
      .select('id', 'last_heartbeat_at');
    const beats = running.map((task) => JSON.stringify(task));
    seenSince = new Map(beats.map((beat) => [beat, seenSince.get(beat) ?? Date.now()]));
    const dead = running
      .filter((_, index) => Date.now() - seenSince.get(beats[index]!)! >= DEAD_AFTER)
      .map(({ id }) => id);
    if (!dead.length) return;
    await knex('tasks').whereIn('id', dead).update({ last_heartbeat_at: LONG_AGO });
    // If the janitor is at work just now, its next turn ends them.
    await scheduler.triggerTask('close_stale_tasks').catch(() => {});
  };
}
