import { expect, test } from '@jest/globals';
import { spansOf } from './spans.ts';
import { Timeline } from './timeline.ts';

test('a long rollout keeps the start and the end of every engine, however much its builds say', () => {
  const { report, entries } = new Timeline();
  const engines = Array.from({ length: 200 }, (_, index) => `engine-${index}`);
  for (let step = 0; step < 3_000; step++) report({ type: 'build', name: 'web', state: 'building', detail: `${step}` });
  report({ type: 'build', name: 'web', state: 'built' });
  for (const detail of ['scheduled', 'pulling', 'creating', 'running'])
    for (const engine of engines) report({ type: 'engine', engine, state: 'starting', detail });
  for (const engine of engines) report({ type: 'engine', engine, state: 'ready' });

  expect(spansOf(entries).map(({ name, state }) => `${name} ${state}`)).toEqual([
    'web built',
    ...engines.map((engine) => `${engine} ready`),
  ]);
  expect(entries.filter(({ message }) => message === 'scheduled')).toHaveLength(200);
  expect(entries.length).toBeLessThan(1_000);
});
