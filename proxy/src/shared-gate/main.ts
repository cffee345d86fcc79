// The shared gate's entry. Usage: node gate.cjs CONFIG_FILE
import { once, setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { GATE_PORT, type SharedGateConfig } from '../../../shared/src/model/shared-gate.ts';
import { serveHttp } from '../listen.ts';
import type { Handler } from '../relay.ts';
import { connectFromPod } from './api.ts';
import { Controller } from './controller.ts';
import { Directory } from './directory.ts';
import { Front, toChosenPod } from './front.ts';
import { Use } from './use.ts';

/** With no request for this long, the router has moved to the next gate. */
const QUIET_MS = 1_500;

async function run(config: SharedGateConfig): Promise<void> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  // The first process of a container gets no default handler.
  const terminated = once(process, 'SIGTERM');

  // Until it listens the pod is not ready, so no request meets a gate that doesn't know its preview yet.
  const directory = new Directory(connectFromPod(), config);
  await Promise.race([directory.loaded, terminated]);
  const controller = new Controller(directory, stopping.signal);
  const front = new Front(config, directory, controller);
  const traffic = new Use();
  for (const port of Object.values(GATE_PORT)) {
    const handle: Handler = (call, send) => traffic.during(front.handle(call, send, port === GATE_PORT.fallback));
    await serveHttp({ port }, handle, toChosenPod, stopping.signal);
  }

  // Clients are asked to leave their connections, and what is under way or held is finished first.
  await terminated;
  stopping.abort();
  do await sleep(QUIET_MS);
  while (controller.isBusy || traffic.lastAt > Date.now() - QUIET_MS);
}

run(JSON.parse(readFileSync(process.argv[2]!, 'utf8')) as SharedGateConfig).then(
  () => process.exit(0),
  (error: Error) => {
    console.error(`Slipway's gate cannot start: ${error.message}`);
    process.exit(1);
  },
);
