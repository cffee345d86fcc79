import { readFile } from 'node:fs/promises';
import { ConfigReader } from '@backstage/config';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { unpackRelease } from '../../test/fixtures/release/release.ts';
import { readSettings } from './settings.ts';

const read = (slipway) => readSettings(new ConfigReader({ slipway }));

test('with no config, owners alone read logs, change and delete, and launches get no secret', () => {
  expect(read(undefined)).toMatchObject({
    clusters: [{ name: 'default' }],
    access: { admins: [], ownersOnly: ['logs', 'manage', 'delete'] },
    launch: { maxPerUser: 5, allowedRemotes: [], repositories: [] },
    sweep: { enabled: true },
  });
});

test('a heading with nothing below it means the defaults', () => {
  expect(read({ access: { ownersOnly: null }, launch: null, sweep: null, clusters: null })).toEqual(read({}));
});

test('numbers and switches may come from environment variables', () => {
  const { launch, sweep } = read({ launch: { maxPerUser: '2' }, sweep: { enabled: 'false' } });
  expect([launch.maxPerUser, sweep.enabled]).toEqual([2, false]);
});

test.each([
  [{ access: { ownerOnly: [] } }, /ownerOnly/],
  [{ access: { admins: ['platform'] } }, /full reference/],
  [{ clusters: [{ name: 'a' }, { name: 'a' }] }, /names a cluster twice/],
  [{ clusters: [{ name: 'a/b' }] }, /letters, digits/],
  [{ launch: { repositories: [{ repo: 'shop' }] } }, /OWNER\/NAME/],
  [{ launch: { repositories: [{ repo: 'a/b' }, { repo: 'A/B' }] } }, /names a repository twice/],
  [{ launch: { repositories: [{ repo: 'a/b', secrets: { PIN: 123 } }] } }, /put the value in quotes/],
  [{ sweep: { sleepAfter: '12' } }, /slipway.sweep.sleepAfter must be a duration/],
])('%j stops the backend with the reason', (slipway, reason) => {
  expect(() => read(slipway)).toThrow(reason);
});

test.each([
  ['the manual', new URL('../../docs/backstage.md', import.meta.url)],
  ["0.1.0's manual", `${unpackRelease()}/docs/backstage.md`],
])('the examples in %s are valid', async (_, page) => {
  const manual = await readFile(page, 'utf8');
  const examples = [...manual.matchAll(/```yaml\n(# app-config\.yaml\nslipway:[^`]*)```/g)];
  expect(examples.length).toBeGreaterThan(1);
  for (const [, example] of examples) expect(() => read(parse(example).slipway)).not.toThrow();
});
