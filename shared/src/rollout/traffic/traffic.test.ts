import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import { describe, expect, test } from '@jest/globals';
import { planInputOf } from '../../../../test/harness/plan.ts';
import { planRevision } from '../../plan/plan.ts';
import { clientsIn } from './connections.ts';
import { CONNECT, provenPortOf } from './kube-proxy.ts';
import { Routes } from './routes.ts';
import { changeOf, isPublished } from './service-changes.ts';

const service = (selector = { app: 'api' }, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'api' },
  spec: { selector, ...more },
});
const pod = (uid, { app = 'api', isReady = true, isLeaving = false } = {}) => ({
  metadata: { uid, labels: { app }, deletionTimestamp: isLeaving ? '2026-01-01T00:00:00Z' : undefined },
  status: { conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }] },
});
const leaving = (uid) => pod(uid, { isLeaving: true });

describe("a Service's callers", () => {
  test.each([
    ['a first deploy or a wake', [], [pod('new')], true, { isSwitch: false, old: [] }],
    ['a pod that has healed', [pod('a', { isReady: false })], [pod('a')], true, { isSwitch: false, old: [] }],
    ['an update', [pod('old')], [leaving('old'), pod('new')], true, { isSwitch: true, old: ['old'] }],
    ['a wake right after a sleep', [leaving('old')], [pod('new')], true, { isSwitch: true, old: ['old'] }],
    ['fewer replicas', [pod('a'), pod('b')], [pod('a')], true, { isSwitch: true, old: ['b'] }],
    ['a Service that may have changed', [pod('a')], [pod('a')], false, { isSwitch: true, old: [] }],
    ['no change', [pod('a')], [pod('a')], true, undefined],
    ["the last update's pod, still stopping", [leaving('old'), pod('a')], [pod('a')], true, undefined],
    ['more replicas', [pod('a')], [pod('a'), pod('b')], true, undefined],
    ['no pod at all', [pod('old')], [], true, undefined],
  ])('after %s', (_, before, now, isUnchanged, expected) => {
    const unchanged = new Set(isUnchanged ? ['Service/api'] : []);
    const change = changeOf(service(), now, { pods: before, services: [], unchanged });
    expect(change && { isSwitch: change.isSwitch, old: change.oldPods.map(({ metadata }) => metadata.uid) }).toEqual(
      expected,
    );
  });

  test('leave the pods of its former selector', () => {
    const pods = [pod('direct'), pod('waypoint', { app: 'waypoint' })];
    const before = { pods: [pods[0]], services: [service()], unchanged: new Set() };
    expect(changeOf(service({ app: 'waypoint' }), pods, before)).toMatchObject({ isSwitch: true, oldPods: [pods[0]] });
  });

  test.each([
    [{ old: true }, false],
    [{ old: true, new: true }, false],
    [{ old: false, new: false }, false],
    [{ old: false, new: true }, true],
  ])('can follow an update when the ready endpoints are %j: %s', (listed, expected) => {
    const endpoints = Object.entries(listed).map(([uid, ready]) => ({ targetRef: { uid }, conditions: { ready } }));
    const slice = { metadata: { labels: { 'kubernetes.io/service-name': 'api' } }, endpoints };
    expect(isPublished({ service: service(), pods: [pod('new')], oldPods: [pod('old')] }, [slice])).toBe(expected);
  });
});

test.each([
  [{ tcpSocket: { port: 8080 } }, 80],
  [{ httpGet: { port: 'web' } }, 80],
  [{ exec: { command: ['true'] } }, undefined],
])('with the probe %j, the port that is sure to take a connection is %s', (readinessProbe, port) => {
  const ports = [{ port: 9090 }, { port: 53, protocol: 'UDP', targetPort: 8080 }, { port: 80, targetPort: 'web' }];
  const containers = [{ name: 'api', ports: [{ name: 'web', containerPort: 8080 }], readinessProbe }];
  expect(provenPortOf({ service: service(undefined, { ports }), pods: [{ spec: { containers } }] })?.port).toBe(port);
});

test('the script that tries Services ends only when the last has taken a connection', async () => {
  const listen = async (server, port = 0) => (await once(server.listen(port, '127.0.0.1'), 'listening'), server);
  await using early = await listen(createServer((socket) => socket.destroy()));
  await using late = await listen(createServer((socket) => socket.destroy()));
  const ports = [early, late].map((server) => server.address().port);
  await once(late.close(), 'close');

  const script = promisify(execFile)('sh', ['-c', CONNECT, 'check', ...ports.map((port) => `127.0.0.1/${port}`)]);
  await once(early, 'connection');
  const taken = once(await listen(late, ports[1]), 'connection');
  await Promise.all([script, taken]);
  expect(script.child.exitCode).toBe(0);
});

test("a pod's clients are those with an open connection to a port that it listens on", () => {
  const clients = clientsIn(`  sl  local_address rem_address   st tx_queue rx_queue
   0: 00000000:1F90 00000000:0000 0A 00000000:00000000
   1: 0500500A:1F90 0100500A:C350 01 00000000:00000000
   2: 0500500A:1F90 0200500A:C351 06 00000000:00000000
   3: 0500500A:D431 0300500A:1538 01 00000000:00000000
  sl  local_address                         remote_address                        st tx_queue rx_queue
   0: 00000000000000000000000000000000:2382 00000000000000000000000000000000:0000 0A 00000000:00000000
   1: 0000000000000000FFFF00000500500A:2382 0000000000000000FFFF00000400500A:C352 01 00000000:00000000
   2: 000000FD000000000000000005000000:2382 000000FD000000000000000009000000:C353 01 00000000:00000000
`);
  expect([1, 2, 3, 4].filter((last) => clients.check(`10.80.0.${last}`))).toEqual([1, 4]);
  expect(clients.check('fd00::9', 'ipv6')).toBe(true);
});

const engine = (more = {}) => ({ image: 'app:1', ports: { http: 8080 }, ...more });

async function planOf(config) {
  const input = await planInputOf({ 'slipway.yaml': JSON.stringify(config) });
  return { revision: planRevision(input).revision, exposure: input.settings.exposure };
}

test('a route that is gone is removed before "ready" only if its host lives on', async () => {
  const engines = { web: engine(), api: engine(), docs: engine() };
  const web = { port: 8080 };
  const before = await planOf({ engines, expose: { web, docs: web, api: { ...web, host: 'web', path: '/api' } } });
  const { revision, exposure } = await planOf({ engines, expose: { web } });
  const { superseded } = new Routes(revision, before.revision, new Set(), exposure);
  expect(superseded.map(({ spec }) => JSON.stringify(spec))).toEqual([expect.stringContaining('"/api"')]);
});

test('only pods that are replaced one beside another, behind a Service, sleep before their SIGTERM', async () => {
  const { revision } = await planOf({
    engines: {
      web: engine({ stopWithin: '5s' }),
      files: engine({ volumes: { data: { path: '/data' } } }),
      worker: { image: 'app:1' },
    },
  });
  const stopping = revision.objects
    .filter(({ object }) => object.kind === 'Deployment')
    .map(({ object: { metadata, spec } }) => {
      const { terminationGracePeriodSeconds, containers } = spec.template.spec;
      return [metadata.name, [containers[0].lifecycle?.preStop.sleep.seconds, terminationGracePeriodSeconds]];
    });
  expect(Object.fromEntries(stopping)).toEqual({ web: [3, 8], files: [undefined, 10], worker: [undefined, 1] });
});
