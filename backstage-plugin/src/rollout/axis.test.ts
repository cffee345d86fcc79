import { expect, test } from '@jest/globals';
import { tickLabelOf, ticksOf } from './axis.ts';

test.each([
  [0, '0s 0.25s'],
  [4400, '0s 2s 4s 6s'],
  [8000, '0s 2s 4s 6s 8s'],
  [95_000, '0s 30s 1m 1m 30s 2m'],
  [9_000_000, '0s 1h 2h 3h'],
])('the axis of a rollout of %d ms is marked %s', (duration, labels) => {
  expect(ticksOf(duration).map(tickLabelOf).join(' ')).toBe(labels);
});
