import { expect, test } from '@jest/globals';
import { blankRecord } from '../state/record.ts';
import { decideDeploy } from './decision.ts';

const run = { id: 'this-run', now: '2030-01-02T00:00:00.000Z' };
const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const CONFIG = { apiVersion: 'v1', kind: 'ConfigMap' };

function revisionOf(hash, objects, claims = {}) {
  const planned = objects.map(([type, name, data]) => ({ object: { ...type, metadata: { name }, data } }));
  return { hash, objects: planned, claims, summary: { commit: { sha: hash }, endpoints: {}, engines: [] } };
}

const web = [SERVICE, 'web', 1];
const first = revisionOf('first', [web, [SERVICE, 'api', 1]]);
const edited = revisionOf('edited', [web, [SERVICE, 'api', 2]]);
const smaller = revisionOf('smaller', [web]);
const withConfig = revisionOf('with-config', [web, [SERVICE, 'api', 1], [CONFIG, 'settings']]);
const withPort = { ...first, hash: 'with-port', claims: { db: { port: 20000 } } };

const created = {
  record: { ...blankRecord({ repo: 'acme/shop', pr: 1 }, '2030-01-01T00:00:00.000Z'), types: [SERVICE] },
  state: { kept: {}, masks: [], timeline: [] },
  isEmpty: true,
};

/** The environment once a deploy has made these of its writes. */
function afterWrites(environment, request, stages) {
  const decision = decideDeploy(environment, request, run);
  return {
    record: Object.assign({}, environment.record, ...stages.map((stage) => decision[stage].record)),
    state: Object.assign({}, environment.state, ...stages.map((stage) => decision[stage].state)),
    isEmpty: false,
  };
}
const deployed = (environment, revision) => afterWrites(environment, { revision }, ['before', 'after']);
const killedDeploying = (environment, revision) => afterWrites(environment, { revision }, ['before']);

const running = deployed(created, first);
const BOTH = ['Service/web', 'Service/api'];
const NOTHING_TO_DO = {
  isNoOp: false,
  created: [],
  updated: [],
  unchanged: [],
  hasNewTypes: false,
  typesToPrune: [],
  mayHoldOldPorts: false,
};

test.each([
  [
    'a first deploy creates everything, and looks for nothing to prune',
    created,
    { revision: first },
    { created: BOTH },
  ],
  ['the same revision waits for nothing', running, { revision: first }, { isNoOp: true, unchanged: BOTH }],
  ['a restart is no no-op', running, { revision: first, restart: 'web' }, { unchanged: BOTH }],
  [
    'an edit waits only for what it changed',
    running,
    { revision: edited },
    { updated: ['Service/api'], unchanged: ['Service/web'] },
  ],
  ['a removal prunes', running, { revision: smaller }, { unchanged: ['Service/web'], typesToPrune: [SERVICE] }],
  [
    'a new kind goes on record first',
    running,
    { revision: withConfig },
    { created: ['ConfigMap/settings'], unchanged: BOTH, hasNewTypes: true },
  ],
  [
    'a port that is no longer used is released',
    deployed(running, withPort),
    { revision: first },
    { unchanged: BOTH, mayHoldOldPorts: true },
  ],
  [
    'after a killed run nothing is taken to be in place, and its kinds are pruned too',
    killedDeploying(running, withConfig),
    { revision: first },
    { typesToPrune: [SERVICE, CONFIG], mayHoldOldPorts: true },
  ],
  [
    'a run that was killed between its last two writes counts as killed',
    { ...deployed(running, edited), state: running.state },
    { revision: edited },
    { updated: ['Service/api'], typesToPrune: [SERVICE], mayHoldOldPorts: true },
  ],
  [
    'changes count from a failed revision that was left in place',
    { ...killedDeploying(running, edited), state: { ...running.state, failed: edited } },
    { revision: first },
    { updated: ['Service/api'], typesToPrune: [SERVICE], mayHoldOldPorts: true },
  ],
])('%s', (_, environment, request, expected) => {
  expect(decideDeploy(environment, request, run)).toMatchObject({ ...NOTHING_TO_DO, ...expected });
});

test('a revision becomes the good one only when it serves, and old kinds stay on record until then', () => {
  const before = deployed(running, withConfig);
  const during = killedDeploying(before, edited);
  expect(during.state.good).toBe(withConfig);
  expect(during.record).toMatchObject({ revision: 'with-config', types: [SERVICE, CONFIG], runId: 'this-run' });

  const after = deployed(before, edited);
  expect(after.state.good).toBe(edited);
  expect(after.record).toMatchObject({ revision: 'edited', types: [SERVICE], updatedAt: run.now });
});

test('a new commit with the same objects is put on record, for a rollback too', () => {
  const { record, state } = deployed(running, { ...first, summary: { ...first.summary, commit: { sha: 'new' } } });
  expect([record.commit.sha, state.good.summary.commit.sha]).toEqual(['new', 'new']);
});

test('secrets are stored before the rollout, and those of earlier revisions stay', () => {
  const earlier = { ...running, state: { ...running.state, kept: { old: 'one' }, masks: ['one', 'two'] } };
  const secrets = { kept: { db: 'three' }, masks: ['three', 'four'] };
  expect(decideDeploy(earlier, { revision: edited, secrets }, run).before.state).toMatchObject({
    kept: { old: 'one', db: 'three' },
    masks: ['one', 'two', 'three', 'four'],
  });
});

test('of many values to mask the oldest are forgotten, but never one that is in use', () => {
  const masks = Array.from({ length: 600 }, (_, index) => `value-${index}`);
  const earlier = { ...running, state: { ...running.state, kept: { db: 'value-1' }, masks } };
  const { state } = decideDeploy(earlier, { revision: edited, secrets: { kept: {}, masks: ['value-0'] } }, run).before;
  expect(state.masks).toEqual(['value-0', 'value-1', ...masks.slice(100)]);
});

test('a revision that would be kept on failure is stored before the rollout, in case the run is killed', () => {
  const storedBy = (request) => decideDeploy(running, request, run).before.state.failed;
  expect(storedBy({ revision: edited, isKeptOnFailure: true })).toBe(edited);
  expect(storedBy({ revision: first, isKeptOnFailure: true })).toBeUndefined();
  expect(storedBy({ revision: edited })).toBeUndefined();
});
