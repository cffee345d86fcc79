// Stands in for an API server that holds many environments: it serves their Namespaces and states, the settings and no pod.
// Real ones would take the cluster minutes to delete.
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Target, targetOf } from '../../shared/src/kube/names.ts';
import { connect } from '../../shared/src/kube/cluster.ts';
import { settingsSchema } from '../../shared/src/config/settings.ts';
import type { TimelineEntry } from '../../shared/src/model/environment.ts';
import { stateObject } from '../../shared/src/state/stored.ts';
import { settingsObject } from '../../shared/src/state/settings.ts';
import { blankRecord, type EnvironmentRecord, namespaceObject } from '../../shared/src/state/record.ts';

export interface Fleet {
  kubeconfigFile: string;
  /** The requests so far, other than renewals of the watch. */
  requests(): number;
  /** Watchers are told to list again. */
  resize(count: number): void;
  close(): Promise<void>;
}

/** The environments are spread over these. */
export const FLEET_REPOSITORIES: string[] = Array.from({ length: 25 }, (_, at) => `acme/service-${at}`);

const OUTCOMES = ['succeeded', 'succeeded', 'succeeded', 'succeeded', 'succeeded', 'failed', 'running'] as const;
const settings = settingsSchema.parse({ salt: 's'.repeat(32), exposure: { domain: 'preview.localhost' } });
const HOUR = 3_600_000;
const installation = connect({ systemNamespace: 'slipway-system' });

function targetNumber(number: number): Target {
  return targetOf(installation, { repo: FLEET_REPOSITORIES[number % FLEET_REPOSITORIES.length]!, pr: number });
}

/** Its last rollout built twelve images, and started twelve engines. */
function stateNumber(number: number): object {
  const at = (second: number): string => new Date(Date.now() - HOUR + second * 1000).toISOString();
  const timeline = Array.from({ length: 12 }, (_, index): TimelineEntry[] => [
    { at: at(0), build: `service-${index}`, state: 'building', message: 'building' },
    { at: at(1 + index), build: `service-${index}`, state: 'built', message: 'built' },
    { at: at(13), engine: `service-${index}`, state: 'starting', message: 'starting' },
    { at: at(14 + index), engine: `service-${index}`, state: 'ready', message: 'ready' },
  ]).flat();
  return stateObject({ kept: {}, masks: [], timeline }, targetNumber(number), settings);
}

function namespaceNumber(number: number): object {
  const target = targetNumber(number);
  const host = `web-${target.name}.preview.localhost`;
  const record: EnvironmentRecord = {
    ...blankRecord(target.identity, new Date(Date.now() - ((number * 37) % 48) * HOUR - number).toISOString()),
    lifecycle: {
      lastDeploy: { outcome: OUTCOMES[number % OUTCOMES.length]! },
      isAsleep: number % OUTCOMES.length === 3,
      isResuming: false,
    },
    commit: { sha: target.id.padEnd(40, '0'), branch: `change-${number}`, title: `Change number ${number}` },
    owner: `developer-${number % 100}`,
    via: 'action',
    expiresAt: new Date(Date.now() + (1 + (number % 72)) * HOUR).toISOString(),
    endpoints: { web: { protocol: 'http', url: `http://${host}`, host, port: 80, service: 'web', access: 'unlisted' } },
    engines: ['web', 'api', 'db'].map((name) => ({
      name,
      kind: 'service',
      image: `registry.test/acme/${name}:${target.id}`,
      needs: [],
      services: [name],
    })),
    requests: { cpu: 0.15 * (1 + (number % 4)), memory: 2 ** 27 * (1 + (number % 5)) },
  };
  return namespaceObject(installation, target, record, settings);
}

export async function startFleet(count: number): Promise<Fleet> {
  let requests = 0;
  let version = 1;
  const watchers = new Set<ServerResponse>();
  const expire = (response: ServerResponse): void =>
    void response.end(`${JSON.stringify({ type: 'ERROR', object: { code: 410 } })}\n`);
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://localhost');
    if (searchParams.has('watch')) {
      if (pathname.endsWith('/pods')) return response.flushHeaders();
      if (searchParams.get('resourceVersion') !== String(version)) return expire(response);
      watchers.add(response.once('close', () => watchers.delete(response)));
      return response.flushHeaders();
    }
    requests++;
    if (pathname.endsWith('/pods')) return void response.end('{"items":[],"metadata":{"resourceVersion":"1"}}');
    const [, number, rest] = /^\/api\/v1\/namespaces\/[^/]+-pr-(\d+)-\w+(\/secrets\/.+)?$/.exec(pathname) ?? [];
    if (number) return void response.end(JSON.stringify((rest ? stateNumber : namespaceNumber)(Number(number))));
    if (pathname.includes('/secrets/'))
      return void response.end(JSON.stringify(settingsObject(settings, installation.systemNamespace)));
    if (pathname !== '/api/v1/namespaces') return void response.writeHead(404).end();
    const items = Array.from({ length: count }, (_, at) => namespaceNumber(at + 1));
    response.end(JSON.stringify({ items, metadata: { resourceVersion: String(version) } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const folder = await mkdtemp(join(tmpdir(), 'slipway-fleet-'));
  const kubeconfigFile = join(folder, 'kubeconfig');
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const kubeconfig = {
    clusters: [{ name: 'fleet', cluster: { server: address, 'insecure-skip-tls-verify': true } }],
    users: [{ name: 'fleet', user: {} }],
    contexts: [{ name: 'fleet', context: { cluster: 'fleet', user: 'fleet' } }],
    'current-context': 'fleet',
  };
  await writeFile(kubeconfigFile, JSON.stringify(kubeconfig));
  return {
    kubeconfigFile,
    requests: () => requests,
    resize(next) {
      count = next;
      version++;
      watchers.forEach(expire);
    },
    async close() {
      server.close().closeAllConnections();
      await rm(folder, { recursive: true });
    },
  };
}
