import { expect, test } from '@jest/globals';
import { planRevision } from '../../shared/src/plan/plan.ts';
import { planInputOf } from '../harness/plan.ts';

const keys = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`K${index}`, value]));
const FROM_MANIFEST = { 'slipway.yaml': { sources: [{ manifests: 'objects.json' }] } };

test.each([
  ['a config', (env) => ({ 'slipway.yaml': { engines: { web: { image: 'app:1', env } } } })],
  ['a Compose file', (environment) => ({ 'compose.yaml': { services: { web: { image: 'app:1', environment } } } })],
])('40,000 variables in %s all reach the container', async (_, filesOf) => {
  const planned = planRevision(await planInputOf(filesOf(keys(40_000, 'v'))));
  expect(new Set(JSON.stringify(planned).match(/"K\d+"/g)).size).toBe(40_000);
});

test('more secret values than can be masked quickly are refused, with the limit', async () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'many' }, stringData: keys(2001, 'value') };
  const planning = planInputOf({ ...FROM_MANIFEST, 'objects.json': secret }).then(planRevision);
  await expect(planning).rejects.toThrow('more than the limit of 2000');
});
