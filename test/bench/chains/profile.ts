import { existsSync, readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { until } from '../../harness/cluster.ts';
import type { Running } from './proxies.ts';

/** The first that matches a function's name and file is its layer. */
const LAYERS = {
  'Garbage collection': /^\(garbage collector\)/,
  "Node's HTTP modules": / node:(_http_|internal\/http)/,
  "Node's streams, sockets, events and timers": / node:/,
  'Slipway and undici': /proxy\.cjs$| wasm:/,
  'Native code: system calls, and the parsers of Node': /./,
};

/** Ends a proxy that runs with `--cpu-prof`, and gives each layer's share of its last busy seconds. */
export async function sharesOf({ pids: [pid] }: Running, file: string, seconds: number): Promise<Map<string, number>> {
  process.kill(pid!, 'SIGTERM');
  await until('the proxy to write its profile', async () => !existsSync(`/proc/${pid}`));
  const { nodes, samples = [] } = JSON.parse(readFileSync(file, 'utf8')) as Profiler.Profile;
  const places = new Map(nodes.map(({ id, callFrame }) => [id, `${callFrame.functionName} ${callFrame.url}`]));
  // There is a sample for each millisecond.
  const layers = samples
    .map((id) => places.get(id)!)
    .filter((place) => !place.startsWith('(idle)'))
    .slice(-1000 * seconds)
    .map((place) => Object.entries(LAYERS).find(([, pattern]) => pattern.test(place))![0]);
  return new Map(
    Object.keys(LAYERS).map((layer) => [layer, layers.filter((one) => one === layer).length / layers.length]),
  );
}
