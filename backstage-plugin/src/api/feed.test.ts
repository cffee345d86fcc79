import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { ChangeFeed } from './feed.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test('the parts of a page share one stream, which closes with the last of them', async () => {
  const signals = [];
  const feed = new ChangeFeed(async function* (signal) {
    signals.push(signal);
    yield { type: 'sync' };
    await new Promise((resolve) => signal.addEventListener('abort', resolve));
  });
  const listeners = [jest.fn(), jest.fn()];
  const [leaveFirst, leaveSecond] = listeners.map((listener) => feed.subscribe(listener));
  await jest.advanceTimersByTimeAsync(0);
  for (const listener of listeners) expect(listener.mock.calls).toEqual([[{ type: 'sync' }]]);
  leaveFirst();
  expect(signals[0].aborted).toBe(false);
  leaveSecond();
  await jest.advanceTimersByTimeAsync(60_000);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test('live updates resume after the backend was down, which is not hammered meanwhile', async () => {
  const change = { type: 'change', cluster: 'east', name: 'shop', deleted: false };
  let attempts = 0;
  let isDown = true;
  const feed = new ChangeFeed(async function* () {
    attempts++;
    if (isDown) throw new Error('Failed to fetch');
    yield change;
  });
  const listener = jest.fn();
  const leave = feed.subscribe(listener);
  await jest.advanceTimersByTimeAsync(60_000);
  expect(attempts).toBeLessThan(10);
  isDown = false;
  await jest.advanceTimersByTimeAsync(15_000);
  expect(listener).toHaveBeenLastCalledWith(change);
  leave();
});
