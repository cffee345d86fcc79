// Measures the chains' proxy on loopback, beside Traefik. It needs Linux and two cores, and no cluster.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import bundleProxy from '../../scripts/bundle-proxy.ts';
import { ensureTools } from '../harness/cluster.ts';
import { loadGrpc, startGrpcBackend } from './chains/grpc-traffic.ts';
import { sharesOf } from './chains/profile.ts';
import { cpuSeconds, peakMegabytes, Proxies, type Running, type Target } from './chains/proxies.ts';
import { load, startBackend } from './chains/traffic.ts';
import { median, printTable } from './rig/table.ts';

const ROUNDS = 25;
const SECONDS = 0.4;
const WARM_UP = { calls: 40_000, seconds: 5 };
const CONNECTIONS = 32;
const PROFILE_SECONDS = 3;
const NEVER_REACHED = 10_000_000;

const rateLimit = { element: 'rate-limit', with: { perSecond: NEVER_REACHED } };
const headerRule = { element: 'header-rewrite', with: { set: { 'x-preview': 'yes' } } };
const FIVE = [
  { element: 'fault', with: { percent: 0 } },
  { element: 'firewall', with: { header: 'x-user', deny: ['mallory'] } },
  rateLimit,
  headerRule,
  { element: 'metrics' },
];
const MIDDLEWARES = {
  limit: { rateLimit: { average: NEVER_REACHED, burst: NEVER_REACHED } },
  header: { headers: { customRequestHeaders: { 'x-preview': 'yes' } } },
};

function twoCores(): [string, string] {
  const list = /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]!;
  const cores = list.split(/[-,]/);
  if (cores.length < 2) throw new Error('This benchmark needs two cores: one for the proxy, one for its traffic.');
  return [cores[0]!, cores.at(-1)!];
}

/** V8 optimises by the number of calls, which a busy machine takes longer to reach. */
async function warmUp({ load, port }: Running): Promise<void> {
  for (let calls = 0, seconds = 0; calls < WARM_UP.calls && seconds < WARM_UP.seconds; seconds++)
    calls += (await load(port, CONNECTIONS, 1)).length;
}

/** The contenders take turns, so that a slow moment of the machine hits them alike. */
async function inTurns<Name extends string, Result>(
  contenders: Record<Name, Running>,
  measure: (running: Running) => Promise<Result>,
): Promise<Record<Name, Result[]>> {
  const entries = Object.entries<Running>(contenders).map(([name, running]) => ({
    name,
    running,
    results: [] as Result[],
  }));
  for (const { running } of entries) await warmUp(running);
  for (let round = 0; round < ROUNDS; round++)
    for (const { running, results } of entries) results.push(await measure(running));
  return Object.fromEntries(entries.map(({ name, results }) => [name, results])) as Record<Name, Result[]>;
}

async function throughput(running: Running): Promise<{ wall: number; cpu: number }> {
  const [start, cpuBefore] = [performance.now(), cpuSeconds(running)];
  const { length } = await running.load(running.port, CONNECTIONS, SECONDS);
  return { wall: (length * 1000) / (performance.now() - start), cpu: length / (cpuSeconds(running) - cpuBefore) };
}

await Promise.all([bundleProxy(), ensureTools()]);
const { PROXY_FILES } = await import('../../shared/src/chains/placement/proxy-code.generated.ts');
const [trafficCore, proxyCore] = twoCores();
execFileSync('taskset', ['-acp', trafficCore, String(process.pid)]);
const [backend, grpcBackend] = await Promise.all([startBackend(), startGrpcBackend()]);
const http: Target = { scheme: 'http', port: backend.port, load };
const grpc: Target = { scheme: 'h2c', port: grpcBackend.port, load: loadGrpc };
using proxies = new Proxies(proxyCore, PROXY_FILES['proxy.cjs']!);

