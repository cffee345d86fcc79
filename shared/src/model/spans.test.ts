import { expect, test } from '@jest/globals';
import { spansOf } from './spans.ts';

const at = (second) => `2030-01-01T00:00:0${second}.000Z`;
const phase = (second, message) => ({ at: at(second), message });
const engine = (second, name, state, message = state) => ({ at: at(second), engine: name, state, message });

test('each build and each engine has one span, which shows how long an engine waited for its needs', () => {
  const spans = spansOf([
    phase(0, 'Making images'),
    { at: at(1), build: 'web', state: 'building', message: 'RUN make' },
    { at: at(1), build: 'db', state: 'reused', message: 'reused' },
    { at: at(3), build: 'web', state: 'built', message: 'built' },
    phase(4, 'Creating shop'),
    engine(4, 'db', 'starting', 'pulling'),
    engine(5, 'db', 'starting', 'running'),
    engine(6, 'db', 'ready'),
    engine(6, 'web', 'starting', 'pulling'),
  ]);
  expect(spans).toEqual([
    { name: 'web', kind: 'build', startedAt: at(0), endedAt: at(3), state: 'built' },
    { name: 'db', kind: 'build', startedAt: at(0), endedAt: at(1), state: 'reused' },
    { name: 'db', kind: 'engine', startedAt: at(4), endedAt: at(6), state: 'ready' },
    { name: 'web', kind: 'engine', startedAt: at(4), waitedUntil: at(6), state: 'starting', detail: 'pulling' },
  ]);
});

test('a rollback gives the failed engine a second span', () => {
  const spans = spansOf([
    phase(0, 'Updating shop'),
    engine(0, 'web', 'starting'),
    engine(2, 'web', 'failed', 'exited with code 3'),
    engine(3, 'web', 'failed', 'web exited with code 3, twice.'),
    phase(3, 'Putting the last good revision back'),
    engine(5, 'web', 'ready'),
  ]);
  expect(spans).toMatchObject([
    { startedAt: at(0), endedAt: at(2), state: 'failed', detail: 'web exited with code 3, twice.' },
    { startedAt: at(3), endedAt: at(5), state: 'ready' },
  ]);
});

test('a timeline of format 1, which has no states, gives spans too', () => {
  const entries = [phase(0, 'Creating'), engine(0, 'web', undefined, 'pulling'), engine(2, 'web', undefined, 'ready')];
  expect(spansOf(entries)).toMatchObject([{ startedAt: at(0), endedAt: at(2), state: 'ready' }]);
});
