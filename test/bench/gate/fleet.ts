import { once } from 'node:events';
import { Agent, get as httpGet } from 'node:http';
import { up } from '@slipway/core';
import pMap from 'p-map';
import { targetOf } from '../../../shared/src/kube/names.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import { type Namespace, namespaceObject, recordOf } from '../../../shared/src/state/record.ts';
import { readSettings } from '../../../shared/src/state/settings.ts';
import { type GateSite, webEngine } from '../../fixtures/gate/site.ts';
import { addresses, kubectl } from '../../harness/cluster.ts';
import { server } from '../../harness/safety/app.ts';
import { get, repository } from '../../harness/slipway.ts';
import { poll } from '../rig/site.ts';
import { median, printTable } from '../rig/table.ts';

const TOKEN = 'a-token-for-the-gate';
const CALLS = 2_000;

/** `model` is the namespace of a preview whose record the copies get. */
export async function measureFleet(site: GateSite, model: string, { deployed, total }): Promise<void> {
  await measureSleepers(site, deployed);
  const hosts = await seedCopies(site, model, total - deployed);

  await kubectl('rollout', 'restart', 'deployment/slipway-gate', '-n', site.systemNamespace);
  await poll('the next gate', () => isOnlyNewGate(site), 250);
  const rows = [{ When: 'Started afresh', ...(await memoryOf(site)) }];
  await pMap(
    hosts,
    async (host) => {
      const { status, body } = await get(`http://${host}`);
      if (!body.startsWith('This preview is not ready')) throw new Error(`${host} gave ${status} ${body}`);
    },
    { concurrency: 8 },
  );
  rows.push({ When: `After a request to each of ${hosts.length}`, ...(await memoryOf(site)) });
  await measureLatency(site, total);
  rows.push({ When: 'After the calls above', ...(await memoryOf(site)) });
  printTable(`The gate's resident memory with ${total} previews`, rows);
}

async function isOnlyNewGate(site: GateSite): Promise<boolean> {
  const pods = await site.pods({ namespace: site.systemNamespace });
  return pods.length === 1 && 'kubectl.kubernetes.io/restartedAt' in pods[0]!.metadata.annotations!;
}

/** Real deploys, which the gate then puts to sleep. */
async function measureSleepers(site: GateSite, count: number): Promise<void> {
  const { client } = site.admin;
  const directory = repository({ 'slipway.yaml': { sleepAfter: '1s', engines: { web: server('hi') }, expose: {} } });
  const identities = Array.from({ length: count }, (_, index) => ({ repo: site.repo, name: `idle${index}` }));
  await pMap(identities, (identity) => up(site.admin, { identity, directory }), { concurrency: 12 });
  const namespaces = new Set<unknown>(identities.map((identity) => targetOf(site.admin, identity).namespace));
  const theirs = async (type) =>
    (await client.list(type)).items.filter((one) => namespaces.has(one.metadata.namespace));
  const used = async () => (await theirs(TYPES.quota)).map(({ status }) => (status as { used }).used);
  await poll('them to sleep', async () => (await used()).every(({ pods }) => pods === '0'), 500);
  // A quota stops counting a pod a moment before that is deleted.
  await poll('their pods to go', async () => !(await theirs(TYPES.pod)).length, 500);
  const total = async (resource: string) => [...new Set((await used()).map((one) => one[resource]))].join(', ');
  printTable('Previews that the gate has put to sleep, by their ResourceQuotas', [
    {
      Previews: (await used()).length,
      Pods: (await theirs(TYPES.pod)).length,
      'CPU requested': await total('requests.cpu'),
      'Memory requested': await total('requests.memory'),
    },
  ]);
}

/** Each is a Namespace with the model's record and the gate's rights, and a host of its own. None has pods. */
async function seedCopies(site: GateSite, model: string, count: number): Promise<string[]> {
  const { client } = site.admin;
  const settings = await readSettings(site.admin);
  const record = recordOf((await client.get<Namespace>({ ...TYPES.namespace, name: model }))!, settings);
  const { roleRef, subjects } = (await client.get({ ...TYPES.roleBinding, name: 'slipway-gate', namespace: model }))!;
  const awake = JSON.stringify({ ...record, gateNotes: { state: 'awake' } });
  const seed = async (_, index: number): Promise<string> => {
    const target = targetOf(site.admin, { repo: site.repo, name: `copy${index}` });
    const host = `copy${index}.${site.domain}`;
    const copy = { ...JSON.parse(awake.replaceAll(record.endpoints.web!.host, host)), identity: target.identity };
    copy.gate.usesFallback = true;
    await client.apply(namespaceObject(site.admin, target, copy, settings));
    const metadata = { name: 'slipway-gate', namespace: target.namespace };
    await client.apply({ ...TYPES.roleBinding, metadata, roleRef, subjects });
    return host;
  };
  return pMap(Array.from({ length: count }), seed, { concurrency: 10 });
}

async function memoryOf(site: GateSite): Promise<Record<string, number>> {
  const read = "process.stdout.write(require('fs').readFileSync('/proc/1/status'))";
  const status = await kubectl('exec', '-n', site.systemNamespace, 'deploy/slipway-gate', '--', 'node', '-e', read);
  const megabytes = (field: string) =>
    Math.round((Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) * 1024) / 1e6);
  return { MB: megabytes('VmRSS'), 'Peak MB': megabytes('VmHWM') };
}

/** One pod, by a route of its own and by two through the gate, called in turn on one connection. */
async function measureLatency(site: GateSite, previews: number): Promise<void> {
  const on = { service: 'web', port: 'http' };
  const config = {
    engines: { web: webEngine() },
    expose: { open: on, closed: { ...on, token: '${{ secrets.TOKEN }}' } },
  };
  const { namespace, endpoints } = await site.up(3, config, ['--secret', 'TOKEN'], { TOKEN });
  const direct = `direct.${site.domain}`;
  const priority = 'traefik.ingress.kubernetes.io/router.priority=1001';
  await kubectl(
    'create',
    'ingress',
    'direct',
    '-n',
    namespace,
    `--rule=${direct}/*=web:8080`,
    `--annotation=${priority}`,
  );
  await poll('the direct route', async () => (await get(`http://${direct}`)).status === 200, 100);

  const ways = [
    { Way: 'Straight from the router', headers: { host: direct }, times: [] as number[] },
    { Way: 'Through the gate', headers: { host: endpoints.open!.host }, times: [] },
    {
      Way: 'Through the gate, with a token',
      headers: { host: endpoints.closed!.host, 'x-slipway-token': TOKEN },
      times: [],
    },
  ];
  const agent = new Agent({ keepAlive: true });
  // The first half warms the programs up.
  for (let call = -CALLS; call < CALLS; call++) {
    for (const { headers, times } of ways) {
      const start = performance.now();
      const [reply] = await once(httpGet({ host: addresses.node, headers, agent }), 'response');
      await once(reply.resume(), 'end');
      if (reply.statusCode !== 200) throw new Error(`${headers.host} gave ${reply.statusCode}.`);
      if (call >= 0) times.push(performance.now() - start);
    }
  }
  agent.destroy();
  printTable(
    `A request with ${previews} previews (${CALLS} calls each)`,
    ways.map(({ Way, times }) => ({
      Way,
      'Median ms': median(times).toFixed(2),
      'Added ms': (median(times) - median(ways[0]!.times)).toFixed(2),
    })),
  );
}
