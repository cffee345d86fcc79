// An environment's status is never stored. It is derived here from three independent facts: how its last deploy ended,
// whether it is asleep, and how its pods are doing now.
import type { Cause, DeployOutcome, Diagnosis, EngineKind, Status } from './environment.ts';

export interface LastDeploy {
  outcome: DeployOutcome;
  /** Why it failed or was rolled back. */
  diagnosis?: Diagnosis;
  /** The deploy failed while it was going back to the last good revision, so that is the revision in place. */
  wasRollingBack?: boolean;
  /** The deploy failed only for want of ready pods, so it is complete if they become ready later. */
  canHeal?: boolean;
}

/** The facts that an environment's record holds. Health is not among them: it is read from the pods. */
export interface Lifecycle {
  lastDeploy: LastDeploy;
  isAsleep: boolean;
  /** A wake or a restart is under way. */
  isResuming: boolean;
  /** A job that failed when a wake or a restart ran it again. Kubernetes deletes the pods that would show this. */
  failedJob?: Diagnosis;
}

/** A workload that an environment's pods are checked against. */
export interface ExpectedWorkload {
  name: string;
  kind: EngineKind;
  /** The hash of its pod template. A record of format 1 has neither this nor `replicas`. */
  template?: string;
  replicas?: number;
}

export interface Health {
  /** Why a workload that should be running is not. */
  problem?: Diagnosis;
  /** Whether every job has completed, and every pod of an earlier revision has been replaced. */
  isRolledOut: boolean;
}

export type LifecycleEvent =
  | { type: 'deploy-started' }
  | { type: 'deploy-succeeded' }
  | { type: 'rolled-back'; diagnosis: Diagnosis }
  /** `hasAllObjects` says whether everything but the workloads had been written by then. */
  | { type: 'deploy-failed'; diagnosis: Diagnosis; hasAllObjects: boolean; wasRollingBack?: boolean }
  | { type: 'slept' }
  /** `isRollback` says that an earlier revision takes the place of one whose deploy never finished. */
  | { type: 'resume-started'; isRollback?: boolean }
  | { type: 'resumed'; restarted?: string }
  | { type: 'resume-failed'; diagnosis: Diagnosis };

export const INTERRUPTED: Diagnosis = {
  cause: 'interrupted',
  summary: 'The deploy was interrupted before it finished.',
  events: [],
  logs: [],
};

export const FIRST_DEPLOY: Lifecycle = { lastDeploy: { outcome: 'running' }, isAsleep: false, isResuming: false };

/** Ready pods prove nothing about these: an object was refused, a URL did not answer, or the cluster failed. */
const NOT_ABOUT_PODS: Cause[] = ['rejected', 'endpoint', 'cluster'];

/** Whether a whole revision answers at the environment's URLs. */
export function isServing(status: Status | undefined): boolean {
  return status === 'ready' || status === 'rolled-back';
}

/** Whether a run has begun a deploy, a wake or a restart and has not recorded its end. That run may have died. */
function isInProgress({ lastDeploy, isResuming }: Lifecycle): boolean {
  return lastDeploy.outcome === 'running' || isResuming;
}

/** Whether the pods can change the status. Where they can't, nobody needs to read them. */
export function dependsOnHealth(lifecycle: Lifecycle): boolean {
  const { lastDeploy, isAsleep } = lifecycle;
  return !isAsleep && !isInProgress(lifecycle) && (lastDeploy.outcome !== 'failed' || Boolean(lastDeploy.canHeal));
}

/** Without `health`, the pods are taken to be as the last run left them. */
export function deriveStatus(lifecycle: Lifecycle, health?: Health): { status: Status; diagnosis?: Diagnosis } {
  const { lastDeploy, isAsleep, failedJob } = lifecycle;
  if (isInProgress(lifecycle)) return { status: 'deploying' };
  if (isAsleep) return { status: 'sleeping', diagnosis: lastDeploy.diagnosis };

  const hasHealed = lastDeploy.canHeal && health?.isRolledOut && !health.problem;
  const { outcome, diagnosis } = hasHealed ? completed(lastDeploy) : lastDeploy;
  if (outcome === 'failed') return { status: 'failed', diagnosis };

  const problem = health?.problem ?? (health?.isRolledOut ? undefined : failedJob);
  if (problem) return { status: 'degraded', diagnosis: problem };
  return { status: outcome === 'succeeded' ? 'ready' : 'rolled-back', diagnosis };
}

/** The engines' failures in the last deploy or since. Their pods are often gone, and with them their logs. */
export function recordedFailures({ lastDeploy, failedJob }: Lifecycle): Diagnosis[] {
  return [failedJob, lastDeploy.diagnosis].flatMap((diagnosis) => (diagnosis?.engine ? diagnosis : []));
}

/** The facts after an event. Sleeping, waking and restarting never change how a finished deploy ended. */
export function transition(before: Lifecycle, event: LifecycleEvent): Lifecycle {
  const { isAsleep, failedJob } = before;
  const afterDeploy = (lastDeploy: LastDeploy): Lifecycle => ({
    lastDeploy,
    isAsleep: false,
    isResuming: false,
    failedJob: undefined,
  });
  // A run that holds the lock and finds a deploy still marked as running knows that the run behind it has died.
  const lastDeploy: LastDeploy =
    before.lastDeploy.outcome === 'running' ? { outcome: 'failed', diagnosis: INTERRUPTED } : before.lastDeploy;

  switch (event.type) {
    case 'deploy-started':
      return afterDeploy({ outcome: 'running' });
    case 'deploy-succeeded':
      return afterDeploy({ outcome: 'succeeded' });
    case 'rolled-back':
      return afterDeploy({ outcome: 'rolled-back', diagnosis: event.diagnosis });
    case 'deploy-failed': {
      const { diagnosis, hasAllObjects, wasRollingBack } = event;
      const canHeal = hasAllObjects && !NOT_ABOUT_PODS.includes(diagnosis.cause);
      return afterDeploy({ outcome: 'failed', diagnosis, wasRollingBack, canHeal });
    }
    case 'slept':
      return { lastDeploy, isAsleep: true, isResuming: false, failedJob };
    case 'resume-started':
      return {
        lastDeploy: event.isRollback ? { ...lastDeploy, wasRollingBack: true } : lastDeploy,
        isAsleep: false,
        isResuming: true,
        failedJob,
      };
    case 'resumed':
      return {
        lastDeploy: completed(lastDeploy),
        isAsleep,
        isResuming: false,
        failedJob: failedJob?.engine === event.restarted ? undefined : failedJob,
      };
    case 'resume-failed':
      return {
        lastDeploy,
        isAsleep,
        isResuming: false,
        failedJob: event.diagnosis.cause === 'job' ? event.diagnosis : failedJob,
      };
  }
}

/** What a failed deploy amounts to once the revision that it left in place serves. */
function completed(lastDeploy: LastDeploy): LastDeploy {
  if (lastDeploy.outcome !== 'failed') return lastDeploy;
  return lastDeploy.wasRollingBack
    ? { outcome: 'rolled-back', diagnosis: lastDeploy.diagnosis }
    : { outcome: 'succeeded' };
}
