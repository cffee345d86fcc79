// The environments in the manual's pictures. All of them really run, on the local cluster.
import { type Cluster, type Environment, pin, RolloutError, sleep, up } from '@slipway/core';
import { images, registries } from '../../harness/cluster.ts';
import { get, repository } from '../../harness/slipway.ts';
import { shaOf } from '../backend/repository-host.ts';

const [SHOP, LEDGER] = ['acme/shop', 'acme/ledger'];

/** Logs each request, and passes it on if it has an UPSTREAM. */
const SERVER = `
const { env } = process;
if (env.SENDS_EMAILS && !env.MAILER_URL) throw new Error('MAILER_URL is not set');
require('node:http').createServer(async (request, response) => {
  const { status } = env.UPSTREAM && request.url !== '/' ? await fetch(env.UPSTREAM + request.url) : { status: 200 };
  console.log(request.method, request.url, status);
  response.writeHead(status).end();
}).listen(8080, () => console.log('Listening on port 8080'));
process.on('SIGTERM', () => process.exit());
`;

function server(env: Record<string, string>, needs: string[] = []): object {
  const files = { '/app/server.js': { from: 'server.js' } };
  return { image: images.node, command: 'node /app/server.js', files, env, ports: { http: 8080 }, needs };
}

const ledger = { engines: { web: server({}) }, expose: { web: { port: 8080 } } };
const vars = { currency: 'EUR', retries: '1', log_level: 'info' };
const settings = { CURRENCY: '${{ vars.currency }}', RETRIES: '${{ vars.retries }}', LOG: '${{ vars.log_level }}' };
const shop = {
  vars,
  engines: {
    web: { ...server({ UPSTREAM: 'http://api:8080', ...settings }), image: undefined, build: 'web' },
    api: server({}, ['migrate']),
    migrate: { kind: 'job', image: images.postgres, command: 'pg_isready -h db', needs: ['db'] },
    db: {
      kind: 'stateful',
      image: images.postgres,
      env: { POSTGRES_PASSWORD: '${{ generated.db }}' },
      ports: { sql: 5432 },
    },
  },
  expose: { web: { port: 8080 }, sql: { service: 'db', port: 5432, protocol: 'tcp' } },
  chains: [
    { client: 'web', server: 'api', any: [{ element: 'fault', with: { percent: 10 } }, { element: 'metrics' }] },
  ],
};
const small = { engines: { web: server({}, ['api']), api: server({}) }, expose: ledger.expose };
const broken = { ...small, engines: { ...small.engines, api: server({ SENDS_EMAILS: 'yes' }) } };

const launchable = { vars, engines: { web: server(settings) }, expose: ledger.expose };

export const repositories = {
  [SHOP]: { branches: { main: { 'slipway.yaml': JSON.stringify(launchable), 'server.js': SERVER } } },
  [LEDGER]: { owner: 'payments' as const, branches: { main: {} } },
};

export async function stage(cluster: Cluster): Promise<Record<'ready' | 'failed', string>> {
  async function open(
    repo: string,
    pr: number,
    owner: string,
    title: string,
    branch: string,
    config: object,
    ttl: string,
  ): Promise<Environment> {
    const dockerfile = `FROM ${images.node}\nRUN echo ${Date.now()} > /built-at\n`;
    const directory = repository({ 'slipway.yaml': config, 'server.js': SERVER, 'web/Dockerfile': dockerfile });
    const building = config === shop && { registry: registries.open, vars: { retries: '3' } };
    const commit = { sha: shaOf({ title }), branch, title, url: `https://github.test/${repo}/pull/${pr}` };
    return up(cluster, {
      identity: { repo, pr },
      directory,
      owner,
      commit,
      ttl,
      keepOnFailure: true,
      ...building,
    }).then(
      (result) => (result as { environment: Environment }).environment,
      (error: unknown) => {
        if (error instanceof RolloutError && config === broken) return error.aftermath.environment!;
        throw error;
      },
    );
  }

  const [asleep, pinned] = await Promise.all([
    open(SHOP, 121, 'guest', 'Add a dark theme', 'dark-theme', small, '1d'),
    open(LEDGER, 38, 'outsider', 'Export statements as CSV', 'csv-export', ledger, '3d'),
    open(LEDGER, 41, 'outsider', 'Round totals to cents', 'round-totals', ledger, '45m'),
  ]);
  await Promise.all([sleep(cluster, asleep.name, {}), pin(cluster, pinned.name, true)]);
  const failed = await open(SHOP, 127, 'teammate', 'Send an email for each order', 'order-emails', broken, '3d');
  const ready = await open(SHOP, 128, 'guest', 'Retry the basket when the API fails', 'basket-retries', shop, '3d');
  for (let call = 0; call < 120; call++) await get(`${ready.endpoints.web!.url}/basket/${call}`);
  return { ready: ready.name, failed: failed.name };
}
