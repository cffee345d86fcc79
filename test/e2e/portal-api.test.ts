import { once } from 'node:events';
import { createServer } from 'node:net';
import { gunzipSync } from 'node:zlib';
import SwaggerParser from '@apidevtools/swagger-parser';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Ajv } from 'ajv';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import openapi from '../../backstage-backend/openapi.json' with { type: 'json' };
import { becomes, endOfTask, eventsOf, json, listed, planted, site, startTask } from '../fixtures/portal-api/portal.ts';
import { images, kubectl, kubectlJson, until } from '../harness/cluster.ts';
import { confinedKubeconfig, get, uniqueRepo } from '../harness/slipway.ts';
import { shaOf } from '../portal/backend/repository-host.ts';
import { startPortal } from '../portal/start.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

const owner = uniqueRepo().replace('/', '-');
const [SHOP, BLOG] = [`${owner}/shop`, `${owner}/blog`];
const KEY = planted('key');
const env = { KEY: '${{ secrets.KEY }}', MADE: '${{ generated.made }}' };
const tell = 'echo "key $KEY, made $MADE, encoded $(printf %s "$KEY" | base64)"';
const fork = site('echo "$KEY" > /tmp/index.html', { env });
/** After a crash, it stays down until the test heals it. */
const fragile = site('[ -e /state/ran ] && until [ -e /tmp/healed ]; do sleep 0.1; done; touch /state/ran', {
  volumes: { state: { path: '/state', type: 'temporary' } },
});
const volumes = { notes: { path: '/notes' } };
/** Serves the name of the pod that first had its volume. */
const notes = site('[ -e /notes/by ] || hostname > /notes/by; cp /notes/by /tmp/index.html', { volumes });
const configOf = (files) => JSON.parse(files['slipway.yaml']);
const withConfig = (files, more) => ({ 'slipway.yaml': JSON.stringify({ ...configOf(files), ...more }) });
const flavoured = withConfig(site("echo ${{ vars.flavour }} ${{ vars.size || 'small' }} > /tmp/index.html"), {
  vars: { flavour: 'plain' },
});
const guarded = withConfig(site('echo guarded > /tmp/index.html'), {
  expose: { web: { service: 'web', port: 8080, access: 'token' } },
});
const migrate = { kind: 'job', image: images.busybox, command: ['sh', '-c', 'echo no such table; exit 1'] };
const chart = {
  'slipway.yaml': JSON.stringify({
    sources: [{ helm: { chart: './chart', values: { text: '${{ vars.text }}' } } }],
    expose: { web: { service: 'web', port: 8080 } },
  }),
  'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'chart/templates/web.yaml': `
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: ${images.busybox}
          command: [sh, -c, 'trap exit TERM; echo {{ .Values.text }} > /tmp/index.html; httpd -f -p 8080 -h /tmp & wait']
          readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 }
          resources: { requests: { cpu: 1m } }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 8080 }] }
`,
};
const repositories = {
  [SHOP]: {
    branches: {
      main: site(`${tell}; echo "\${{ vars.flavour }} \${#KEY}" > /tmp/index.html`, { env }),
      'fix/crash': site(`${tell}; exit 3`, { env }),
      typo: { 'slipway.yaml': 'engines:\n  web:\n    imag: x\n' },
    },
    tags: { 'v1.2.0': chart },
    forks: { 'pull/7/head': fork },
  },
  [BLOG]: {
    branches: {
      main: site('echo blog > /tmp/index.html'),
      greedy: site('true', { env }),
      fragile,
      notes,
      flavoured,
      guarded,
      'bad-job': withConfig(site('true'), { engines: { ...configOf(site('true')).engines, migrate } }),
      'no-image': site('true', { image: 'local.test/absent:1' }),
      slow: site('sleep 600 & wait'),
    },
  },
};

// A cluster that hangs up on every request.
const dead = createServer((socket) => socket.destroy());
let portal, shop, crashed;
const at = ({ name }, rest = '') => `/environments/local/${name}${rest}`;
const messageOf = async (response) => `${response.status} ${(await response.json()).error.message}`;

beforeAll(async () => {
  await once(dead.listen(0, '127.0.0.1'), 'listening');
  const chart = `oci://127.0.0.1:${dead.address().port}/app`;
  repositories[SHOP].branches.remote = { 'slipway.yaml': JSON.stringify({ sources: [{ helm: { chart } }] }) };
  const kubeconfig = JSON.stringify({
    clusters: [{ name: 'c', cluster: { server: `https://127.0.0.1:${dead.address().port}` } }],
    users: [{ name: 'u', user: { token: planted('token') } }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'c',
  });
  const cluster = { kubeconfigFile: confinedKubeconfig };
  const slipway = {
    clusters: [
      { name: 'local', ...cluster },
      { name: 'away', kubeconfig },
    ],
    launch: { repositories: [{ repo: SHOP.toUpperCase(), secrets: { KEY } }], maxPerUser: 100 },
  };
  const backend = { auth: { externalAccess: [{ type: 'static', options: { token: planted('ci'), subject: 'ci' } }] } };
  portal = await startPortal({ cluster, repositories, config: { slipway, backend } });
  [shop, crashed] = await Promise.all([
    portal.launch('guest', { entityRef: 'component:default/shop', vars: { flavour: 'mint' }, ttl: '2h' }),
    portal.launch('guest', { entityRef: 'shop', ref: 'fix/crash' }),
  ]);
  expect(shop.error).toBeUndefined();
});

