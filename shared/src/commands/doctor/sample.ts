import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { withCleanupDeadline } from '../../kube/deadline.ts';
import { parseDuration } from '../../model/duration.ts';
import { down } from '../down.ts';
import type { Operation, UpRequest } from '../requests.ts';

/** What `doctor` knows when it comes to try a preview. */
export interface Trial extends Operation {
  settings: Settings;
  hasStorage: boolean;
}

export const INNER_PORT = 8081;

const LIFETIME = '1h';

const SERVER = `
const { createServer } = require('node:http');
for (const port of [8080, ${INNER_PORT}]) createServer((_, response) => response.end('ok')).listen(port);
process.on('SIGTERM', () => process.exit());`;

/** A config with one server. It runs on the gate's image, which every installation must be able to pull. */
export function sampleConfig({ settings, hasStorage }: Trial, access: 'unlisted' | 'token'): object {
  const web = {
    image: settings.images.node,
    command: ['node', '-e', SERVER],
    ports: { http: 8080, inner: INNER_PORT },
    ...(hasStorage && { volumes: { data: { path: '/data', type: 'persistent' } } }),
  };
  // Where configs bring their own certificates, doctor has none to give.
  const expose = settings.exposure.tls.mode === 'supplied' ? {} : { web: { port: 'http', access } };
  return { engines: { web }, expose };
}

/**
 * Gives `use` the request for an environment of this config, and takes that environment down afterwards. It is a
 * real one, so the sweep finds it if this run is killed.
 */
export async function withSample<T>(
  cluster: Cluster,
  { settings, signal, timeout }: Trial,
  config: object,
  use: (request: UpRequest) => Promise<T>,
): Promise<T> {
  const identity = { repo: 'slipway/doctor', name: randomBytes(4).toString('hex') };
  const { maxTtl } = settings.limits;
  const ttl = parseDuration(maxTtl, '--max-ttl') < parseDuration(LIFETIME, 'ttl') ? maxTtl : LIFETIME;
  const directory = await mkdtemp(join(tmpdir(), 'slipway-doctor-'));
  try {
    await writeFile(join(directory, 'slipway.yaml'), JSON.stringify(config));
    return await use({ identity, directory, ttl, signal, timeout });
  } finally {
    await rm(directory, { recursive: true });
    await withCleanupDeadline(cluster, '5m', (calm) => down(calm, identity, { wait: true }));
  }
}
