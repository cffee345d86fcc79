import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { becomes, gated, json, listed, openGate, site } from '../fixtures/portal-api/portal.ts';
import { runAction } from '../harness/action.ts';
import { until } from '../harness/cluster.ts';
import { startGitHub, tokens } from '../harness/github.ts';
import { get, installSlipway, repository } from '../harness/slipway.ts';
import { startPortal } from '../portal/start.ts';

// An installation of its own, since the sweep and the limit per user look at every environment.
const systemNamespace = 'slipway-portal-races';
const page = (text) => site(`echo ${text} > /tmp/index.html`);
const repositories = { 'acme/shop': { branches: { main: page("${{ vars.count || 'main' }}"), slow: gated('slow') } } };

const sweep = { enabled: true, schedule: { frequency: { trigger: 'manual' }, timeout: { minutes: 2 } } };
const template = {
  apiVersion: 'scaffolder.backstage.io/v1beta3',
  kind: 'Template',
  metadata: { name: 'launch-and-delete' },
  spec: {
    type: 'environment',
    owner: 'platform',
    steps: [
      { id: 'launch', action: 'slipway:environment:create', input: { entityRef: 'shop', vars: { count: 2 } } },
      { id: 'remove', action: 'slipway:environment:delete', input: { name: '${{ steps.launch.output.name }}' } },
    ],
    output: { name: '${{ steps.launch.output.name }}', url: '${{ steps.launch.output.url }}' },
  },
};

let github, portal, installation;
const at = (name, rest = '') => `/environments/local/${name}${rest}`;
const isGone = (name) =>
  until(
    `${name} to go`,
    async () => !(await listed(portal, `search=${name}`)).some(({ status }) => status !== 'terminating'),
  );

async function action(event, files, host = 'github.example') {
  event.payload.pull_request.html_url = `https://${host}/${event.repo}/pull/${event.payload.number}`;
  const kubeconfig = await readFile(installation.kubeconfig, 'utf8');
  const env = { SLIPWAY_SYSTEM_NAMESPACE: systemNamespace };
  return runAction({ event, github, workspace: repository(files), inputs: { kubeconfig }, env });
}

beforeAll(async () => {
  [github, installation] = await Promise.all([startGitHub(), installSlipway(systemNamespace)]);
  portal = await startPortal({
    cluster: { kubeconfigFile: installation.kubeconfig, systemNamespace },
    repositories,
    github: { host: 'github.example', apiUrl: github.apiUrl, token: tokens.person },
    entities: [template],
    config: { slipway: { launch: { maxPerUser: 2 }, sweep } },
  });
});

afterAll(async () => {
  if (portal) await Promise.all((await listed(portal)).map(({ name }) => portal.api('admin', 'DELETE', at(name))));
  await Promise.all([portal?.stop(), github?.close()]);
});

