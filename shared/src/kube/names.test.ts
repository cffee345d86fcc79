import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { targetOf } from './names.ts';

const cluster = { systemNamespace: 'slipway-system' };
const word = fc.stringMatching(/^[\w.-]{1,90}$/);
const identity = fc.record({
  repo: fc.tuple(word, word).map((parts) => parts.join('/')),
  pr: fc.option(fc.integer({ min: 1 }), { nil: undefined }),
  name: fc.string({ unit: 'binary', minLength: 1, maxLength: 100 }),
});

test('any repository and name give a valid namespace', () => {
  fc.assert(
    fc.property(identity, (each) => {
      expect(targetOf(cluster, each).namespace).toMatch(/^[a-z]([-a-z0-9]{0,61}[a-z0-9])$/);
    }),
    { seed: 1 },
  );
});

test('identities that read alike get distinct names', () => {
  const names = [
    { repo: 'a/shop', pr: 1 },
    { repo: 'b/shop', pr: 1 },
    { repo: 'a/shop', name: 'pr-1' },
    { repo: 'a/shop', pr: 1, name: 'x' },
    { repo: 'a/shop', name: 'Feat/a_b+1.2' },
    { repo: 'a/shop', name: 'feat-a-b-1-2' },
    { repo: 'a/shop', name: `${'x'.repeat(200)}1` },
    { repo: 'a/shop', name: `${'x'.repeat(200)}2` },
  ].map((each) => targetOf(cluster, each).name);
  expect(new Set(names).size).toBe(names.length);
});

test("the case of a repository's name makes no difference, as on GitHub", () => {
  expect(targetOf(cluster, { repo: 'Acme/Shop', pr: 1 }).id).toBe(targetOf(cluster, { repo: 'acme/shop', pr: 1 }).id);
});

test.each([
  [{ repo: 'shop', pr: 1 }, 'OWNER/NAME'],
  [{ repo: 'a/shop' }, 'a pull request number or a name'],
  [{ repo: 'a/shop', pr: 0 }, 'above 0'],
])('%j is refused', (bad, message) => {
  expect(() => targetOf(cluster, bad)).toThrow(message);
});