afterAll(async () => {
  dead.close();
  if (!portal) return;
  await Promise.all((await listed(portal, `search=${owner}`)).map((one) => portal.api('admin', 'DELETE', at(one))));
  await portal.stop();
});

const BODIES = {
  restart: { engine: 'web' },
  extend: { duration: '1h' },
  pin: { pinned: true },
  launches: { entityRef: 'blog' },
};
const ROUTES = [
  ...Object.entries(openapi.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  ),
  ['GET', '/openapi.json'],
];
const fill = (path, launch = shop) =>
  path
    .replace('{cluster}', 'local')
    .replace('{name}', launch.name)
    .replace('{id}', launch.id)
    .replace('/launch-form', '$&?entityRef=shop');
const call = (user, method, path, launch) =>
  portal.api(user, method, fill(path, launch), method === 'POST' ? (BODIES[path.split('/').pop()] ?? {}) : undefined);
const isOpenToAll = (method, path) => method === 'GET' && !/logs|dump/.test(path);

describe.each(ROUTES)('%s %s', (method, path) => {
  test('answers 401 without credentials, and with forged ones', async () => {
    const [header, claims] = (await portal.token('admin')).split('.');
    const forged = [header, claims, (await portal.token('guest')).split('.')[2]].join('.');
    for (const headers of [{}, { authorization: `Bearer ${forged}` }]) {
      expect((await fetch(`${portal.url}/api/slipway${fill(path)}`, { method, headers })).status).toBe(401);
    }
  });

  test('answers 403 to a user whom the policy denies', async () => {
    expect(await messageOf(await call('barred', method, path))).toMatch(/^403 .* permission slipway\.environment\./);
  });
});

