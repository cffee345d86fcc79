import { expect, test } from '@jest/globals';
import { launchRequest, subjectOf } from './request.ts';

const component = (annotations) => ({ metadata: { name: 'shop', annotations } });
const shop = component({ 'github.com/project-slug': 'acme/shop' });
const accepts = (ref) => launchRequest.safeParse({ entityRef: 'shop', ref }).success;

test.each(['main', 'Feat/a_b+1.2', 'v1.0.0', 'fix#12', '100%', 'größe', 'a'.repeat(40)])(
  '%s can be launched',
  (ref) => {
    expect(accepts(ref)).toBe(true);
  },
);

test.each(['../other/tarball', '/main', 'a//b', 'main?x=1', 'a b', 'a\nb', 'HEAD~1', '.', 'a'.repeat(151)])(
  '%j is refused as a ref',
  (ref) => expect(accepts(ref)).toBe(false),
);

test('fields that a form left empty count as not given', () => {
  expect(launchRequest.parse({ entityRef: 'shop', ref: ' ', name: '', ttl: '' })).toEqual({ entityRef: 'shop' });
});

test('two users who launch one branch get an environment each', () => {
  const nameFor = (user) => subjectOf(shop, user, { entityRef: 'shop', ref: 'main' }).identity.name;
  expect([nameFor('user:default/a'), nameFor('user:default/b')]).toEqual(['a/main', 'b/main']);
});

test.each([
  [{ name: 'guest/default', ref: 'main' }, 'guest/default'],
  [{ name: 'Guest/demo', ref: 'main' }, 'guest/demo'],
  [{ name: 'other/demo', ref: 'main' }, 'guest/other/demo'],
  [{ ref: 'guest/fix' }, 'guest/guest/fix'],
  [{ name: 'guest/guest/fix', ref: 'main' }, 'guest/guest/fix'],
])('launching %j updates the environment listed as %s', (request, listed) => {
  expect(subjectOf(shop, 'user:default/guest', request).identity.name).toBe(listed);
});

test("a monorepo's component launches its own config, under a name of its own", () => {
  const part = component({ ...shop.metadata.annotations, 'slipway.dev/config': 'shop/slipway.yaml' });
  expect(subjectOf(part, 'user:default/a', { ref: 'main' })).toEqual({
    identity: { repo: 'acme/shop', name: 'a/shop/main' },
    config: 'shop/slipway.yaml',
  });
});

test.each([undefined, 'shop', 'acme/..', '../shop', 'acme/shop/tree/x'])('the slug %j is refused by name', (slug) => {
  const entity = component({ 'github.com/project-slug': slug });
  expect(() => subjectOf(entity, 'user:default/a', { entityRef: 'shop' })).toThrow(/github.com\/project-slug/);
});
