import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { decide } from './decide.ts';
import { readEvent } from './event.ts';
import { readInputs } from './inputs.ts';
import { stubEnv } from '../../test/jest/extensions.ts';

const kubeconfig = 'clusters: []';
const pull = (changes = {}) => ({
  pull_request: {
    number: 7,
    state: 'open',
    head: { sha: 'a'.repeat(40), ref: 'x', repo: { full_name: 'Acme/Shop' } },
    ...changes,
  },
});
const fork = (changes = {}) =>
  pull({ head: { sha: 'a'.repeat(40), ref: 'x', repo: { full_name: 'other/shop' } }, ...changes });

async function decision(name: string, payload: object, inputs: Record<string, string>, actor = 'maintainer') {
  const folder = await mkdtemp(join(tmpdir(), 'slipway-event-'));
  await writeFile(join(folder, 'event.json'), JSON.stringify(payload));
  stubEnv({ GITHUB_EVENT_PATH: join(folder, 'event.json') });
  stubEnv({ GITHUB_EVENT_NAME: name });
  stubEnv({ GITHUB_REPOSITORY: 'acme/shop' });
  stubEnv({ GITHUB_ACTOR: actor });
  stubEnv({ GITHUB_SHA: 'b'.repeat(40) });
  stubEnv({ ACTIONS_ID_TOKEN_REQUEST_URL: undefined });
  for (const [key, value] of Object.entries(inputs)) stubEnv({ [`INPUT_${key.toUpperCase()}`]: value });
  try {
    const read = readInputs();
    return decide(read, await readEvent(read));
  } finally {
    await rm(folder, { recursive: true });
  }
}

test.each([
  ['an open pull request', 'up', 'pull_request', pull(), {}],
  ['a closed one', 'down', 'pull_request', pull({ state: 'closed' }), {}],
  ['a schedule', 'gc', 'schedule', {}, {}],
  ['a push with a name', 'up', 'push', {}, { name: 'main' }],
  ['a deleted branch with a name', 'down', 'delete', {}, { name: 'x' }],
  [
    'a pull request with the label',
    'up',
    'pull_request',
    pull({ labels: [{ name: 'Preview' }] }),
    { label: 'preview' },
  ],
  ['one without it', 'down', 'pull_request', pull({ labels: [{ name: 'bug' }] }), { label: 'preview' }],
  ['the merge queue', 'skip', 'merge_group', { merge_group: { head_sha: 'b'.repeat(40) } }, { kubeconfig }],
  ['the merge queue, with a name', 'up', 'merge_group', {}, { kubeconfig, name: 'queue' }],
  ['a fork with no secrets', 'skip', 'pull_request', fork(), {}],
  ['a deleted fork', 'skip', 'pull_request', pull({ state: 'closed', head: { repo: null } }), {}],
  ['a fork with no OIDC token', 'skip', 'pull_request', fork(), { kubeconfig, 'oidc-audience': 'slipway' }],
  ['a fork that GitHub gave secrets to', 'up', 'pull_request', fork(), { kubeconfig }],
  ['a fork under pull_request_target', 'skip', 'pull_request_target', fork(), { kubeconfig }],
  ['an allowed fork', 'up', 'pull_request_target', fork(), { kubeconfig, 'allow-forks': 'True' }],
  ["a fork's closing", 'down', 'pull_request_target', fork({ state: 'closed' }), { kubeconfig }],
])('%s leads to %s', async (_, command, name, payload, inputs) => {
  expect(await decision(name, payload, inputs)).toMatchObject({ command });
});

test('Dependabot gets a preview only with a kubeconfig among its own secrets', async () => {
  expect(await decision('pull_request', pull(), {}, 'dependabot[bot]')).toMatchObject({
    reason: expect.stringContaining('Dependabot'),
  });
  expect(await decision('pull_request', pull(), { kubeconfig: btoa(kubeconfig) }, 'dependabot[bot]')).toEqual({
    command: 'up',
  });
});

test.each([
  [{}, 'has no pull request'],
  [{ pr: '7' }, 'give "sha" too'],
  [{ pr: '#7' }, `"pr" must be a pull request's number`],
  [{ command: 'deploy' }, 'one of auto, up, down, gc, platforms'],
  [{ 'keep-on-failure': 'yes' }, '"keep-on-failure" must be true or false'],
  [{ ttl: '3' }, '"ttl" must be a duration with a unit'],
  [{ kubeconfig: '/home/runner/.kube/config' }, 'set the variable KUBECONFIG'],
  [{ command: 'down', name: 'x', 'dry-run': 'true' }, '"dry-run" goes with gc'],
])('the inputs %j are refused with their cause', async (inputs, message) => {
  await expect(decision('workflow_dispatch', {}, inputs)).rejects.toThrow(message);
});

const commented = (changes = {}) => ({
  action: 'created',
  issue: { number: 7, pull_request: {} },
  comment: { id: 1, body: '/slipway down', user: { login: 'maintainer' } },
  ...changes,
});

test.each([
  ['a command', 'answer', commented(), {}],
  ['a command, in a step with a name', 'answer', commented(), { name: 'shop' }],
  ['an edit', 'skip', commented({ action: 'edited' }), {}],
  ['a plain issue', 'skip', commented({ issue: { number: 7 } }), {}],
  [
    'a quotation',
    'skip',
    commented({ comment: { id: 1, body: '> /slipway down', user: { login: 'a' } } }),
    { name: 'x' },
  ],
  ["a workflow's own command", 'up', commented(), { pr: '7', sha: 'a'.repeat(40) }],
])('in a comment, %s leads to %s', async (_, command, payload, inputs) => {
  expect((await decision('issue_comment', payload, { kubeconfig, ...inputs })).command).toBe(command);
});
