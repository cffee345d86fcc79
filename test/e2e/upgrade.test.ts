import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parseAllDocuments } from 'yaml';
import { unpackRelease } from '../fixtures/release/release.ts';
import { adminKubeconfig, images, kubectl, mirrorEnv, toolsPath } from '../harness/cluster.ts';
import { poolFlags, uniqueName } from '../harness/safety/installation.ts';
import { get, repository, slipway, uniqueRepo } from '../harness/slipway.ts';
import { eventually } from '../jest/extensions.ts';

const release = unpackRelease();
const systemNamespace = uniqueName('upgrade');
const repo = uniqueRepo();
/** CI keeps the credential that 0.1.0 issued, also after the new `install`. */
const env = { KUBECONFIG: join(repository(), 'kubeconfig'), SLIPWAY_SYSTEM_NAMESPACE: systemNamespace };
const admin = { ...env, KUBECONFIG: adminKubeconfig };

async function old(args: string[], options = {}) {
  const all = { cwd: release, env, ...options };
  const cli = join(release, 'cli/bin/slipway.js');
  return (await execa(process.execPath, [cli, ...args], { ...all, env: { PATH: toolsPath, ...mirrorEnv, ...all.env } }))
    .stdout;
}

async function today(args: string[], options = {}) {
  return String((await slipway(args, { env, reject: true, ...options })).stdout);
}

beforeAll(async () => {
  const flags = ['--domain', 'upgrade.localhost', '--node-image', images.node, '--allow-cluster-kind', 'ClusterRole'];
  await old(['install', ...flags, ...poolFlags(systemNamespace, { from: 20040, to: 20044 })], { env: admin });
  writeFileSync(env.KUBECONFIG, await old(['kubeconfig'], { env: admin }), { mode: 0o600 });
});

afterAll(async () => {
  const left = JSON.parse(await today(['list', '--json']));
  await Promise.all(left.map(({ name }) => today(['down', name])));
  await today(['uninstall'], { env: admin });
});

