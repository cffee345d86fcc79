// A portal that reaches GitHub as an App and has two clusters, while one thing after another stops working for it.
import { createPublicKey, generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { decodeJwt, decodeProtectedHeader, jwtVerify, SignJWT } from 'jose';
import {
  becomes,
  endOfTask,
  eventsOf,
  gated,
  json,
  listed,
  openGate,
  site,
  startTask,
} from '../fixtures/portal-api/portal.ts';
import { runAction } from '../harness/action.ts';
import { until } from '../harness/cluster.ts';
import { startGitHub, tokens } from '../harness/github.ts';
import { startProxy } from '../harness/proxy.ts';
import { confinedKubeconfig, get, installSlipway, repository } from '../harness/slipway.ts';
import { startPortal } from '../portal/start.ts';

const [owner, limited, stranger] = ['team', 'busy', 'other'].map((name) => `${name}-${randomBytes(3).toString('hex')}`);
const branches = { main: site('echo up > /tmp/index.html'), slow: gated('slow') };
const repositories = {
  [`${owner}/shop`]: { branches },
  [`${limited}/blog`]: { branches },
  [`${stranger}/wiki`]: { branches },
};
/** An installation with the shared gate. */
const WEST = 'slipway-portal-west';
const appKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;
const signInKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
const pemOf = (key) => key.export({ format: 'pem', type: key.type === 'public' ? 'spki' : 'pkcs8' });

let github, west, portal;
/** The end of the rate limit on the account `limited`, in seconds since 1970, and the requests that it has refused. */
const limit = { until: 0, refused: 0 };

/** Every repository is private. */
function refuse({ url, headers }) {
  if (!url.startsWith('/repos/')) return undefined;
  if (!headers.authorization?.endsWith(tokens.app)) return { status: 404, json: { message: 'Not Found' } };
  if (!url.startsWith(`/repos/${limited}/`) || Date.now() >= limit.until * 1000) return undefined;
  limit.refused++;
  const told = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(limit.until) };
  return { status: 403, json: { message: 'API rate limit exceeded for installation ID 2.' }, headers: told };
}

async function answerApp({ route, token }) {
  if (!route.includes(' /app/')) return undefined;
  const isSigned = await jwtVerify(token, createPublicKey(appKey)).catch(() => false);
  if (!isSigned) return { status: 401, body: { message: 'A JSON web token could not be decoded' } };
  if (route === 'GET /app/installations')
    return { status: 200, body: [owner, limited].map((login, at) => ({ id: at + 1, account: { login } })) };
  const expiry = new Date(Date.now() + 3_600_000).toISOString();
  return { status: 201, body: { token: tokens.app, expires_at: expiry, repository_selection: 'all' } };
}

beforeAll(async () => {
  const [installation] = await Promise.all([
    installSlipway(WEST, ['--domain', 'portal-west.localhost', '--sleep-after', '1h']),
    startGitHub({ owners: [owner, limited] }).then((it) => (github = it)),
  ]);
  github.intercept(answerApp);
  west = await startProxy({ kubeconfig: installation.kubeconfig });
  const keys = repository({ private: pemOf(signInKey), public: pemOf(createPublicKey(signInKey)) });
  const key = { keyId: 'test', privateKeyFile: join(keys, 'private'), publicKeyFile: join(keys, 'public') };
  const app = {
    appId: 1,
    privateKey: pemOf(appKey),
    clientId: 'portal',
    clientSecret: 'unused',
    webhookSecret: 'unused',
  };
  const cluster = { kubeconfigFile: confinedKubeconfig };
  const clusters = [
    { name: 'local', ...cluster },
    { name: 'west', kubeconfigFile: west.kubeconfig, systemNamespace: WEST },
  ];
  portal = await startPortal({
    cluster,
    repositories,
    github: { host: 'github.example', apiUrl: github.apiUrl, apps: [app], refuse },
    config: {
      slipway: { clusters, launch: { maxPerUser: 100 } },
      auth: { keyStore: { provider: 'static', static: { keys: [key] } } },
    },
  });
});

afterAll(async () => {
  const left = portal ? (await Promise.all([owner, limited].map((one) => listed(portal, `search=${one}`)))).flat() : [];
  await Promise.all(left.map((one) => portal.api('admin', 'DELETE', at(one))));
  await portal?.stop();
  await Promise.all([github?.close(), west?.close()]);
});

const at = ({ cluster = 'local', name }, rest = '') => `/environments/${cluster}/${name}${rest}`;
const errorOf = async (response) => ({ status: response.status, ...(await response.json()).error });
const says = (pull, text) =>
  until(`the comment to say "${text}"`, async () => (await pull.comments())[0].body.includes(text), 90);

async function deployPullRequest(repo, files = branches.main) {
  const pull = await github.openPullRequest(repo);
  pull.opened.payload.pull_request.html_url = `https://github.example/${repo}/pull/${pull.number}`;
  const inputs = { kubeconfig: await readFile(confinedKubeconfig, 'utf8') };
  return { pull, running: runAction({ event: pull.opened, github, workspace: repository(files), inputs }) };
}

/** The user's token as Backstage would have issued it with this much time left. */
async function tokenWith(user, seconds) {
  const issued = await portal.token(user);
  const [header, claims] = [decodeProtectedHeader(issued), decodeJwt(issued)];
  const own = { sub: claims.sub, iat: claims.iat, exp: Math.floor(Date.now() / 1000) + seconds };
  const limitedHeader = { typ: 'vnd.backstage.limited-user', alg: header.alg, kid: header.kid };
  const uip = (await new SignJWT(own).setProtectedHeader(limitedHeader).sign(signInKey)).split('.')[2];
  return new SignJWT({ ...claims, ...own, uip }).setProtectedHeader(header).sign(signInKey);
}

