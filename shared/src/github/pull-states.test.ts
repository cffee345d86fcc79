import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type GitHub, startGitHub, tokens } from '../../../test/harness/github.ts';
import type { Environment } from '../model/environment.ts';
import { pullRequestStates } from './pull-states.ts';
import { onTestFinished } from '../../../test/jest/extensions.ts';

const repo = 'acme/shop';
const CLOSED = [3, 120];
let github: GitHub;

beforeAll(async () => {
  github = await startGitHub();
  for (let number = 1; number <= 150; number++) {
    const pull = await github.openPullRequest(repo);
    if (CLOSED.includes(number)) await pull.close();
  }
});
afterAll(() => github.close());

async function ask(numbers: number[]) {
  const warnings: string[] = [];
  const environments = numbers.map((pr) => ({ identity: { repo, pr } }) as Environment);
  github.calls.length = 0;
  const credentials = { token: tokens.workflow, apiUrl: github.apiUrl };
  const stateOf = await pullRequestStates(credentials, repo, environments, (message) => warnings.push(message));
  const states = [];
  for (const number of numbers) states.push(await stateOf(number));
  return { states, warnings };
}

test('a sweep asks once per hundred open pull requests, and once for each closed one', async () => {
  const numbers = Array.from({ length: 150 }, (_, index) => index + 1);
  const { states } = await ask(numbers);
  expect(states).toEqual(numbers.map((number) => (CLOSED.includes(number) ? 'closed' : 'open')));
  expect(github.calls).toHaveLength(4);
});

test('a pull request that GitHub does not know is not taken for closed', async () => {
  expect(await ask([999, 3])).toEqual({
    states: ['unknown', 'closed'],
    warnings: [expect.stringContaining('acme/shop#999')],
  });
});

test.each([
  ['a refusal', { status: 403, body: { message: 'Resource not accessible by integration' } }],
  ['a hidden repository', { status: 404, body: { message: 'Not Found' } }],
  ['a rate limit', { status: 429, headers: { 'retry-after': '600' }, body: { message: 'API rate limit exceeded' } }],
  ['an outage', { status: 503, body: { message: 'Unavailable' } }],
  ['a dropped connection', 'reset' as const],
  ["a proxy's page", { status: 200, body: 'Sign in' }],
])('%s closes nothing, and is reported once', async (_, reply) => {
  onTestFinished(github.intercept(() => reply));
  const { states, warnings } = await ask(CLOSED);
  expect(states).toEqual(['unknown', 'unknown']);
  expect(warnings).toEqual([expect.stringContaining('Nothing is removed')]);
  expect(github.calls.length).toBeLessThanOrEqual(3);
});