describe('access', () => {
  const forOwners = ROUTES.filter(([method, path]) => path.includes('{name}') && !isOpenToAll(method, path));

  test.each(forOwners)(
    "under an allow-all policy, %s %s is refused on another group's environment",
    async (method, path) => {
      expect(await messageOf(await call('outsider', method, path))).toMatch(/^403 .*neither yours nor your group's/);
    },
  );

  test.each(forOwners)('the policy has the last word on %s %s, even for an owner', async (method, path) => {
    expect(await messageOf(await call('viewer', method, path))).toMatch(/^403 .* permission slipway/);
  });

  test('the list tells each user what they may do, and a diagnosis shows log lines only to who may read them', async () => {
    await becomes(portal, crashed.name, 'failed');
    const seenBy = async (user) => (await listed(portal, `search=${crashed.name}`, user))[0];
    const all = { logs: true, manage: true, delete: true };
    expect(await seenBy('teammate')).toMatchObject({ mine: true, can: all, components: ['component:default/shop'] });
    expect(await seenBy('admin')).toMatchObject({ mine: false, can: all, ownerRef: 'user:default/guest' });
    expect((await seenBy('teammate')).diagnosis.logs.join()).toContain('key ');
    expect(await seenBy('outsider')).toMatchObject({ can: { logs: false, manage: false, delete: false } });
    for (const path of [`/environments?search=${crashed.name}`, at(crashed), at(crashed, '/events')]) {
      expect(JSON.stringify(await json(portal.api('outsider', 'GET', path)))).not.toContain(', made ');
    }
  });

  test("a conditional policy hides other people's environments", async () => {
    expect(await listed(portal, `search=${owner}`, 'contractor')).toEqual([]);
    expect((await portal.api('contractor', 'GET', at(shop))).status).toBe(403);
  });

  test("a service's token reads, and is no owner", async () => {
    const send = (method) =>
      fetch(`${portal.url}/api/slipway${at(shop)}`, { method, headers: { authorization: `Bearer ${planted('ci')}` } });
    expect([(await send('GET')).status, (await send('DELETE')).status]).toEqual([200, 403]);
  });

  test('only its starter sees a launch, and only an administrator sweeps', async () => {
    expect((await portal.api('teammate', 'GET', `/launches/${shop.id}`)).status).toBe(404);
    expect(await messageOf(await portal.api('guest', 'POST', '/sweep', { dryRun: true }))).toMatch(/^403 .*admins/);
  });
});

describe('secrets', () => {
  test("a launch gets its variables, its lifetime and its repository's secrets", async () => {
    expect(await get(shop.url)).toMatchObject({ status: 200, body: `mint ${KEY.length}\n` });
    const { expiresAt, commit } = await json(portal.api('guest', 'GET', at(shop)));
    expect(Math.round((Date.parse(expiresAt) - Date.now()) / 3_600_000)).toBe(2);
    expect(commit).toMatchObject({ sha: shaOf(repositories[SHOP].branches.main), branch: 'main' });
    expect(shop.identity.name).toBe('guest/main');
  });

  test("another repository's launch does not get them", async () => {
    const launch = await portal.launch('guest', { entityRef: 'blog', ref: 'greedy' });
    expect(launch).toMatchObject({
      state: 'failed',
      created: false,
      error: expect.stringMatching(/KEY[^]*administrator/),
    });
  });

  test.each(['pull/7/head', shaOf(fork)])("nor does a fork's commit, asked for as %s", async (ref) => {
    const launch = await portal.launch('outsider', { entityRef: 'shop', ref });
    expect(launch).toMatchObject({ state: 'failed', created: false, error: expect.stringContaining("fork's") });
  });

  test.each(['running', 'crashing'])('no reply and no log holds one, though the %s app prints it', async (which) => {
    const launch = which === 'running' ? shop : crashed;
    const { items } = await kubectlJson('get', 'secrets', '-n', `preview-${launch.name}`);
    const stored = items.flatMap(({ data }) => Object.entries(data)).filter(([key]) => /MADE$/.test(key));
    const values = [KEY, atob(stored[0][1]), planted('token')];
    const replies = { launch: JSON.stringify(launch), log: portal.log() };
    for (const [method, path] of ROUTES.filter(([method, path]) => method === 'GET' && !/changes|removal/.test(path))) {
      const response = await call('guest', method, path, launch);
      expectWithNote(response.status, path).toBe(200);
      const bytes = Buffer.from(await response.arrayBuffer());
      replies[path.split('/').pop()] = String(path.endsWith('dump') ? gunzipSync(bytes) : bytes);
    }
    // Or else the secret would be absent for want of any output.
    for (const name of ['logs', 'dump']) expectWithNote(replies[name], name).toContain(', made ');
    for (const [name, text] of Object.entries(replies)) {
      for (const value of values.flatMap((one) => [one, btoa(one)])) expectWithNote(text, name).not.toContain(value);
    }
  });
});

describe('what goes wrong', () => {
  test('a crash fails the launch with its cause, and the environment stays to be looked into', async () => {
    expect(crashed).toMatchObject({ state: 'failed', created: true, diagnosis: { cause: 'crash', engine: 'web' } });
    expect(crashed.error).toContain('code 3');
    expect(await json(portal.api('guest', 'GET', at(crashed)))).toMatchObject({ status: 'failed' });
  });

  test.each([
    ['typo', /slipway\.yaml:3.*imag/],
    ['remote', /may not fetch oci:/],
    ['absent', /has no branch, tag or commit "absent"/],
  ])('launching the ref %s says what is wrong with it', async (ref, reason) => {
    expect((await portal.launch('guest', { entityRef: 'shop', ref })).error).toMatch(reason);
  });

  test.each([
    ['POST', '/launches', { entityRef: 'absent' }, /^404 The catalog has no absent/],
    ['POST', '/launches', { entityRef: 'group:default/payments' }, /^400 .*github.com\/project-slug/],
    ['POST', '/launches', { entityRef: 'shop', ttl: '4' }, /^400 The lifetime must be a duration/],
    ['POST', '/launches', { entityRef: 'shop', secrets: {} }, /^400 The request has no field "secrets"/],
    ['POST', '/launches', {}, /^400 The component is missing\.$/],
    ['POST', '/launches', { entityRef: 'shop', ref: 'a b' }, /^400 The branch is not the name of a branch/],
    ['POST', '/launches', { entityRef: 'shop', name: 'x'.repeat(101) }, /^400 The name is too long. Use at most 100/],
    ['POST', '/launches', { entityRef: 'shop', vars: { count: 2 } }, /^400 The variable count must be text\.$/],
    ['POST', '/environments/local/{name}/link', {}, /^404 guest\/main of .* needs no link/],
    ['POST', '/launches', { entityRef: 'shop', vars: { big: 'x'.repeat(200_000) } }, /^413 .*limit of 100 kB/],
    ['POST', '/launches', { entityRef: 'shop', cluster: 'mars' }, /^404 .*local, away/],
    ['POST', '/environments/local/{name}/extend', { duration: 'soon' }, /^400 .*duration/],
    ['POST', '/environments/local/{name}/restart', { engine: 'absent' }, /^40[04] .*absent/],
    ['GET', '/environments?limit=1000', undefined, /^400 "limit" must be at most 200/],
    ['GET', '/environments/local/absent', undefined, /^404 /],
    ['DELETE', '/environments/local/..%2Fkube-system', undefined, /^40[04] /],
  ])('bad input to %s %s is refused with the reason (%#)', async (method, path, body, reason) => {
    expect(await messageOf(await portal.api('guest', method, fill(path), body))).toMatch(reason);
  });

  test('the logs of an engine that does not exist end in an error that names it', async () => {
    const events = await eventsOf(await portal.api('guest', 'GET', at(shop, '/logs?engine=absent')));
    expect(events).toEqual([{ type: 'error', message: expect.stringContaining('absent') }]);
  });

  test('an unreachable cluster is named, and hides no other', async () => {
    const page = await until('the cluster to be given up on', async () => {
      const current = await json(portal.api('guest', 'GET', `/environments?repo=${SHOP}`));
      return current.clusters[1].state === 'unreachable' && current;
    });
    expect(page.clusters).toEqual([
      { name: 'local', state: 'connected' },
      { name: 'away', state: 'unreachable', message: expect.stringContaining('Could not reach') },
    ]);
    expect(page.total).toBe(2);
    expect((await portal.api('guest', 'GET', `/environments/away/${shop.name}`)).status).toBe(503);
    expect((await portal.api('guest', 'POST', '/launches', { entityRef: 'blog', cluster: 'away' })).status).toBe(503);
  });
});

describe('a crash', () => {
  test.concurrent('the list shows a crash, and then the recovery', async () => {
    const { name } = await portal.launch('guest', { entityRef: 'blog', ref: 'fragile' });
    const inPod = (...command) => kubectl('exec', '-n', `preview-${name}`, 'deploy/web', '--', ...command);
    await becomes(portal, name, 'ready');
    await inPod('killall', 'httpd').catch(() => {});
    expect(await becomes(portal, name, 'degraded')).toMatchObject({ diagnosis: { engine: 'web' } });
    await until('the container to start again', () => inPod('touch', '/tmp/healed').then(() => true));
    expect((await becomes(portal, name, 'ready')).diagnosis).toBeUndefined();
  });

  test.concurrent("a template's task, which any user may open, has the cause but no log line or URL", async () => {
    const values = { component: 'component:default/shop', ref: 'fix/crash', name: 'by-template' };
    const seen = await endOfTask(portal, await startTask(portal, await portal.token('guest'), values));
    expect(seen).toContain('exited with code 3');
    expect(seen).not.toMatch(/, made |preview\.localhost/);
  });
});

describe('a second thought', () => {
  const unsettled = async (name) =>
    (await json(portal.api('guest', 'GET', '/launches'))).items.filter((launch) => launch.name === name);

  test.concurrent(
    'a bad relaunch is rolled back with its data and stays on show, and a reset empties the volume',
    async () => {
      const request = { entityRef: 'blog', ref: 'notes', name: 'guest/notes' };
      const first = await portal.launch('guest', { entityRef: 'blog', ref: 'notes' });
      const written = (await get(first.url)).body;

      repositories[BLOG].branches.notes = site('exit 3', { volumes });
      const failed = await portal.launch('guest', request);
      expect(failed).toMatchObject({ name: first.name, state: 'failed', diagnosis: { cause: 'crash' } });
      await becomes(portal, first.name, 'rolled-back');
      expect(await get(first.url)).toMatchObject({ status: 200, body: written });

      repositories[BLOG].branches.notes = repositories[SHOP].branches.typo;
      const mistaken = await portal.launch('guest', request);
      expect(await unsettled(first.name)).toMatchObject([{ id: mistaken.id, error: expect.stringContaining('imag') }]);
      expect((await portal.api('guest', 'DELETE', `/launches/${mistaken.id}`)).status).toBe(204);
      expect(await unsettled(first.name)).toEqual([]);

      await json(portal.api('guest', 'POST', at(first, '/reset'), {}));
      await until('the reset to end', async () => {
        const { status, data } = await json(portal.api('guest', 'GET', at(first)));
        return status !== 'deploying' && data?.reset;
      });
      const afresh = await get(first.url);
      expect(afresh.status).toBe(200);
      expect(afresh.body).not.toBe(written);
      expect(portal.log()).toContain('"actionType":"reset"');
    },
  );

  test.concurrent("the actions registry's actions work as their user, and refuse whom the page refuses", async () => {
    const path = (action) => `/.backstage/actions/v1/actions/slipway:${action}/invoke`;
    const invoke = async (action, input) => (await json(portal.api('guest', 'POST', path(action), input))).output;
    expect(await invoke('list-environments', { search: crashed.name })).toMatchObject({ total: 1 });
    expect(await invoke('get-environment', { name: crashed.name })).toMatchObject({ diagnosis: { engine: 'web' } });
    expect((await invoke('get-environment-logs', { name: shop.name })).lines.join()).toMatch(/^web: key /);
    for (const action of ['get-environment-logs', 'wake-environment', 'reset-environment', 'delete-environment']) {
      const refusal = await portal.api('outsider', 'POST', path(action), { name: shop.name });
      expect(await messageOf(refusal)).toMatch(/^403 .*neither yours nor your group's/);
    }
    const headers = { authorization: `Bearer ${planted('ci')}`, 'content-type': 'application/json' };
    const url = `${portal.url}/api/slipway${path('list-environments')}`;
    expect(await messageOf(await fetch(url, { method: 'POST', headers, body: '{}' }))).toMatch(/^403 .*signed-in/);

    const { id, name } = await invoke('launch-environment', { entityRef: 'blog', name: 'by-action' });
    await until('the launch to succeed', async () => (await invoke('get-launch', { id })).state === 'succeeded', 120);
    expect(await invoke('delete-environment', { name })).toEqual({});
  });

  test.concurrent("cancelling a template's task stops its launch, and removes the new environment", async () => {
    const token = await portal.token('guest');
    const id = await startTask(portal, token, { component: 'component:default/blog', ref: 'slow' });
    const { name } = await until(
      'its environment',
      async () => (await listed(portal, `search=guest/slow&repo=${BLOG}`))[0],
    );
    const headers = { authorization: `Bearer ${token}` };
    await json(fetch(`${portal.url}/api/scaffolder/v2/tasks/${id}/cancel`, { method: 'POST', headers }));
    const ended = async () => (await unsettled(name)).find(({ state }) => state === 'failed');
    expect(await until('the launch to end', ended)).toMatchObject({ error: 'The launch was stopped.', created: false });
    await until('it to go', async () =>
      (await listed(portal, `search=${name}`)).every(({ status }) => status === 'terminating'),
    );
  });
});

describe('a launch', () => {
  const detailOf = (launch, user = 'guest') => json(portal.api(user, 'GET', at(launch)));

  test.concurrent('keeps its variables, offers them again, and refuses a misspelt one', async () => {
    const request = { entityRef: 'blog', ref: 'flavoured' };
    const form = (user) => json(portal.api(user, 'GET', `/launch-form?${new URLSearchParams(request)}`));
    const [flavour, size] = [
      { name: 'flavour', default: 'plain', isRequired: false },
      { name: 'size', default: 'small', isRequired: false },
    ];
    expect((await form('guest')).variables).toEqual([flavour, size]);

    const first = await portal.launch('guest', { ...request, vars: { flavour: 'mint' }, ttl: '2d' });
    const { relaunch } = await detailOf(first);
    expect(await portal.launch('guest', { ...relaunch, ttl: '1h' })).toMatchObject({
      name: first.name,
      state: 'succeeded',
    });
    expect((await get(first.url)).body).toBe('mint small\n');
    expect((await form('guest')).variables).toEqual([{ ...flavour, last: 'mint' }, size]);
    expect((await form('teammate')).variables).toEqual([flavour, size]);
    const { variables, expiresAt } = await detailOf(first);
    expect(variables.map(({ name, value }) => `${name}=${value}`)).toEqual(['flavour=mint', 'size=small']);
    expect(Date.parse(expiresAt) - Date.now()).toBeLessThanOrEqual(3_600_000);
    expect(JSON.stringify(await detailOf(first, 'outsider'))).not.toMatch(/mint|relaunch/);

    const misspelt = await portal.launch('guest', { ...request, vars: { flavour: 'lime', saiz: 'large' } });
    expect(misspelt.error).toMatch(/no variable "saiz"\. .*size/);
    expect((await form('guest')).variables).toEqual([{ ...flavour, last: 'lime' }, size]);
    expect((await get(first.url)).body).toBe('mint small\n');
  });

  test.concurrent(
    "of a tag renders its Helm chart, in a repository whose secrets a fork's commit can't have",
    async () => {
      const request = { entityRef: 'shop', ref: 'v1.2.0' };
      expect((await portal.launch('teammate', request)).error).toMatch(
        /vars\.text, which has no value\. Add it to the launch's/,
      );
      const launch = await portal.launch('teammate', { ...request, vars: { text: 'charted' } });
      expect(launch).toMatchObject({ state: 'succeeded', identity: { name: 'teammate/v1.2.0' } });
      expect((await get(launch.url)).body).toBe('charted\n');
      const { commit, timeline } = await detailOf(launch);
      expect(commit.sha).toBe(shaOf(chart));
      expect(timeline[0].message).toBe(`Creating teammate/v1.2.0 of ${SHOP}`);
      expect(timeline).toContainEqual(expect.objectContaining({ engine: 'web', state: 'ready' }));
    },
  );

  test.concurrent("whose job fails has the job's last lines, and their stream ends", async () => {
    const launch = await portal.launch('guest', { entityRef: 'blog', ref: 'bad-job' });
    const read = async () => eventsOf(await portal.api('guest', 'GET', at(launch, '/logs?engine=migrate&follow=true')));
    const ending = [{ type: 'line', line: { text: 'no such table' } }, { type: 'end' }];
    expect((await read()).slice(-2)).toMatchObject(ending);
    await kubectl('delete', 'jobs', '--all', '--cascade=foreground', '-n', `preview-${launch.name}`);
    expect((await read()).slice(-2)).toMatchObject(ending);
  });

  test.concurrent('whose image is missing tells an MCP client why it has no logs', async () => {
    const requestInit = { headers: { authorization: `Bearer ${await portal.token('guest')}` } };
    const client = new Client({ name: 'test', version: '1.0.0' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${portal.url}/api/mcp-actions/v1`), { requestInit }),
    );
    onTestFinished(() => client.close());
    const use = (tool, input) => client.callTool({ name: `slipway.${tool}`, arguments: input });
    expect((await client.listTools()).tools).toHaveLength(8);

    const { id, name } = (await use('launch-environment', { entityRef: 'blog', ref: 'no-image' })).structuredContent;
    await until(
      'the launch to fail',
      async () => (await use('get-launch', { id })).structuredContent.state === 'failed',
    );
    const logs = await use('get-environment-logs', { name });
    expect(logs.structuredContent).toEqual({ lines: [], whyNone: expect.stringContaining('local.test/absent:1') });
    expect(await use('wake-environment', { name: 'absent' })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('There is no environment absent') }],
    });
  });

  test.concurrent('behind a token gives a guest a link that expires, which no log holds', async () => {
    const launch = await portal.launch('guest', { entityRef: 'blog', ref: 'guarded' });
    const { url, expiresAt } = await json(portal.api('guest', 'POST', at(launch, '/link'), { duration: '2h' }));
    expect(Math.round((Date.parse(expiresAt) - Date.now()) / 3_600_000)).toBe(2);
    expect((await get(launch.url)).status).toBe(401);
    const cookie = (await get(url)).headers['set-cookie'].map((one) => one.split(';')[0]).join('; ');
    expect((await get(launch.url, { headers: { cookie } })).body).toBe('guarded\n');
    expect(portal.log()).toContain('"actionType":"link"');
    expect(portal.log()).not.toContain(new URL(url).search);
  });
});

test('replies are as the OpenAPI document describes them', async () => {
  const { paths } = await SwaggerParser.dereference(
    await json(portal.api('guest', 'GET', '/openapi.json')).then((served) => ({ ...served, openapi: '3.0.3' })),
  );
  const ajv = new Ajv({ strict: false });
  const described = Object.entries(paths).flatMap(([path, { get }]) => {
    const schema = get?.responses[200].content['application/json']?.schema;
    return schema && !path.endsWith('removal') ? [{ path, schema }] : [];
  });
  expect(described).toHaveLength(7);
  for (const { path, schema } of described) {
    for (const launch of [shop, crashed]) {
      const reply = await json(
        portal.api('guest', 'GET', fill(path, launch) + (path === '/environments' ? `?repo=${SHOP}` : '')),
      );
      expectWithNote(ajv.validate(schema, reply) || ajv.errorsText(), path).toBe(true);
    }
  }
});

test('a teammate extends, pins, sleeps, wakes, restarts and deletes an environment, and it is all on record', async () => {
  const post = (action, body = {}) => json(portal.api('teammate', 'POST', at(shop, `/${action}`), body));
  const changes = await portal.api('guest', 'GET', '/changes');
  const before = await json(portal.api('teammate', 'GET', at(shop)));
  const extended = await post('extend', { duration: '1h' });
  expect(Date.parse(extended.expiresAt) - Date.parse(before.expiresAt)).toBe(3_600_000);
  expect(await eventsOf(changes, ({ name }) => name === shop.name)).toEqual(
    expect.arrayContaining([{ type: 'sync' }, { type: 'change', cluster: 'local', name: shop.name, deleted: false }]),
  );
  expect(await post('pin', { pinned: true })).toMatchObject({ pinned: true, expiresAt: null });
  await until('the list to show the pin', async () => (await listed(portal, `search=${shop.name}`))[0].pinned);
  const shorter = await portal.api('guest', 'POST', '/launches', { entityRef: 'shop', ttl: '1h' });
  const label = `guest/main of ${SHOP}`;
  expect([shorter.status, (await shorter.json()).error]).toMatchObject([
    409,
    {
      message: expect.stringMatching(`^${label} is pinned.*Unpin`),
      environments: [{ cluster: 'local', name: shop.name, label }],
    },
  ]);

  expect(await post('sleep')).toMatchObject({ status: 'sleeping' });
  await becomes(portal, shop.name, 'sleeping');
  await post('wake');
  await becomes(portal, shop.name, 'ready');
  expect((await get(shop.url)).status).toBe(200);

  const logs = await portal.api('teammate', 'GET', at(shop, '/logs?follow=true'));
  const pods = new Set();
  const following = eventsOf(logs, ({ line }) => pods.add(line.pod).size > 1);
  await post('restart', { engine: 'web' });
  await following;
  expect(pods.size).toBe(2);

  expect((await portal.api('teammate', 'DELETE', at(shop))).status).toBe(204);
  await until('it to leave the list', async () => !(await listed(portal, `search=${shop.name}&status=ready`)).length);

  const audit = portal
    .log()
    .split('\n')
    .filter((line) => line.includes('"isAuditEvent":true'))
    .map((line) => JSON.parse(line));
  const deeds = (user, status) =>
    audit
      .filter(
        (event) =>
          event.actor.actorId === `user:default/${user}` && event.status === status && event.meta?.name === shop.name,
      )
      .map(({ eventId, meta }) => meta.actionType ?? eventId);
  expect(deeds('teammate', 'succeeded')).toEqual(['extend', 'pin', 'sleep', 'wake', 'restart', 'environment-delete']);
  expect(deeds('outsider', 'failed')).toContain('environment-delete');
});
