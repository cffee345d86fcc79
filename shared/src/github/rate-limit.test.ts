import { expect, test } from '@jest/globals';
import { startGitHub, tokens } from '../../../test/harness/github.ts';
import { onTestFinished } from '../../../test/jest/extensions.ts';
import { describeTrouble, openRepository } from './client.ts';
import { readPullRequest } from './pulls.ts';

const reset = String(Math.round(Date.now() / 1000) + 1800);

test.each([
  ['a secondary limit with no header', 403, {}, 'You have exceeded a secondary rate limit.', 1],
  ['a bare 429', 429, {}, 'Slow down', 1],
  ['retry-after', 403, { 'retry-after': '300' }, 'Slow down', 5],
  ['a used-up hour', 403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset }, 'Limit exceeded', 30],
])('after %s, nothing is sent until the limit ends', async (_, status, headers, message, minutes) => {
  const github = await startGitHub();
  onTestFinished(() => github.close());
  let requests = 0;
  github.intercept(() => {
    requests++;
    return { status, headers, body: { message } };
  });
  const repository = openRepository({ token: tokens.workflow, apiUrl: github.apiUrl }, 'acme/shop');
  const start = minutes === 30 ? Number(reset) * 1000 - 1_800_000 : Date.now();

  const error = await readPullRequest(repository, 1).catch((error) => error);
  await expect(readPullRequest(repository, 2)).rejects.toThrow(message);
  expect(requests).toBe(1);
  expect(Math.floor((error.retryAt - start) / 60_000)).toBe(minutes);
  expect(describeTrouble(error, 'pull-requests: read')).not.toContain('permission');
});
