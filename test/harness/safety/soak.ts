import {
  type Cluster,
  down,
  find,
  gc,
  type Identity,
  NotFoundError,
  pin,
  sleep,
  targetOf,
  up,
  wake,
} from '@slipway/core';
import { get, repository } from '../slipway.ts';
import { server } from './app.ts';
import { namespaceOf, objectsOf, portsOf } from './holdings.ts';
import { type Installation, POOL } from './installation.ts';
import type { Done, Operation, State } from './model.ts';
import { expectWithNote } from '../../jest/extensions.ts';

/** As many environments as the pool has ports hold one in their odd versions. */
const hasPort = (pr: number, version: number) => pr <= POOL.to - POOL.from + 1 && version % 2 === 1;
/** A pod for each would measure the machine. */
const hasPod = (pr: number) => pr % 5 === 0;

function checkout(pr: number, version: number) {
  const web = { ...server(`v${version}`), ports: { http: 8080, dns: '5353/udp' }, replicas: Number(hasPod(pr)) };
  const expose = {
    ...(hasPod(pr) && { web: { service: 'web', port: 8080 } }),
    ...(hasPort(pr, version) && { raw: { service: 'web', port: 5353, protocol: 'udp' } }),
  };
  return repository({
    'slipway.yaml': { engines: { web, [`only-v${version}`]: { ...server('idle'), replicas: 0 } }, expose },
  });
}

/** Anything that throws gave way, and the caller sees to it that there was something to give way to. */
export async function perform(
  cluster: Cluster,
  identity: Required<Pick<Identity, 'repo' | 'pr'>>,
  { verb, version }: Operation,
): Promise<{ outcome: Done['outcome']; error?: unknown }> {
  try {
    if (verb === 'up') {
      const { outcome } = await up(cluster, { identity, directory: checkout(identity.pr, version) });
      return { outcome: outcome === 'deployed' ? 'done' : 'gave-way' };
    }
    if (verb === 'close') {
      const { swept } = await gc(cluster, {
        repo: identity.repo,
        pullRequestState: async (_, pr) => (pr === identity.pr ? 'closed' : 'open'),
      });
      return { outcome: swept.some(({ action }) => action === 'removed') ? 'done' : 'gave-way' };
    }
    await (verb === 'pin' || verb === 'unpin'
      ? pin(cluster, identity, verb === 'pin', { timeout: '5m' })
      : { down, sleep, wake }[verb](cluster, identity));
    return { outcome: 'done' };
  } catch (error) {
    const isAbsent = error instanceof NotFoundError || /is being removed/.test(String(error));
    return { outcome: isAbsent ? 'absent' : 'gave-way', error };
  }
}

/** The state that the cluster's objects show, having checked that they and the record all agree on it. */
export async function observe(own: Installation, identity: Required<Pick<Identity, 'repo' | 'pr'>>): Promise<State> {
  const { namespace, id } = targetOf(own.confined, identity);
  const [home, ports] = await Promise.all([namespaceOf(own, namespace), portsOf(own, id)]);
  if (!home || home.metadata.deletionTimestamp) {
    expectWithNote(ports, `the ports of ${namespace}`).toEqual([]);
    return null;
  }
  const [objects, web, environment] = await Promise.all([
    objectsOf(own, namespace),
    own.admin.client.get<{ spec: { replicas: number } }>({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      namespace,
      name: 'web',
    }),
    find(own.confined, identity),
  ]);
  const version = Number(/"value":"v(\d)"/.exec(JSON.stringify(web))?.[1]);
  const isAsleep = environment!.status === 'sleeping';
  const isServing = hasPod(identity.pr) && !isAsleep;
  expectWithNote(
    {
      status: environment!.status,
      extras: objects.filter((name) => name.includes('/only-')),
      routes: objects.filter((name) => name.startsWith('IngressRouteUDP')).length,
      ports,
      replicas: web?.spec.replicas,
      answer: isServing && (await get(environment!.endpoints.web!.url)).body.trim(),
    },
    namespace,
  ).toEqual({
    status: isAsleep ? 'sleeping' : 'ready',
    extras: ['Deployment', 'Service', 'ServiceAccount'].map((kind) => `${kind}/only-v${version}`),
    routes: Number(hasPort(identity.pr, version)),
    ports: hasPort(identity.pr, version) ? ['UDP'] : [],
    replicas: Number(isServing),
    answer: isServing && `v${version}`,
  });
  return { version, isAsleep, isPinned: home.metadata.labels?.['slipway.dev/expires'] === 'never' };
}
