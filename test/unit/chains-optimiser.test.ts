import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { BUILT_INS } from '../../shared/src/chains/built-ins/index.ts';
import type { Element } from '../../shared/src/chains/chain.ts';
import { commute } from '../../shared/src/chains/commute.ts';
import { optimise, type Place, PLACES } from '../../shared/src/chains/optimise.ts';
import { elementOf, type Request, simulate } from '../fixtures/chains/simulate.ts';

function builtIn(name: string, parameters: object = {}) {
  const { source, given } = BUILT_INS.get(name)!.parse(parameters);
  return elementOf(source, Object.entries(given), name);
}

const BUILT = [
  builtIn('fault', { percent: 30 }),
  builtIn('delay', { duration: '1s', percent: 50 }),
  builtIn('rate-limit', { perSecond: 0.5, burst: 3 }),
  builtIn('circuit-breaker', { failures: 2, openFor: '2s' }),
  builtIn('admission-control', { multiplier: 1 }),
  builtIn('firewall', { header: 'a', deny: 'x' }),
  builtIn('firewall', { field: 'f', deny: 'x' }),
  builtIn('cache', { ttl: '3s' }),
  builtIn('header-rewrite', { set: { a: 'x' } }),
  builtIn('header-rewrite', { remove: 'b' }),
  builtIn('header-rewrite', { setInReply: { a: 'y' } }),
  builtIn('logging', { headers: 'a', fields: 'f' }),
  builtIn('metrics'),
];

const value = fc.constantFrom(
  "'x'",
  "'y'",
  "get_rpc_header(rpc, 'a')",
  "get_rpc_header(rpc, 'b')",
  "get(rpc, 'f')",
  "get(rpc, 'g.h')",
  "get(rpc, 'g')",
  'kept',
  'str(calls)',
);
const condition = fc.oneof(
  value.map((text) => `${text} == 'x'`),
  fc.constantFrom('randomf(0, 1) < 0.4', 'calls / 2 * 2 == calls'),
);
const action = fc.oneof(
  fc
    .tuple(
      fc.constantFrom(
        "set_rpc_header(rpc, 'a', $)",
        "set_rpc_header(rpc, 'b', $)",
        "set(rpc, 'f', $)",
        "set(rpc, 'g.h', $)",
        'kept = $',
        'log($)',
        'send(err($), Up)',
      ),
      value,
    )
    .map(([form, text]) => form.replace('$', text)),
  fc.constantFrom('calls = calls + 1', "count('seen')", "delete_rpc_header(rpc, 'a')"),
);
const section = (test: fc.Arbitrary<string>) =>
  fc
    .array(
      fc.oneof(
        action.map((line) => `  ${line}\n`),
        fc.tuple(test, action).map(([when, line]) => `  match ${when}:\n    true =>\n      ${line}\n`),
      ),
      { maxLength: 2 },
    )
    .map((lines) => lines.join(''));
const written = fc
  .tuple(
    section(condition),
    fc.oneof(fc.constant(''), section(fc.oneof(condition, fc.constant("get(rpc, 'meta_status') == 'failure'")))),
  )
  .map(([req, resp]) => elementOf(`state:\n  kept: string\n  calls: int\nreq(rpc):\n${req}resp(rpc):\n${resp}`));

const chain = fc
  .array(fc.tuple(fc.oneof(fc.constantFrom(...BUILT), written), fc.subarray([...PLACES], { minLength: 1 })), {
    minLength: 2,
    maxLength: 6,
  })
  .map((all) => all.map(([element, places], index) => ({ ...element, name: `${element.name}-${index}`, places })));
const allows = (element: Element, place: Place) => (element as Element & { places: Place[] }).places.includes(place);

const word = fc.constantFrom('x', 'y');
const request: fc.Arbitrary<Request> = fc.record({
  method: fc.constantFrom('GET', 'POST'),
  headers: fc.record({ a: word, b: word, 'x-fail': fc.constant('1') }, { requiredKeys: [] }),
  body: fc.record({ f: word, g: fc.record({ h: word }) }, { requiredKeys: [] }),
});