describe('what 0.1.0 planned, this release plans with the same workloads and hosts', () => {
  const read = (file) => readFileSync(join(release, file), 'utf8');
  const compose = { 'compose.yaml': `services: { web: { image: ${images.busybox}, ports: ['8080:80'] } }` };
  const examples = globSync('examples/**/{slipway,compose}.yaml', { cwd: release }).map((file) => [
    file,
    () => join(release, dirname(file)),
  ]);
  const blocks = globSync(['README.md', 'docs/*.md'], { cwd: release }).flatMap((page) =>
    [...read(page).matchAll(/^```yaml\n(# slipway\.yaml[^]*?)^```/gm)].map(([, text], index) => [
      `${page}, config ${index + 1}`,
      // One of them shows only the key that it is about.
      () =>
        repository({
          ...compose,
          'slipway.yaml': /^(engines|sources):/m.test(text) ? text : `${text}sources: [compose: compose.yaml]`,
        }),
    ]),
  );

  function outline(plan: string) {
    const objects = parseAllDocuments(plan).map((document) => document.toJS());
    const workloads = objects.filter(({ kind }) => /^(Deployment|StatefulSet|Job|Pod)$/.test(kind));
    return {
      workloads: workloads.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort(),
      hosts: [...new Set(plan.match(/[\w-]+\.upgrade\.localhost/g))].sort(),
    };
  }

  test.each([...examples, ...blocks])('%s', async (name, folder) => {
    const args = ['plan', '--repo', repo, '--pr', '9', '--sha', 'a'.repeat(40)];
    const cwd = folder();
    const config = name.endsWith('compose.yaml') ? '' : readFileSync(join(cwd, 'slipway.yaml'), 'utf8');
    for (const [, secret] of config.matchAll(/\{\{ secrets\.(\w+)/g)) args.push('--secret', `${secret}=a-secret-value`);
    if (name.includes('kurtosis')) args.push('--var', 'version=1.0.0');
    const [before, now] = (await Promise.all([old(args, { cwd }), today(args, { cwd })])).map(outline);
    expect(before.workloads).not.toEqual([]);
    expect(now).toEqual(before);
  });
});

describe('the environments that 0.1.0 deployed', () => {
  /** Each engine serves its version, the generated secret, and an id that it wrote to its volume on its first start. */
  function checkout(version: string, start = 'true') {
    const script = `${start}; [ -f /data/id ] || cat /proc/sys/kernel/random/uuid >/data/id
      echo "$VERSION $WORD $(cat /data/id)" >/tmp/index.html; trap exit TERM; httpd -f -p 8080 -h /tmp & wait`;
    const engine = {
      image: images.busybox,
      command: ['sh', '-c', script],
      env: { VERSION: version, WORD: '${{ generated.word }}' },
      ports: { http: 8080 },
      volumes: { data: { path: '/data' } },
    };
    const expose = { web: { port: 8080, access: 'token' }, raw: { service: 'db', port: 8080, protocol: 'tcp' } };
    return repository({ 'slipway.yaml': { engines: { web: engine, db: { ...engine, kind: 'stateful' } }, expose } });
  }

  const [AWAKE, ASLEEP, AWAKE_LATER, ASLEEP_LATER, ASLEEP_LAST] = [1, 2, 3, 4, 5];
  const deployed = new Map();
  const identity = (pr) => ['--repo', repo, '--pr', String(pr)];
  const list = async () => JSON.parse(await today(['list', '--repo', repo, '--json']));
  const listed = async (pr) => (await list()).find(({ name }) => name === deployed.get(pr).name);
  const addressesOf = ({ endpoints }) => Object.values(endpoints).map(({ url }) => url);

  /** By the addresses and the token that 0.1.0 gave out. */
  async function answersOf({ endpoints: { web, raw }, token }) {
    const replies = await Promise.all([
      get(web.url, { headers: { 'x-slipway-token': token } }),
      execa('curl', ['-sS', '--noproxy', '*', '--max-time', '20', `http://${raw.host}:${raw.port}`]),
    ]);
    return [replies[0].body.trim(), replies[1].stdout.trim()];
  }

  async function expectToServe(pr, version, status = 'ready') {
    const environment = deployed.get(pr);
    expect(await answersOf(environment)).toEqual(environment.answers.map((answer) => answer.replace('v1', version)));
    expect((await get(environment.endpoints.web.url)).status).toBe(401);
    expect(await today(['token', ...identity(pr)])).toBe(environment.token);
    const now = await listed(pr);
    expect([now.status, addressesOf(now)]).toEqual([status, addressesOf(environment)]);
  }

  async function expectListed(pr, status) {
    const { name, namespace, identity, createdAt, expiresAt } = deployed.get(pr);
    const now = await listed(pr);
    expect(now).toMatchObject({
      name,
      namespace,
      identity,
      createdAt,
      status,
      ...(status === 'ready' && { expiresAt }),
    });
    expect(addressesOf(now)).toEqual(addressesOf(deployed.get(pr)));
  }

  async function update(pr, version) {
    await today(['up', ...identity(pr)], { cwd: checkout(version) });
    await expectToServe(pr, version);
  }

  async function wakeAndUpdate(pr) {
    await expectListed(pr, 'sleeping');
    await today(['wake', ...identity(pr)]);
    await expectToServe(pr, 'v1');
    await update(pr, 'v2');
  }

  async function remove(...prs) {
    await Promise.all(prs.map((pr) => today(['down', ...identity(pr)])));
    const namespaces = prs.map((pr) => `namespace/${deployed.get(pr).namespace}`);
    await kubectl('wait', '--for=delete', '--timeout=120s', ...namespaces);
  }

  const openPorts = () =>
    kubectl('get', 'service', systemNamespace, '-n', 'edge', '--ignore-not-found', '-o=jsonpath={.spec.ports[*].port}');

  beforeAll(async () => {
    const deploy = async (pr) => {
      const environment = JSON.parse(await old(['up', ...identity(pr), '--json'], { cwd: checkout('v1') }));
      environment.token = await old(['token', ...identity(pr)]);
      // That release could end before its gate reached the engine.
      const isWhole = expect.stringMatching(/^v1 \w{16,} [-\w]{36}$/);
      const read = async () => (environment.answers = await answersOf(environment));
      await eventually(read, { interval: 500 }).toEqual([isWhole, isWhole]);
      deployed.set(pr, environment);
      if (pr !== AWAKE && pr !== AWAKE_LATER) await old(['sleep', ...identity(pr)]);
    };
    await Promise.all([AWAKE, ASLEEP, AWAKE_LATER, ASLEEP_LATER, ASLEEP_LAST].map(deploy));
  });

  test('are listed, woken, updated and removed with nothing lost, before a new install', async () => {
    await expectListed(AWAKE, 'ready');
    await Promise.all([update(AWAKE, 'v2'), wakeAndUpdate(ASLEEP)]);
    await remove(ASLEEP);
    const ports = [AWAKE, AWAKE_LATER, ASLEEP_LATER, ASLEEP_LAST].map((pr) =>
      String(deployed.get(pr).endpoints.raw.port),
    );
    expect((await openPorts()).split(' ').sort()).toEqual(ports.sort());
  });

  test('are too after it, and a first update that fails goes back to what 0.1.0 deployed', async () => {
    await today(['install'], { env: admin });
    await expectListed(AWAKE_LATER, 'ready');
    await expectToServe(AWAKE, 'v2');
    const failAndUpdate = async (pr) => {
      const failed = await slipway(['up', ...identity(pr)], {
        env,
        cwd: checkout('broken', '[ $HOSTNAME = db-0 ] || exit 1'),
      });
      expect(failed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('running again') });
      await expectToServe(pr, 'v1', 'rolled-back');
      await update(pr, 'v2');
    };
    await Promise.all([failAndUpdate(AWAKE_LATER), wakeAndUpdate(ASLEEP_LATER)]);
  });

  test('keep their addresses and tokens as they move behind the shared gate, and leave nothing behind', async () => {
    await today(['install', '--sleep-after', '1h'], { env: admin });
    await expectToServe(AWAKE, 'v2');
    await wakeAndUpdate(ASLEEP_LAST);
    await remove(AWAKE, AWAKE_LATER, ASLEEP_LATER, ASLEEP_LAST);
    expect([await list(), await openPorts()]).toEqual([[], '']);
  });
});