describe('the portal beside the Action and other users', () => {
  test.concurrent('changes made during a deploy wait for it, and both sides are kept', async () => {
    const pull = await github.openPullRequest('acme/shop');
    const { name, url } = (await action(pull.opened, page('one'))).outputs;
    const push = await pull.push();
    const deploying = action(push, gated('two'));
    await becomes(portal, name, 'deploying');
    const changes = Promise.all([
      json(portal.api('guest', 'POST', at(name, '/pin'), { pinned: true })),
      json(portal.api('guest', 'POST', at(name, '/sleep'), {})),
    ]);
    await openGate(name);
    expect((await deploying).exitCode).toBe(0);
    await changes;
    const commit = { sha: push.payload.pull_request.head.sha };
    expect(await json(portal.api('guest', 'GET', at(name)))).toMatchObject({
      status: 'sleeping',
      pinned: true,
      commit,
    });

    await json(portal.api('guest', 'POST', at(name, '/wake'), {}));
    await openGate(name);
    await becomes(portal, name, 'ready');
    expect((await get(url)).body).toBe('two\n');

    await portal.api('guest', 'DELETE', at(name));
    await until('the comment to say so', async () => (await pull.comments())[0].body.includes('deleted in the portal'));
    expect(await pull.comments()).toHaveLength(1);
  });

  test.concurrent('deleting during a deploy leaves nothing, and the run does not fail', async () => {
    const pull = await github.openPullRequest('acme/blog');
    const deploying = action(pull.opened, gated('never'));
    const { name } = await until('the environment', async () => (await listed(portal, 'repo=acme/blog'))[0]);
    expect((await portal.api('admin', 'DELETE', at(name))).status).toBe(204);
    expect((await deploying).exitCode).toBe(0);
    await isGone(name);
    expect(github.deployments('acme/blog').filter(({ state }) => ['success', 'in_progress'].includes(state))).toEqual(
      [],
    );
  });

  test.concurrent(
    "the scheduled sweep removes a closed pull request's environment and says so there, and a dry run only tells",
    async () => {
      const pull = await github.openPullRequest('acme/docs');
      // Its preview is of a repository of the same name on another GitHub, so this closing says nothing about it.
      const twin = await github.openPullRequest('acme/twin');
      const [{ outputs }] = await Promise.all([
        action(pull.opened, page('docs')),
        action(twin.opened, page('twin'), 'other.example'),
      ]);
      const { name } = outputs;
      await Promise.all([pull.close(), twin.close()]);
      const { clusters } = await json(portal.api('admin', 'POST', '/sweep', { dryRun: true }));
      expect(clusters).toMatchObject([{ swept: [{ name, action: 'removed', reason: 'closed' }] }]);
      expect(clusters[0].problems).toEqual([expect.stringMatching(/acme\/twin.* is not on github.example/)]);
      expect(await json(portal.api('admin', 'GET', at(name)))).toMatchObject({ status: 'ready' });
      expect((await portal.api('admin', 'POST', '/.backstage/scheduler/v1/tasks/slipway-sweep/trigger')).status).toBe(
        200,
      );
      await until('the comment to say so', async () => (await pull.comments())[0].body.includes('was removed'));
      await isGone(name);
      expect(await listed(portal, 'repo=acme/twin')).toMatchObject([{ status: 'ready' }]);
    },
  );

  test.concurrent('a template launches and deletes as its user, and cannot do what that user may not', async () => {
    const run = async (user) => {
      const headers = { authorization: `Bearer ${await portal.token(user)}`, 'content-type': 'application/json' };
      const tasks = `${portal.url}/api/scaffolder/v2/tasks`;
      const body = JSON.stringify({ templateRef: 'template:default/launch-and-delete', values: {} });
      const { id } = await json(fetch(tasks, { method: 'POST', headers, body }));
      const end = async () =>
        (await json(fetch(`${tasks}/${id}/events`, { headers }))).find(({ type }) => type === 'completion');
      return (await until('the task to end', end)).body;
    };
    const [allowed, refused] = await Promise.all([run('teammate'), run('viewer')]);
    expect(allowed).toMatchObject({
      output: { name: expect.stringContaining('teammate'), url: expect.stringMatching(/^http/) },
    });
    await isGone(allowed.output.name);
    expect(refused.error.message).toContain('slipway.environment.create');
  });

  test.concurrent('launches made at once do not get a user past their limit', async () => {
    const start = (name) => portal.api('outsider', 'POST', '/launches', { entityRef: 'shop', ref: 'slow', name });
    const replies = await Promise.all(['a', 'b', 'c', 'd'].map(start));
    expect(replies.map(({ status }) => status).sort()).toEqual([202, 202, 409, 409]);
    expect((await replies.find(({ ok }) => !ok).json()).error.message).toMatch(/limit of 2 .* Delete one first/);
    for (const reply of replies.filter(({ ok }) => ok)) {
      const { id, name } = await reply.json();
      await becomes(portal, name, 'deploying');
      await portal.api('outsider', 'DELETE', at(name));
      const ended = async () => (await json(portal.api('outsider', 'GET', `/launches/${id}`))).error;
      expect(await until('the launch to end', ended)).toContain('deleted meanwhile');
    }
  });
});
