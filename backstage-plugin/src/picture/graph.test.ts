import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { graphOf } from './graph.ts';
import { layOut } from './layout.ts';

const engine = (name, needs = [], services = [name]) => ({ name, needs, services });
const chain = (server, client?) => ({ name: `${client ?? 'all'}-to-${server}`, client, server, elements: [{}] });
const arrows = (environment) =>
  graphOf({ endpoints: {}, chains: [], ...environment }).edges.map(({ from, to, kind }) => `${from} ${kind} ${to}`);

test("an endpoint leads to the engine behind its Service, whatever the engine's name", () => {
  const endpoints = { site: { protocol: 'http', service: 'front' }, old: { protocol: 'http', service: 'gone' } };
  expect(arrows({ endpoints, engines: [engine('nginx', [], ['front'])] })).toEqual([
    'endpoint/site traffic engine/nginx',
    'endpoint/old traffic service/gone',
  ]);
});

test("a client's chain stands between it and its server, and calls from outside go around it", () => {
  const endpoints = { api: { protocol: 'http', service: 'api' } };
  expect(
    arrows({ endpoints, engines: [engine('web', ['api']), engine('api')], chains: [chain('api', 'web')] }),
  ).toEqual([
    'engine/web traffic chain/web-to-api',
    'chain/web-to-api traffic engine/api',
    'endpoint/api traffic engine/api',
  ]);
});

test('a chain without a client takes the calls from outside, but not raw TCP', () => {
  const endpoints = { rpc: { protocol: 'grpc', service: 'api' }, raw: { protocol: 'tcp', service: 'api' } };
  expect(arrows({ endpoints, engines: [engine('api')], chains: [chain('api')] })).toEqual([
    'chain/all-to-api traffic engine/api',
    'endpoint/rpc traffic chain/all-to-api',
    'endpoint/raw traffic engine/api',
  ]);
});

test('no box covers another and every arrow can be drawn, even where chains form a cycle', () => {
  const names = ['a', 'b', 'c', 'd', 'constructor'];
  const name = fc.constantFrom(...names, 'unknown');
  const needs = fc.array(fc.subarray(names), { minLength: names.length, maxLength: names.length });
  const chains = fc.array(fc.tuple(name, fc.option(name, { nil: undefined })), { maxLength: 4 });
  const property = fc.property(needs, chains, name, (needed, pairs, service) => {
    const { boxes, lines } = layOut(
      graphOf({
        engines: names.map((one, at) =>
          engine(
            one,
            needed[at].filter((other) => other > one),
          ),
        ),
        chains: pairs.map(([server, client]) => chain(server, client)),
        endpoints: { web: { protocol: 'http', service } },
      }),
    );
    const isBefore = (a, b) => a.left + a.width <= b.left || a.top + a.height <= b.top;
    expect(boxes.filter((a) => boxes.some((b) => a !== b && !isBefore(a, b) && !isBefore(b, a)))).toEqual([]);
    for (const { path } of lines) expect(path).toMatch(/^M[-\d., Ce]+$/);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
