import { expect, jest, test } from '@jest/globals';
import { readLaunch } from './read-launch.ts';

test('a task outlasts a backend that is away for a moment', async () => {
  const ask = jest.fn().mockRejectedValueOnce(new TypeError('fetch failed'));
  ask.mockResolvedValue(Response.json({ state: 'succeeded' }));
  expect(await readLaunch(ask)).toEqual({ state: 'succeeded' });
});

test('a refusal ends the task at once', async () => {
  const ask = jest.fn().mockRejectedValue(Object.assign(new Error('No such launch'), { name: 'NotFoundError' }));
  await expect(readLaunch(ask)).rejects.toThrow('No such launch');
  expect(ask).toHaveBeenCalledTimes(1);
});
