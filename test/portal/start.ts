import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Launch, LaunchRequest } from '@slipway/core/browser';
import getPort from 'get-port';
import { entitiesOf, type Group, type User } from './backend/organisation.ts';
import { type Backend, spawnBackend } from './backend/process.ts';
import { type HostedRepository, type Refuser, startRepositoryHost } from './backend/repository-host.ts';

export interface PortalOptions {
  /** Also serve the built frontend. */
  app?: boolean;
  /** Listed as `local`. */
  cluster: { kubeconfigFile: string; systemNamespace?: string };
  /** By `OWNER/NAME`. Each is the component NAME, of the group storefront unless it says otherwise. */
  repositories?: Record<string, HostedRepository & { owner?: Group }>;
  /** The GitHub that holds the pull requests: the host in their addresses, its API on loopback, and a token or Apps for it. */
  github?: { host: string; apiUrl: string; token?: string; apps?: object[]; refuse?: Refuser };
  /** Backstage's `backend.database`. Default: SQLite. */
  database?: object;
  /** More for the catalog. Each needs an owner. */
  entities?: object[];
  /** The last layer of app-config. */
  config?: object;
  port?: number;
}

export interface Replica {
  url: string;
  signInUrl(user: User): string;
  token(user: User): Promise<string>;
  /** A request below /api/slipway. */
  api(user: User, method: string, path: string, body?: unknown): Promise<Response>;
  /** Starts a launch, and returns it once it has ended. */
  launch(user: User, request: LaunchRequest): Promise<Launch>;
  /** All that the portal's backends have printed. */
  log(): string;
  end(signal: NodeJS.Signals): Promise<void>;
}

export interface Portal extends Replica {
  /** Where the backends unpack repositories. */
  workingDirectory: string;
  /** Starts another backend on the same database, at an address of its own. */
  addReplica(): Promise<Replica>;
  /** Ends the backend and starts another in its place. */
  restart(signal: NodeJS.Signals): Promise<void>;
  /** Environments stay. */
  stop(): Promise<void>;
}

const TEMPLATE = join(import.meta.dirname, '../../examples/backstage-template/template.yaml');

/** Starts a real Backstage on loopback, and returns when its catalog is complete. */
export async function startPortal(options: PortalOptions): Promise<Portal> {
  const { app = false, repositories = {}, github } = options;
  const port = options.port ?? (await getPort({ host: '127.0.0.1' }));
  const url = `http://localhost:${port}`;
  const folder = await mkdtemp(join(tmpdir(), 'slipway-portal-'));
  const host = await startRepositoryHost(repositories, github);
  const entities = [...entitiesOf(repositories), ...(options.entities ?? [])];
  const write = (name: string, ...documents: object[]): Promise<string> =>
    writeFile(join(folder, name), documents.map((one) => JSON.stringify(one)).join('\n---\n')).then(() =>
      join(folder, name),
    );
  const locations = [await write('catalog.yaml', ...entities), TEMPLATE].map((target) => ({ type: 'file', target }));
  const configs = [
    join(import.meta.dirname, 'backend/app-config.yaml'),
    ...(app ? [join(import.meta.dirname, 'app/app-config.yaml')] : []),
    await write('local.yaml', {
      app: { baseUrl: url },
      backend: {
        baseUrl: url,
        workingDirectory: folder,
        database: options.database ?? { client: 'better-sqlite3', connection: { directory: folder } },
      },
      catalog: { locations },
      integrations: {
        github: [
          { host: github?.host ?? 'github.test', apiBaseUrl: host.url, token: github?.token, apps: github?.apps },
        ],
      },
      slipway: { clusters: [{ name: 'local', ...options.cluster }] },
    }),
    await write('last.yaml', options.config ?? {}),
  ];

  const backends: Backend[] = [];
  let log = '';
  const boot = async (own: number): Promise<Backend> => {
    const listening = await write(`listen-${own}.yaml`, { backend: { listen: { host: '127.0.0.1', port: own } } });
    const backend = spawnBackend([...configs, listening], app, (text) => (log += text));
    backends.push(backend);
    await backend.until(
      'listen',
      async () => (await fetch(`http://localhost:${own}/.backstage/health/v1/readiness`)).ok,
    );
    return backend;
  };
  const stop = async (): Promise<void> => {
    await Promise.all(backends.map((backend) => backend.end('SIGTERM')));
    host.close();
    await rm(folder, { recursive: true, force: true });
  };
  let first: Backend;
  try {
    first = await boot(port);
    await first.until('fill its catalog', () => isCatalogComplete(url, entities.length + 1));
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    ...clientOf(url),
    workingDirectory: folder,
    log: () => log,
    end: (signal) => first.end(signal),
    async addReplica() {
      const own = await getPort({ host: '127.0.0.1' });
      return { ...clientOf(`http://localhost:${own}`), log: () => log, end: (await boot(own)).end };
    },
    async restart(signal) {
      await first.end(signal);
      first = await boot(port);
    },
    stop,
  };
}

async function signIn(address: string): Promise<string> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`Signing in failed: ${await response.text()}`);
  return ((await response.json()) as { backstageIdentity: { token: string } }).backstageIdentity.token;
}

/** An entity appears before its relations do, and ownership needs those. */
async function isCatalogComplete(url: string, count: number): Promise<boolean> {
  const headers = { authorization: `Bearer ${await signIn(`${url}/api/auth/guest/refresh`)}` };
  const response = await fetch(`${url}/api/catalog/entities`, { headers });
  const entities = (await response.json()) as { relations?: unknown[] }[];
  return entities.filter(({ relations }) => relations?.length).length >= count;
}

function clientOf(url: string): Pick<Portal, 'url' | 'signInUrl' | 'token' | 'api' | 'launch'> {
  const tokens = new Map<User, Promise<string>>();
  const signInUrl = (user: User): string => `${url}/api/auth/named/refresh?user=${user}`;
  const token = (user: User): Promise<string> =>
    tokens.get(user) ?? tokens.set(user, signIn(signInUrl(user))).get(user)!;
  const api: Portal['api'] = async (user, method, path, body) =>
    fetch(`${url}/api/slipway${path}`, {
      method,
      headers: { authorization: `Bearer ${await token(user)}`, 'content-type': 'application/json' },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  const read = async (response: Response): Promise<Launch> => {
    if (!response.ok) throw new Error(`The launch was refused with ${response.status}: ${await response.text()}`);
    return (await response.json()) as Launch;
  };
  const launch: Portal['launch'] = async (user, request) => {
    let current = await read(await api(user, 'POST', '/launches', request));
    while (current.state === 'running') {
      await sleep(250);
      current = await read(await api(user, 'GET', `/launches/${current.id}`));
    }
    return current;
  };
  return { url, signInUrl, token, api, launch };
}
