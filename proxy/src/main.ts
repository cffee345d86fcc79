// The proxy's entry. Usage: node proxy.cjs CONFIG_FILE
import { readFileSync } from 'node:fs';
import type { ProxyConfig } from '../../shared/src/model/proxy.ts';
import type { Runtime } from './library.ts';
import { startProxy } from './server.ts';

const runtime: Runtime = {
  now: () => performance.now() / 1000,
  random: Math.random,
  log: (line) => process.stdout.write(`${line}\n`),
};

// The first process of a container gets no default handler.
process.on('SIGTERM', () => process.exit(0));

const config = JSON.parse(readFileSync(process.argv[2]!, 'utf8')) as ProxyConfig;
startProxy(config, runtime, process.env.POD_IP ?? '127.0.0.1').catch((error: Error) => {
  console.error(`Slipway's proxy cannot start: ${error.message}`);
  process.exit(1);
});
