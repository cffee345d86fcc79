import { expect, test } from '@jest/globals';
import { spansOf } from '@slipway/core/browser';
import { lanesOf, lookOf } from './lanes.ts';

const timeline = (...entries) =>
  entries.map((entry, second) => ({ at: new Date(second * 1000).toISOString(), message: entry.state, ...entry }));
const chartOf = (entries, isRunning = false) =>
  lanesOf(spansOf(entries)).map(({ label, note, spans }) =>
    [label, note, ...spans.map((span) => lookOf(span, isRunning).word)].filter(Boolean).join(' '),
  );

test('an image and its engine have a line each, and a rollback is a second bar on the same line', () => {
  const entries = timeline(
    { build: 'web', state: 'patched' },
    { engine: 'web', state: 'starting' },
    { engine: 'slipway-waypoint-web-api-5094f0', state: 'starting' },
    { engine: 'slipway-waypoint-web-api-5094f0', state: 'ready' },
    { engine: 'web', state: 'failed' },
    { message: 'Putting the last good revision back' },
    { engine: 'web', state: 'starting' },
    { engine: 'web', state: 'ready' },
  );
  expect(chartOf(entries)).toEqual(['web image patched', 'web failed ready', 'web-api chain ready']);
});

test('an engine is said to be starting only while the rollout runs', () => {
  const entries = timeline({ engine: 'web', state: 'starting' });
  expect([chartOf(entries, true), chartOf(entries)]).toEqual([['web starting'], ['web unfinished']]);
});
