import { down, gc, messageOf, targetOf, up } from '@slipway/core';
import fc from 'fast-check';
import pMap from 'p-map';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { kubectl, kubectlApply, kubectlJson, until } from '../harness/cluster.ts';
import { idleApp } from '../harness/safety/app.ts';
import { clusterObjectsOf, namespaceOf, sharedService } from '../harness/safety/holdings.ts';
import { type Installation, installOwn, POOL } from '../harness/safety/installation.ts';
import { type Case, Interruptions, MISHAPS, OPERATIONS, REMEDIES } from '../harness/safety/interruptions.ts';
import { type Done, overlap, possibleEnds } from '../harness/safety/model.ts';
import { observe, perform } from '../harness/safety/soak.ts';
import { uniqueRepo } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

// Both tests need the whole pool of ports, so they share a file and take turns.

const seed = Number(process.env.SLIPWAY_SEED ?? 1);
/** `npm run test:interruptions` sets it. */
const isExhaustive = process.env.SLIPWAY_INTERRUPT === 'all';
const PORTS = POOL.to - POOL.from + 1;
const HOUR = 3_600_000;

let own: Installation;
beforeAll(async () => {
  own = await installOwn('chaos', { pool: true, flags: ['--allow-cluster-kind', 'ClusterRole'] });
});
afterAll(() => own.remove());

test(
  'a run that is killed or refused at any request is put right by the next up, or leaves nothing after down or gc',
  async () => {
    const interruptions = new Interruptions(own);
    const steps = await interruptions.rehearse();
    const groups = OPERATIONS.flatMap((operation) =>
      MISHAPS.map((mishap, shift) =>
        steps[operation].map((step, index): Case => ({
          operation,
          mishap,
          step,
          remedy: REMEDIES[(index + shift + seed) % REMEDIES.length]!,
        })),
      ),
    );
    // The sample is of writes, two of each operation and mishap but one of a teardown's.
    const pick = (group: Case[]) => {
      const writes = group
        .filter(({ step }) => !/^(GET|WATCH)/.test(step))
        .sort((a, b) => a.step.localeCompare(b.step));
      const length = group[0]!.operation === 'teardown' ? 1 : 2;
      return fc.sample(fc.shuffledSubarray(writes, { minLength: length, maxLength: length }), {
        seed: seed + groups.indexOf(group),
        numRuns: 1,
      })[0]!;
    };
    const cases = groups.flatMap((group) => (isExhaustive ? group : pick(group)));

    const failures: string[] = [];
    const missed: string[] = [];
    await pMap(
      cases,
      async (one) => {
        const title = `${one.operation} ${one.mishap} ${one.step}, then ${one.remedy}`;
        const outcome = await interruptions.try(one).then(
          (isReached) => (isReached ? 'ok' : (missed.push(title), 'not reached')),
          (error: Error & { actual?: unknown; expected?: unknown }) => (
            failures.push(
              `${title}: ${messageOf(error)} ${JSON.stringify({ actual: error.actual, expected: error.expected })}`,
            ),
            `FAILED ${failures.at(-1)}`
          ),
        );
        if (isExhaustive) process.stderr.write(`${title}: ${outcome}\n`);
      },
      { concurrency: PORTS },
    );
    expect(failures).toEqual([]);
    expectWithNote(missed.length, missed.join('\n')).toBeLessThanOrEqual(cases.length / 10);
    for (const namespace of interruptions.namespaces) {
      await until(
        `${namespace} to go`,
        async () => !(await namespaceOf(own, namespace)) && !(await clusterObjectsOf(own, namespace)).length,
      );
    }
    expect(await sharedService(own)).toBeUndefined();
  },
  isExhaustive ? 2 * HOUR : HOUR / 6,
);