async function observe(proxies: Element[][], requests: Request[]) {
  const { call, served, logs, counters, clock } = simulate(...proxies);
  const replies = [];
  for (const one of requests) replies.push({ ...(await call(one)), at: clock.seconds });
  const values = Object.entries(counters()).map(([name, { values }]) => [name, values]);
  return { answers: { replies, served }, records: { logs, values: Object.fromEntries(values) } };
}

test.each([false, true])(
  'an optimised chain answers like one proxy for each element, as written (safe: %s)',
  async (safe) => {
    let reordered = 0;
    const property = fc.asyncProperty(
      chain,
      fc.array(request, { minLength: 8, maxLength: 12 }),
      async (elements, requests) => {
        const stops = optimise(elements, allows, safe);
        if (!stops) return;
        const order = stops.flatMap((stop) => stop.elements);
        expect(new Set(order)).toEqual(new Set(elements));
        expect(stops.every(({ place, elements }) => elements.every((element) => allows(element, place)))).toBe(true);
        if (order.some((element, index) => element !== elements[index])) reordered++;
        const plain = await observe(
          elements.map((element) => [element]),
          requests,
        );
        const optimised = await observe(
          stops.map((stop) => stop.elements),
          requests,
        );
        expect(optimised.answers).toEqual(plain.answers);
        if (safe) expect(optimised.records).toEqual(plain.records);
      },
    );
    await fc.assert(property, { seed: 6, numRuns: 700 });
    expect(reordered).toBeGreaterThan(80);
  },
);

test('no assignment of places that keeps the meaning needs fewer proxies', () => {
  const property = fc.property(chain, fc.boolean(), (elements, safe) => {
    const assignments = elements.reduce<Place[][]>(
      (starts, { places }) => starts.flatMap((start) => places.map((place) => [...start, place])),
      [[]],
    );
    const keepsMeaning = (places: Place[]) =>
      elements.every((one, i) =>
        elements.every(
          (other, j) =>
            j <= i ||
            PLACES.indexOf(places[i]!) <= PLACES.indexOf(places[j]!) ||
            commute(one.effects, other.effects, safe),
        ),
      );
    const fewest = Math.min(...assignments.filter(keepsMeaning).map((places) => new Set(places).size));
    expect(optimise(elements, allows, safe)?.length ?? Infinity).toBe(fewest);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test('a drop moves ahead of a log, unless the chain is safe', () => {
  const order = (safe: boolean) =>
    optimise([builtIn('logging'), builtIn('fault')], () => true, safe)![0]!.elements.map(({ name }) => name);
  expect([order(false), order(true)]).toEqual([
    ['fault', 'logging'],
    ['logging', 'fault'],
  ]);
});

test('the circuit breaker lets one trial through after its time, and closes if that succeeds', async () => {
  const { call, clock } = simulate([builtIn('circuit-breaker', { failures: 1, openFor: '10s' })]);
  const statuses = [];
  for (const [wait, fails] of [
    [0, 1],
    [9, 0],
    [2, 1],
    [9, 0],
    [2, 0],
    [0, 0],
  ]) {
    clock.seconds += wait!;
    statuses.push((await call({ headers: fails ? { 'x-fail': '1' } : {} })).status);
  }
  expect(statuses).toEqual([500, 503, 500, 503, 200, 200]);
});

test('the rate limit refills and the cache expires as time passes', async () => {
  const { call, clock, served } = simulate([
    builtIn('cache', { ttl: '5s' }),
    builtIn('rate-limit', { perSecond: 0.1 }),
  ]);
  const statuses = [];
  for (const wait of [0, 4, 2, 5]) {
    clock.seconds += wait;
    statuses.push((await call({ method: 'GET' })).status);
  }
  expect([statuses, served.length]).toEqual([[200, 200, 429, 200], 2]);
});
