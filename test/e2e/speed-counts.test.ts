import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { countTraffic } from '../bench/rig/link.ts';
import { engineFiles, servicesOf, type Version } from '../bench/rig/workload.ts';
import { until } from '../harness/cluster.ts';
import { type Proxy, type Seen, startProxy } from '../harness/proxy.ts';
import { confinedKubeconfig, get, repository, slipway, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

const SIZES = [2, 6];
const QUIET = 250;

/**
 * Holds requests until none has come or been answered for a while, then lets them all through. So a request is in a later
 * round only if it waited for an answer, and not because a busy machine sent it late.
 */
function inLockstep(proxy: Proxy) {
  const passed: Seen[] = [];
  let [lastActive, round] = [0, undefined as Promise<void> | undefined];
  const nextRound = async () => {
    while (performance.now() - lastActive < QUIET) {
      if (passed.some(({ status }) => !status)) lastActive = performance.now();
      await sleep(10);
    }
    round = undefined;
  };
  proxy.intercept = async (seen) => {
    if (!countTraffic(proxy).requests.includes(seen)) return;
    lastActive = performance.now();
    await (round ??= nextRound());
    // A router that lags behind the pods makes the URL check ask why, so the news of the pods waits for it.
    if (seen.isWatch) return routerAnswers(proxy);
    passed.push(seen);
    // A request that its sender gave up on is never answered.
    void sleep(3000).then(() => passed.splice(passed.indexOf(seen), 1));
  };
}

async function routerAnswers({ requests }: Proxy) {
  const route = () => requests.find(({ method, path }) => method === 'PATCH' && path.includes('/ingresses/'));
  await until(
    'the route',
    async () => (await get(`http://${JSON.parse(route()!.body).spec.rules[0].host}`)).status === 200,
  );
}

async function lifeOf(services: number, repo: string) {
  await using proxy = await startProxy({ kubeconfig: confinedKubeconfig, delay: 20 });
  inLockstep(proxy);
  const cwd = repository();
  const identity = ['--repo', repo, '--name', 'counts'];
  const count = async (args: string[], version: Version = 'v2') => {
    writeFiles(cwd, engineFiles(servicesOf(services, version)));
    proxy.clear();
    await slipway(args, { cwd, reject: true, env: { KUBECONFIG: proxy.kubeconfig } });
    const { requests, roundTrips } = countTraffic(proxy);
    const watched = requests.filter(({ isWatch }) => isWatch).map(({ path }) => path);
    const connections = new Set(requests.map(({ connection }) => connection)).size;
    const trace = requests.map(({ depth, method, path, status }) => `${depth} ${method} ${path} ${status}`).join('\n');
    // A watch is renewed by the clock, and not begun at all by a run that ends first.
    return {
      requests: requests.length - watched.length,
      watches: new Set(watched).size,
      roundTrips,
      connections,
      trace,
    };
  };
  return {
    plan: await count(['plan', ...identity], 'v1'),
    create: await count(['up', ...identity], 'v1'),
    unchanged: await count(['up', ...identity], 'v1'),
    update: await count(['up', ...identity]),
    list: await count(['list', '--repo', repo]),
    down: await count(['down', ...identity]),
  };
}

const repos = SIZES.map(() => uniqueRepo());
let lives: Awaited<ReturnType<typeof lifeOf>>[];

beforeAll(async () => {
  lives = await Promise.all(SIZES.map((services, index) => lifeOf(services, repos[index]!)));
});
afterAll(() => Promise.all(repos.map((repo) => slipway(['down', '--repo', repo, '--name', 'counts']))));

// Each service is a ServiceAccount, a Service and a Deployment. docs/performance.md gives these figures.
const BUDGETS = [
  { step: 'plan', fixed: 6, perService: 0, watches: 0, roundTrips: 1 },
  { step: 'create', fixed: 23, perService: 3, watches: 4, roundTrips: 7 },
  { step: 'unchanged', fixed: 21, perService: 3, watches: 3, roundTrips: 4 },
  // An update writes and deletes the two markers that show it when the router and kube-proxy have followed.
  { step: 'update', fixed: 29, perService: 3, watches: 4, roundTrips: 7 },
  { step: 'list', fixed: 3, perService: 0, watches: 0, roundTrips: 2 },
  { step: 'down', fixed: 10, perService: 0, watches: 0, roundTrips: 3 },
] as const;

test.each(BUDGETS)('$step takes $fixed requests and $perService for each service, on one connection', (budget) => {
  for (const [index, services] of SIZES.entries()) {
    const { requests, watches, connections, trace } = lives[index]![budget.step];
    expectWithNote({ services, requests, connections }, trace).toEqual({
      services,
      requests: budget.fixed + budget.perService * services,
      connections: 1,
    });
    expect(watches).toBeLessThanOrEqual(budget.watches);
  }
});

test.each(BUDGETS)(
  '$step takes $roundTrips serial round trips, however many services there are',
  ({ step, roundTrips }) => {
    for (const life of lives) expectWithNote(life[step].roundTrips, life[step].trace).toBe(roundTrips);
  },
);