const contenders = {
  'Slipway, no elements': await proxies.slipway(http, []),
  'Slipway, five elements fused': await proxies.slipway(http, FIVE),
  'Slipway, rate limit and header rule': await proxies.slipway(http, [rateLimit, headerRule]),
  'Traefik, rate limit and header rule': await proxies.traefik(http, MIDDLEWARES),
  'Slipway, bytes passed unread': await proxies.slipway(http, undefined),
  'Slipway, gRPC, rate limit and header rule': await proxies.slipway(grpc, [rateLimit, headerRule]),
  'Traefik, gRPC, rate limit and header rule': await proxies.traefik(grpc, MIDDLEWARES),
};
for (const [name, { port }] of Object.entries(contenders).slice(1, 4)) {
  await load(port, 1, 0);
  if (!/^x-preview: yes/im.test(backend.lastRequest())) throw new Error(`${name} did not set the header.`);
}
const rates = await inTurns(contenders, throughput);
const names = Object.keys(contenders) as (keyof typeof contenders)[];
printTable(
  `Throughput on one core (${CONNECTIONS} calls at once, medians of ${ROUNDS} rounds)`,
  names.map((name) => ({
    Proxy: name,
    'Calls a second': Math.round(median(rates[name].map(({ wall }) => wall))),
    'Calls a CPU second': Math.round(median(rates[name].map(({ cpu }) => cpu))),
    'Peak memory (MB)': Math.round(peakMegabytes(contenders[name])),
  })),
);

const paths = {
  Direct: { ...http, pids: [] },
  'Five elements fused': contenders['Slipway, five elements fused'],
  'Five elements, a proxy each': await proxies.slipway(http, ...FIVE.map((element) => [element])),
  'Traefik, rate limit and header rule': contenders['Traefik, rate limit and header rule'],
};
const latencies = await inTurns(paths, async ({ port }) => median(await load(port, 1, SECONDS / 2)));
const added = (name: keyof typeof paths): number => median(latencies[name]) - median(latencies.Direct);
printTable(
  'Latency (one call at a time)',
  (Object.keys(paths) as (keyof typeof paths)[]).map((name) => ({
    Path: name,
    'Median (µs)': Math.round(median(latencies[name])),
    'Added (µs)': Math.round(added(name)),
  })),
);

const ratio = (one: number, other: number, by: 'wall' | 'cpu'): string =>
  median(rates[names[one]!].map((rate, round) => rate[by] / rates[names[other]!][round]![by])).toFixed(2);
const both = (one: number, other: number): string =>
  `${ratio(one, other, 'wall')} (by CPU time ${ratio(one, other, 'cpu')})`;
printTable('Targets', [
  { Figure: 'Throughput, five elements / none', Target: 'at least 0.90', Measured: both(1, 0) },
  {
    Figure: 'Added latency, fused / a proxy each',
    Target: 'at most 0.25',
    Measured: (added('Five elements fused') / added('Five elements, a proxy each')).toFixed(2),
  },
  { Figure: 'Throughput, Slipway / Traefik', Target: 'at least 2', Measured: both(2, 3) },
  { Figure: 'The same with gRPC', Target: 'at least 1', Measured: both(5, 6) },
  {
    Figure: 'Peak memory (MB)',
    Target: 'under 100',
    Measured: Math.round(
      Math.max(...names.filter((name) => name.startsWith('Slipway')).map((name) => peakMegabytes(contenders[name]))),
    ),
  },
]);

async function profile(target: Target): Promise<Map<string, number>> {
  using profiled = new Proxies(proxyCore, PROXY_FILES['proxy.cjs']!, { isProfiled: true });
  const running = await profiled.slipway(target, [rateLimit, headerRule]);
  await warmUp(running);
  await running.load(running.port, CONNECTIONS, PROFILE_SECONDS);
  return await sharesOf(running, profiled.profileFile, PROFILE_SECONDS);
}

const [httpShares, grpcShares] = [await profile(http), await profile(grpc)];
printTable(
  "Where Slipway's time goes, in percent",
  [...httpShares].map(([Layer, share]) => ({
    Layer,
    'HTTP/1.1': Math.round(100 * share),
    gRPC: Math.round(100 * grpcShares.get(Layer)!),
  })),
);
backend.server.close();
grpcBackend.server.close();
