import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { whereIsRow } from '../../../../test/harness/data/disks.ts';
import { filesOf, lives, StatusModel } from '../../../../test/harness/data/lives.ts';
import { planInputOf } from '../../../../test/harness/plan.ts';
import { deriveStatus, FIRST_DEPLOY, transition } from '../../model/status.ts';
import { decideDeploy } from '../../rollout/decision.ts';
import { blankRecord } from '../../state/record.ts';
import { planRevision } from '../plan.ts';

const others = { idle: { image: 'local.test/busybox:1' } };
const diagnosis = { cause: 'rejected', summary: 'The cluster refused it.', events: [], logs: [] };

/** An environment's stored facts, changed only by the planner, the deploy decision and the status transitions. */
class Simulation {
  record = blankRecord({ repo: 'acme/shop', pr: 7 }, '2030-01-01T00:00:00.000Z');
  state = { kept: {}, masks: [], timeline: [] };
  lifecycle = FIRST_DEPLOY;

  async plan(shape) {
    return planRevision(await planInputOf(filesOf(shape, others), { state: this.state })).revision;
  }

  deploy(revision, end) {
    const { before, after } = decideDeploy(
      { ...this, isEmpty: !this.state.good },
      { revision },
      { id: 'run', now: '' },
    );
    const writes = end.type === 'deploy-failed' ? [before, { state: { failed: revision } }] : [before, after];
    this.record = Object.assign({}, this.record, ...writes.map(({ record }) => record));
    this.state = JSON.parse(JSON.stringify(Object.assign({}, this.state, ...writes.map(({ state }) => state))));
    this.happen({ type: 'deploy-started' }, end);
  }

  happen(...events) {
    this.lifecycle = events.reduce(transition, this.lifecycle);
  }
}

const SUCCEEDED = { type: 'deploy-succeeded' };
const FAILED = { type: 'deploy-failed', diagnosis, hasAllObjects: false };

test('no sequence of edits, failed pushes, sleeps and wakes hides a row, and the status is what users expect', async () => {
  const counts = { accepted: 0, refused: 0 };
  const property = fc.asyncProperty(lives(8), async ({ first, steps }) => {
    const [environment, model] = [new Simulation(), new StatusModel()];
    environment.deploy(await environment.plan(first), SUCCEEDED);
    const row = whereIsRow(environment.state.good, first.name);
    expect(row).not.toBe('nowhere');

    let [good, running] = [first, first];
    for (const step of steps) {
      if (step.verb === 'sleep') environment.happen({ type: 'slept' });
      else if (step.verb === 'wake') {
        const end = environment.state.failed ? { type: 'resume-failed', diagnosis } : { type: 'resumed' };
        environment.happen({ type: 'resume-started' }, end);
      } else {
        if (step.verb === 'remove and add again') environment.deploy(await environment.plan(undefined), SUCCEEDED);
        const shape = { ...running, ...step.edit };
        const revision = await environment
          .plan(shape)
          .catch((error) => expect(error.message).toContain('would hide data'));
        counts[revision ? 'accepted' : 'refused']++;
        if (!revision) {
          expect(step.edit).toBeDefined();
          continue;
        }
        expect(whereIsRow(revision, shape.name)).toBe(row);
        const lastGood = environment.state.good;
        environment.deploy(revision, step.verb.startsWith('failed') ? FAILED : SUCCEEDED);
        if (step.verb === 'failed push') environment.deploy(lastGood, { type: 'rolled-back', diagnosis });
        if (!step.verb.startsWith('failed')) good = shape;
        running = step.verb === 'failed push' ? good : shape;
      }
      expect(whereIsRow(environment.state.failed ?? environment.state.good, running.name)).toBe(row);
      expect(deriveStatus(environment.lifecycle).status).toBe(model.after(step.verb));
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.SLIPWAY_SEED ?? 12),
    numRuns: Number(process.env.SLIPWAY_RUNS ?? 40),
    endOnFailure: true,
  });
  // To refuse every edit would keep the row too.
  expect(counts.accepted).toBeGreaterThan(5 * counts.refused);
}, 1_200_000);
