import { describe, expect, test } from '@jest/globals';
import { dependsOnHealth, deriveStatus, FIRST_DEPLOY, isServing, type LifecycleEvent, transition } from './status.ts';

const diagnosis = (cause, summary, engine = 'web') => ({ cause, engine, summary, events: [], logs: [] });
const failed = (cause, more = {}) => ({
  type: 'deploy-failed',
  diagnosis: diagnosis(cause, 'the deploy'),
  hasAllObjects: true,
  ...more,
});

const EVENTS = {
  start: { type: 'deploy-started' },
  succeed: { type: 'deploy-succeeded' },
  rollBack: { type: 'rolled-back', diagnosis: diagnosis('crash', 'the update') },
  crash: failed('crash'),
  interrupt: failed('interrupted'),
  interruptEarly: failed('interrupted', { hasAllObjects: false }),
  loseUrl: failed('endpoint'),
  failRollback: failed('crash', { wasRollingBack: true }),
  sleep: { type: 'slept' },
  resume: { type: 'resume-started' },
  resumed: { type: 'resumed' },
  resumeOlder: { type: 'resume-started', isRollback: true },
  reranSeed: { type: 'resumed', restarted: 'seed' },
  resumeCrash: { type: 'resume-failed', diagnosis: diagnosis('crash', 'the restart') },
  resumeJob: { type: 'resume-failed', diagnosis: diagnosis('job', 'the job', 'seed') },
} as Record<string, LifecycleEvent>;

const HEALTH = {
  unknown: undefined,
  well: { isRolledOut: true },
  unfinished: { isRolledOut: false },
  crashing: { isRolledOut: true, problem: diagnosis('crash', 'today') },
};

const after = (history: string) =>
  history.split(' ').reduce((facts, name) => transition(facts, EVENTS[name]!), FIRST_DEPLOY);

describe('the status after a history, given the health of the pods', () => {
  test.each([
    ['start', 'crashing', 'deploying', null],
    ['succeed', 'unknown', 'ready', null],
    ['succeed', 'well', 'ready', null],
    ['succeed', 'unfinished', 'ready', null],
    ['succeed', 'crashing', 'degraded', 'today'],
    ['succeed sleep', 'crashing', 'sleeping', null],
    ['succeed sleep resume', 'well', 'deploying', null],
    ['succeed sleep start succeed', 'well', 'ready', null],
    ['rollBack', 'well', 'rolled-back', 'the update'],
    ['rollBack', 'crashing', 'degraded', 'today'],
    ['rollBack sleep', 'unknown', 'sleeping', 'the update'],
    ['rollBack sleep resume resumed', 'well', 'rolled-back', 'the update'],
    ['rollBack resume resumeCrash', 'well', 'rolled-back', 'the update'],
    ['rollBack start succeed', 'well', 'ready', null],
    ['succeed resume resumeCrash', 'crashing', 'degraded', 'today'],
    ['succeed resume resumeCrash', 'well', 'ready', null],
    ['succeed resume resumeJob', 'unfinished', 'degraded', 'the job'],
    ['succeed resume resumeJob', 'well', 'ready', null],
    ['succeed resume resumeJob sleep resume resumed', 'unfinished', 'degraded', 'the job'],
    ['succeed resume resumeJob resume reranSeed', 'unfinished', 'ready', null],
    ['crash', 'unknown', 'failed', 'the deploy'],
    ['crash', 'crashing', 'failed', 'the deploy'],
    ['crash', 'unfinished', 'failed', 'the deploy'],
    ['crash', 'well', 'ready', null],
    ['crash sleep resume resumed', 'unknown', 'ready', null],
    ['crash resume resumeCrash', 'crashing', 'failed', 'the deploy'],
    ['interrupt', 'well', 'ready', null],
    ['interruptEarly', 'well', 'failed', 'the deploy'],
    ['loseUrl', 'well', 'failed', 'the deploy'],
    ['failRollback', 'well', 'rolled-back', 'the deploy'],
    ['failRollback resume resumed', 'well', 'rolled-back', 'the deploy'],
    ['succeed start resumeOlder resumed', 'well', 'rolled-back', 'The deploy was interrupted before it finished.'],
  ])('%s, with pods %s: %s', (history, health, status, cause) => {
    const derived = deriveStatus(after(history), HEALTH[health]);
    expect([derived.status, derived.diagnosis?.summary ?? null]).toEqual([status, cause]);
  });
});

test('after any three events, pods that need not be read change nothing, and a crashing one never serves', () => {
  const names = Object.keys(EVENTS);
  for (const history of names.flatMap((a) => names.flatMap((b) => names.map((c) => `${a} ${b} ${c}`)))) {
    const facts = after(history);
    const statuses = Object.values(HEALTH).map((health) => deriveStatus(facts, health).status);
    if (!dependsOnHealth(facts)) expect([history, new Set(statuses).size]).toEqual([history, 1]);
    expect([history, isServing(deriveStatus(facts, HEALTH.crashing).status)]).toEqual([history, false]);
  }
});
