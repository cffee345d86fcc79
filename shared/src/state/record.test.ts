import { describe, expect, test } from '@jest/globals';
import { targetOf } from '../kube/names.ts';
import { blankRecord, environmentOf, isExpired, namespaceObject, plainRecordOf, recordOf } from './record.ts';

const cluster = { systemNamespace: 'slipway-system' };
const settings = { salt: 'a'.repeat(32), exposure: {}, cluster: {} };
const target = targetOf(cluster, { repo: 'acme/shop', pr: 12 });
const diagnosis = { cause: 'crash', engine: 'web', summary: 'private', events: [], logs: ['private'] };
const record = {
  ...blankRecord(target.identity, '2030-01-01T00:00:00.000Z'),
  lifecycle: { lastDeploy: { outcome: 'rolled-back', diagnosis }, isAsleep: false, isResuming: false },
  commit: { sha: 'private', title: 'private', branch: 'private' },
  owner: 'private',
  expiresAt: '2030-01-04T00:00:00.000Z',
  endpoints: { web: { url: 'https://private.example' } },
  engines: [{ name: 'private', image: 'private' }],
  types: [{ apiVersion: 'v1', kind: 'Service' }],
};
const namespace = namespaceObject(cluster, target, record, settings);

describe('a record', () => {
  test('comes back whole with the salt, and gives away nothing private without it', () => {
    expect(recordOf(namespace, settings)).toEqual(record);
    const { sealed } = JSON.parse(namespace.metadata.annotations['slipway.dev/record']);
    expect(JSON.stringify(namespace) + atob(sealed)).not.toContain('private');
  });

  test.each([
    ['no salt', namespace, undefined],
    ["another installation's salt", namespace, { salt: 'b'.repeat(32) }],
    ['the name of another environment', { metadata: { ...namespace.metadata, name: 'preview-other' } }, settings],
  ])('with %s is listed as failed, and can still expire and be removed', (_, stored, key) => {
    expect(environmentOf(stored, key)).toMatchObject({ status: 'failed', identity: target.identity, endpoints: {} });
    expect(plainRecordOf(stored)).toMatchObject({ expiresAt: record.expiresAt, pinned: false, types: record.types });
  });

  test('that is pinned keeps its expiry, and does not expire', () => {
    const stored = namespaceObject(cluster, target, { ...record, pinned: true, expiresAt: '2000-01-01' }, settings);
    expect([environmentOf(stored, settings).expiresAt, stored.metadata.labels['slipway.dev/expires']]).toEqual([
      null,
      'never',
    ]);
    expect(isExpired(plainRecordOf(stored))).toBe(false);
  });
});

test.each([
  [{ status: 'ready', revision: 'r' }, 'ready', 'succeeded'],
  [{ status: 'deploying' }, 'deploying', 'running'],
  [{ status: 'failed', diagnosis }, 'failed', 'failed'],
  [{ status: 'rolled-back', revision: 'r', diagnosis }, 'rolled-back', 'rolled-back'],
  [{ status: 'sleeping', revision: 'r' }, 'sleeping', 'succeeded'],
  [{ status: 'sleeping', revision: 'r', diagnosis }, 'sleeping', 'rolled-back'],
  [{ status: 'sleeping', diagnosis }, 'sleeping', 'failed'],
])('format 1 with %j opens whole', (stored, status, lastDeploy) => {
  const { lifecycle: _lifecycle, workloads: _workloads, types, ...shown } = record;
  const commit = { sha: 'abc', url: 'https://enterprise.example/acme/shop/pull/12' };
  const annotations = { 'slipway.dev/record': JSON.stringify({ ...shown, commit, types, ...stored }) };
  const old = { metadata: { name: target.namespace, labels: { 'slipway.dev/format': '1' }, annotations } };
  const expected = {
    ...shown,
    commit,
    status,
    lastDeploy,
    diagnosis: stored.diagnosis,
    githubHost: 'enterprise.example',
  };
  expect(environmentOf(old, settings)).toMatchObject(expected);
  expect(environmentOf(namespaceObject(cluster, target, recordOf(old, settings), settings), settings)).toMatchObject(
    expected,
  );
});
