import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { listQuery, pageOf } from './page.ts';

function environment(pr, rest = {}) {
  return {
    cluster: 'east',
    components: [],
    owners: [],
    environment: {
      name: `shop-pr-${pr}`,
      identity: { repo: 'Acme/Shop', pr },
      status: 'ready',
      commit: {},
      createdAt: '2026-01-01T00:00:00Z',
      expiresAt: '2026-01-02T00:00:00Z',
      endpoints: {},
      requests: { cpu: 0, memory: 0 },
      ...rest,
    },
  };
}

const page = (all, query) => pageOf(all, listQuery.parse(query), () => false);
const numbers = (all, query) => page(all, query).items.map((item) => item.environment.identity.pr);

test('pull request 9 sorts before pull request 10', () => {
  expect(numbers([environment(10), environment(9)], { sort: 'name', order: 'asc' })).toEqual([9, 10]);
});

test('a pinned environment expires last', () => {
  const all = [environment(1, { expiresAt: null }), environment(2)];
  expect(numbers(all, { sort: 'expiresAt', order: 'asc' })).toEqual([2, 1]);
});

test('a search needs every word, in any case, and takes them as plain text', () => {
  const all = [environment(1, { commit: { title: 'Fix the (basket)' } }), environment(2, { commit: { title: 'Fix' } })];
  expect(numbers(all, { search: 'FIX (basket' })).toEqual([1]);
  expect(numbers(all, { search: '#2', repo: 'acme/shop' })).toEqual([2]);
  expect(numbers(all, { search: '.*' })).toEqual([]);
});

test.each([
  ['guest-book#12', [12]],
  ['Acme/Guest-Book#1', [1]],
  ['book#12', []],
  ['#1', [1]],
  ['9', [9]],
  ['12', [12]],
  ['fe', []],
  ['9fe1', [1, 9, 12, 120]],
  ['https://web-120-9fe9.example.com', [120]],
])('searching for %s finds the pull requests %j', (search, expected) => {
  const all = [1, 9, 12, 120].map((pr) =>
    environment(pr, {
      identity: { repo: 'acme/guest-book', pr },
      commit: { sha: '9fe1209'.padEnd(40, '1') },
      endpoints: { web: { url: `https://web-${pr}-9fe9.example.com` } },
    }),
  );
  expect(numbers(all, { search, sort: 'name', order: 'asc' })).toEqual(expected);
});

test('choosing a status leaves the counts of the others', () => {
  const all = [environment(1), environment(2, { status: 'failed' })];
  expect(page(all, { status: 'failed' })).toMatchObject({ total: 1, statuses: { ready: 1, failed: 1 } });
});

test('pages neither overlap nor skip, whatever order the cluster lists in', () => {
  const all = Array.from({ length: 23 }, (_, at) => environment(at + 1));
  const orders = fc.array(fc.shuffledSubarray(all, { minLength: all.length }), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(orders, (lists) => {
      const seen = lists.flatMap((list, at) => numbers(list, { offset: at * 10, limit: 10 }));
      expect(new Set(seen).size).toBe(all.length);
    }),
    { seed: 3, numRuns: 20 },
  );
});
