import { EventEmitter } from 'node:events';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Call } from '../../proxy/src/call.ts';
import { Message } from '../../proxy/src/message.ts';
import { routeFor } from '../../proxy/src/shared-gate/match.ts';
import { Use } from '../../proxy/src/shared-gate/use.ts';
import { WaitingRoom } from '../../proxy/src/shared-gate/waiting-room.ts';
import { HOLD } from '../../shared/src/model/shared-gate.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const newCall = () => new Call('GET', '/', new Message(0, {}), false);
const newPreview = () => new EventEmitter().setMaxListeners(0);
const never = () => undefined;

test('requests past the limits are turned away, and one that leaves or runs out of time makes room', async () => {
  const room = new WaitingRoom();
  const [one, other, third] = [newPreview(), newPreview(), newPreview()];
  const fill = (preview, calls: Call[]) => calls.map((call) => room.hold(preview, call, never));
  const calls = Array.from({ length: HOLD.perPreview }, newCall);
  const held = fill(one, calls);
  expect(await room.hold(one, newCall(), never)).toBe('full');
  held.push(...fill(other, Array.from({ length: HOLD.inAll - HOLD.perPreview }, newCall)));
  expect(await room.hold(third, newCall(), never)).toBe('full');

  calls[0]!.cancel();
  const admitted = room.hold(third, newCall(), () => 'a pod');
  third.emit('change');
  expect([await held.shift(), await admitted]).toEqual(['left', 'a pod']);
  jest.advanceTimersByTime(HOLD.seconds * 1000);
  expect(new Set(await Promise.all(held))).toEqual(new Set(['late']));
  expect(one.listenerCount('change')).toBe(0);
});

test('a gate that knows only the last note lets a preview have its whole idle time', async () => {
  const [first, next] = [new Use(), new Use()];
  first.sleepAfter = next.sleepAfter = 3_600_000;
  for (let second = 0; second < 170; second++) {
    jest.advanceTimersByTime(1_000);
    await first.during(Promise.resolve(new Message(200, {})));
    if (first.isNoteDue) first.notedAt = first.lastAt;
  }
  next.notedAt = first.notedAt;
  jest.advanceTimersByTime(3_600_000);
  expect(next.isIdle).toBe(false);
  jest.advanceTimersByTime(62_000);
  expect(next.isIdle).toBe(true);
});

test.each([
  ['/api', 'api'],
  ['/api/a%20b', 'api'],
  ['/api/v2/items', 'v2'],
  ['/demo.Echo/Say', 'say'],
  ['/apis', undefined],
  ['/demo.Echo/Say/more', undefined],
  ['/api/../admin', undefined],
  ['/api/%2e%2e/admin', undefined],
  ['/admin/..%2Fapi', undefined],
])('%s leads to %s', (path, name) => {
  const route = (targetPort: string, start: string, exact = false) => ({
    matches: [{ path: start, exact }],
    selector: {},
    targetPort,
  });
  const routes = [route('api', '/api'), route('v2', '/api/v2'), route('say', '/demo.Echo/Say', true)];
  expect(routeFor(routes, path)?.targetPort).toBe(name);
});
