import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { respectingRateLimits } from '@slipway/core';
import { Checkouts } from './checkouts.ts';
import { Repositories } from './repositories.ts';

const never = () => new Promise(() => {});
let directory;

beforeEach(() => void (directory = mkdtempSync(join(tmpdir(), 'checkouts-'))));
afterEach(() => {
  jest.useRealTimers();
  rmSync(directory, { recursive: true });
});

/** Starts a checkout from a GitHub that never answers, and returns once it has been asked. */
async function startCheckout(signal) {
  const asked = Promise.withResolvers();
  const reader = { readTree: () => (asked.resolve(), never()) };
  const github = {
    urlOf: (repo) => `https://github.example/${repo}`,
    credentials: async () => undefined,
    rateLimitOf: respectingRateLimits,
    limitedUntil: async () => undefined,
  };
  const repositories = new Repositories(reader, github, new Checkouts(directory));
  const outcome = repositories.withCheckout({ runId: '1', repo: 'acme/shop', ref: 'main', signal }, never);
  await asked.promise;
  return { outcome };
}

test('a checkout that GitHub never answers can be cancelled, and leaves no files', async () => {
  const controller = new AbortController();
  const { outcome } = await startCheckout(controller.signal);
  controller.abort(new Error('Cancelled'));
  await expect(outcome).rejects.toThrow('Cancelled');
  expect(readdirSync(directory)).toEqual([]);
});

test('a checkout that GitHub never answers fails at its time limit', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
  const { outcome } = await startCheckout(new AbortController().signal);
  jest.advanceTimersByTime(5 * 60_000);
  await expect(outcome).rejects.toThrow('GitHub did not answer about acme/shop within 300 seconds');
});
