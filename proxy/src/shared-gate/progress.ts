import type { Cause } from '../../../shared/src/model/environment.ts';
import type { Sleeper } from '../../../shared/src/model/shared-gate.ts';
import { healthOf } from '../../../shared/src/rollout/health.ts';
import type { Preview } from './preview.ts';

/** A pod that waits for a node may get one from an autoscaler, so that is no failure. */
const FAILURES: Cause[] = ['crash', 'out-of-memory', 'image', 'config'];

export interface EngineProgress {
  sleeper: Sleeper;
  state: 'waiting' | 'starting' | 'ready' | 'failed';
  /** A sentence that starts with the engine's name. It quotes nothing that the application wrote. */
  summary: string;
}

/** How far each engine is, by the same judgement of its pods as `slipway list` makes. */
export function progressOf(preview: Preview): EngineProgress[] {
  const isStopped = preview.isDormant && preview.state !== 'waking';
  const pods = isStopped ? [] : preview.pods.all;
  const problems = new Map(preview.plan.sleepers.map((one) => [one.name, healthOf([one], pods).problem]));

  return preview.plan.sleepers.map((sleeper): EngineProgress => {
    const { name, needs } = sleeper;
    const problem = problems.get(name);
    if (!problem) return { sleeper, state: 'ready', summary: `${name} is ready.` };
    if (FAILURES.includes(problem.cause)) return { sleeper, state: 'failed', summary: problem.summary };
    // That a pod is not ready yet is worth saying only once it should be.
    if (problem.cause !== 'not-ready' || preview.state === 'awake')
      return { sleeper, state: 'starting', summary: problem.summary };
    const hasPod = pods.some(({ workload, state }) => workload === name && state !== 'leaving');
    const awaited = hasPod ? [] : needs.filter((need) => problems.get(need));
    return awaited.length
      ? { sleeper, state: 'waiting', summary: `${name} waits for ${awaited.join(', ')}.` }
      : { sleeper, state: 'starting', summary: `${name} is starting.` };
  });
}