describe('the portal', () => {
  test.concurrent('launches a private repository as the App, and says so where the App is not installed', async () => {
    const launch = await portal.launch('guest', { entityRef: 'shop' });
    expect((await get(launch.url)).body).toBe('up\n');
    const refusal = await errorOf(await portal.api('guest', 'POST', '/launches', { entityRef: 'wiki' }));
    expect(refusal).toMatchObject({ status: 400, message: expect.stringContaining('may not read it') });
  });

  test.concurrent("keeps a pull request's comment and deployment true through sleep, wake and delete", async () => {
    const repo = `${owner}/docs`;
    const { pull, running } = await deployPullRequest(repo);
    const environment = (await running).outputs;
    const states = () => github.deployments(repo).map(({ state }) => state);

    await json(portal.api('admin', 'POST', at(environment, '/sleep'), {}));
    await says(pull, 'is asleep');
    await json(portal.api('admin', 'POST', at(environment, '/wake'), {}));
    await says(pull, 'is ready');
    expect(states()).toEqual(['success']);

    await portal.api('admin', 'DELETE', at(environment));
    await says(pull, 'deleted in the portal');
    await until('the deployment to end', () => states().join() === 'inactive');
    expect(await pull.comments()).toHaveLength(1);
  });

  test.concurrent(
    'sends nothing during a rate limit, says how long it lasts, and updates the comment afterwards',
    async () => {
      const repo = `${limited}/docs`;
      const { pull, running } = await deployPullRequest(repo);
      const environment = (await running).outputs;
      limit.until = Math.ceil(Date.now() / 1000) + 30;

      const refusal = await errorOf(await portal.api('guest', 'POST', '/launches', { entityRef: 'blog' }));
      const message = 'The portal has used up its rate limit at GitHub. Try again in a minute.';
      expect(refusal).toMatchObject({ status: 503, message });
      expect((await portal.launch('guest', { entityRef: 'blog', ref: 'main' })).error).toBe(message);
      expect((await portal.api('admin', 'DELETE', at(environment))).status).toBe(204);

      await says(pull, 'deleted in the portal');
      await until('the deployment to end', () => github.deployments(repo)[0].state === 'inactive');
      expect(limit.refused).toBe(1);
    },
  );

  test.concurrent("says at a pull request's link that its first deploy failed, and where to read why", async () => {
    const repo = `${owner}/broken`;
    const { running } = await deployPullRequest(repo, site('echo private; exit 3'));
    const environment = await until('the environment', async () => (await listed(portal, `repo=${repo}`))[0]);
    expect((await running).exitCode).toBe(1);

    await until('it to be gone', async () => !(await listed(portal, `repo=${repo}`)).length);
    const url = `https://github.example/${repo}/pull/1`;
    expect(await errorOf(await portal.api('guest', 'GET', at(environment)))).toMatchObject({
      status: 404,
      message: `The deploy of ${repo}#1 failed, and the environment was removed. The pull request says why: ${url}`,
    });
    const removalFor = (user) => portal.api(user, 'GET', at(environment, '/removal'));
    const { reason, environment: last } = await json(removalFor('admin'));
    expect([reason, last.commit.url, last.diagnosis.cause]).toEqual(['failed', url, 'crash']);
    expect(last.diagnosis.logs).toContain('private');
    expect((await json(removalFor('outsider'))).environment.diagnosis.logs).toEqual([]);
    expect((await removalFor('contractor')).status).toBe(403);
  });

  test.concurrent(
    'lists a cluster that goes down as it last saw it, goes on with the other, and takes it up again',
    async () => {
      const launch = await portal.launch('guest', { entityRef: 'shop', name: 'west', cluster: 'west' });
      await becomes(portal, launch.name, 'ready');
      const westIs = (state) =>
        until(`west to be ${state}`, async () => {
          const page = await json(portal.api('guest', 'GET', '/environments?cluster=west'));
          return page.clusters[1].state === state && page;
        });

      west.intercept = () => 'reset';
      west.cut();
      const { items, clusters } = await westIs('unreachable');
      expect([items.map(({ name }) => name), clusters[0].state]).toEqual([[launch.name], 'connected']);
      expect(await errorOf(await portal.api('guest', 'DELETE', at(launch)))).toMatchObject({
        status: 503,
        message: expect.stringMatching(/^The cluster west can't be used now.* Try again/s),
      });
      expect(await portal.launch('guest', { entityRef: 'shop', name: 'east' })).toMatchObject({ state: 'succeeded' });

      west.intercept = undefined;
      await westIs('connected');
      expect(await json(portal.api('guest', 'POST', at(launch, '/sleep'), {}))).toMatchObject({ status: 'sleeping' });
      const { gate } = await becomes(portal, launch.name, 'sleeping');
      expect(gate).toMatchObject({ sleepAfter: '1h', wakesOnRequest: true });
      expect((await get(launch.url)).body).toBe('up\n');
      await becomes(portal, launch.name, 'ready');
    },
  );

  test.concurrent('ends streams and tasks with the sign-in that began them, and lets the launch finish', async () => {
    const token = await tokenWith('teammate', 30);
    const send = (path) => fetch(`${portal.url}/api/slipway${path}`, { headers: { authorization: `Bearer ${token}` } });
    const changes = await send('/changes');
    const task = await startTask(portal, token, { component: 'component:default/shop', ref: 'slow' });

    expect(await eventsOf(changes)).toContainEqual({ type: 'sync' });
    expect(await endOfTask(portal, task)).toContain('Your sign-in expired while this task waited');
    expect((await send('/environments')).status).toBe(401);

    const [{ name }] = (await json(portal.api('teammate', 'GET', '/launches'))).items;
    await openGate(name);
    await becomes(portal, name, 'ready');
  });
});
