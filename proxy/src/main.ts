// The proxy's entry. Usage: node proxy.cjs CONFIG_FILE
import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ProxyConfig } from '../../shared/src/model/proxy.ts';
import type { Runtime } from './library.ts';
import { startProxy } from './server.ts';

const runtime: Runtime = {
  now: () => performance.now() / 1000,
  random: Math.random,
  log: (line) => process.stdout.write(`${line}\n`),
};

/** Less than the shortest grace period, and enough for a busy client to finish its call and move to the next pod. */
const LAST_CALLS_MS = 800;

const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
// The first process of a container gets no default handler.
process.on('SIGTERM', () => {
  stopping.abort();
  setTimeout(() => process.exit(0), LAST_CALLS_MS);
});

const config = JSON.parse(readFileSync(process.argv[2]!, 'utf8')) as ProxyConfig;
startProxy(config, runtime, process.env.POD_IP ?? '127.0.0.1', stopping.signal).catch((error: Error) => {
  console.error(`Slipway's proxy cannot start: ${error.message}`);
  process.exit(1);
});