test(
  "200 random operations at once on 20 environments end as a model expects, and touch nothing that only looks like Slipway's",
  async () => {
    const repo = uniqueRepo('soak');
    const lookAlikes = await plantLookAlikes(repo);
    onTestFinished(lookAlikes.remove);
    const before = await lookAlikes.read();

    const verbs = [
      'up',
      'up',
      'up',
      'up',
      'up',
      'up',
      'down',
      'close',
      'sleep',
      'sleep',
      'wake',
      'pin',
      'unpin',
    ] as const;
    const operation = fc.record({
      pr: fc.integer({ min: 1, max: 20 }),
      verb: fc.constantFrom(...verbs),
      version: fc.integer({ min: 0, max: 3 }),
    });
    let clock = 0;
    const history = await pMap(
      fc.sample(operation, { seed, numRuns: 200, unbiased: true }),
      async (one) => {
        const start = clock++;
        const result = await perform(own.confined, { repo, pr: one.pr }, one);
        return { ...one, ...result, start, end: clock++ } satisfies Done;
      },
      { concurrency: 16 },
    );

    const rivalsOf = (one: (typeof history)[number]) =>
      history.filter((other) => other.pr === one.pr && overlap(one, other));
    const isExcused = (one: (typeof history)[number]) =>
      (one.verb === 'close' && !one.error) ||
      (one.verb !== 'down' && rivalsOf(one).some(({ verb }) => verb === 'down' || verb === 'close'));
    expect(
      history
        .filter((one) => one.outcome === 'gave-way' && !isExcused(one))
        .map((one) => ({ ...one, error: String(one.error), rivals: rivalsOf(one).map(({ verb }) => verb) })),
    ).toEqual([]);
    expectWithNote(
      history.filter((one) => rivalsOf(one).length).length,
      'operations that met another on their environment',
    ).toBeGreaterThan(50);
    await pMap(
      Array.from({ length: 20 }, (_, index) => index + 1),
      async (pr) => {
        const its = history.filter((one) => one.pr === pr);
        expectWithNote(
          possibleEnds(its),
          JSON.stringify(its.map((one) => ({ ...one, error: one.error && String(one.error) }))),
        ).toContainEqual(await observe(own, { repo, pr }));
      },
      { concurrency: 5 },
    );

    const squatted = { repo, pr: 21 };
    await expect(up(own.confined, { identity: squatted, directory: idleApp() })).rejects.toThrow(/leaves it alone/);
    await expect(down(own.confined, squatted)).rejects.toThrow(/leaves it alone/);
    expect((await gc(own.admin, { pullRequestState: async () => 'closed' })).problems).toEqual([]);
    expect(await lookAlikes.read()).toEqual(before);
    expect((await sharedService(own))?.spec.ports).toEqual([before.port]);
  },
  HOUR / 4,
);

/** Objects of others' with Slipway's names, or some of its labels. */
async function plantLookAlikes(repo: string) {
  const first = targetOf(own.confined, { repo, pr: 1 });
  const labels = {
    'app.kubernetes.io/managed-by': 'slipway',
    'slipway.dev/environment': first.id,
    'slipway.dev/expires': '1',
  };
  const namespace = (name: string, more: object = {}) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels: more },
  });
  const objects = [
    namespace(targetOf(own.confined, { repo, pr: 21 }).namespace),
    namespace(`${first.namespace}-copy`, { ...labels, 'slipway.dev/installation': own.name }),
    namespace(`preview-other-${first.id.slice(0, 10)}`, { ...labels, 'slipway.dev/installation': `${own.name}-2` }),
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: `${first.namespace}-web`, labels },
    },
  ];
  const name = `tcp-${POOL.to}-${first.id.slice(0, 10)}`;
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: own.name, namespace: 'edge', labels: { 'app.kubernetes.io/managed-by': 'slipway' } },
    spec: { type: 'LoadBalancer', selector: { app: 'traefik' }, ports: [{ name, port: POOL.to }] },
  };
  await kubectlApply(...objects, service);
  const names = objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  return {
    read: async () => ({
      objects: await kubectlJson('get', ...names),
      port: (await sharedService(own))?.spec.ports.find((port) => port.name === name),
    }),
    remove: async () => void (await kubectl('delete', '--wait=false', '-n', 'edge', ...names, `service/${own.name}`)),
  };
}
