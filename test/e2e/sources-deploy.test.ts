import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { adminKubeconfig, images, kubectl, kubectlApply, until } from '../harness/cluster.ts';
import { get, installSlipway, repository, slipway, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

const root = join(import.meta.dirname, '../..');

function copyOf(folder: string, files = {}) {
  const cwd = repository();
  cpSync(join(root, folder), cwd, { recursive: true });
  return writeFiles(cwd, files);
}

function edit(cwd: string, file: string, from: string, to: string) {
  const text = readFileSync(join(cwd, file), 'utf8');
  expect(text).toContain(from);
  writeFiles(cwd, { [file]: text.replace(from, to) });
}

function previewOf(cwd: string, flags: string[] = [], repo = uniqueRepo(), pr = 1) {
  const identity = ['--repo', repo, '--pr', String(pr)];
  const cluster = flags[0] === '--kubeconfig' ? flags : [];
  onTestFinished(async () => void (await slipway(['down', ...identity, ...cluster])));
  const run = (command: string, more: string[] = []) => slipway([command, ...identity, ...flags, ...more], { cwd });
  const up = async (...more: string[]) => {
    const { stdout, stderr, exitCode } = await run('up', ['--json', ...more]);
    expectWithNote(exitCode, String(stderr)).toBe(0);
    return { ...JSON.parse(String(stdout)), output: `${stdout}${stderr}` };
  };
  return { run, up };
}

const addBoat = (namespace: string, pod: string) =>
  kubectl('exec', '-n', namespace, pod, '--', 'psql', '-U', 'postgres', '-c', "insert into boats values ('Skua', 3)");
const pageWith = (url: string, text: RegExp) =>
  until(`${text} on the page`, async () => text.test((await get(url)).body), 30);

test.concurrent(
  'a Compose file alone gives a preview that serves seeded data, and an update keeps the data',
  async () => {
    const cwd = copyOf('examples/compose');
    const flags = ['--var', `WEB_IMAGE=${images.busybox}`, '--var', `POSTGRES_IMAGE=${images.postgres}`];
    const { up } = previewOf(cwd, flags);
    const { namespace, endpoints } = await up();
    expect(Object.keys(endpoints)).toEqual(['web']);
    const boats = new URL('reports/boats.html', endpoints.web.url).href;
    expect((await get(boats)).body).toMatch(/Curlew.*Petrel/s);
    // The job would have failed, and been restarted, had it not waited for a healthy database.
    const restarts = 'jsonpath={.items[*].status.containerStatuses[0].restartCount}';
    expect(await kubectl('get', 'pods', '-n', namespace, '-l', 'slipway.dev/engine=seed', '-o', restarts)).toBe('0');

    await addBoat(namespace, 'db-0');
    edit(cwd, 'db/seed.sql', "('Petrel', 2)", "('Petrel', 2), ('Tern', 4)");
    edit(cwd, 'compose.yaml', '      POSTGRES_PASSWORD:', '      TZ: UTC\n      POSTGRES_PASSWORD:');
    await up();
    expect(await kubectl('exec', '-n', namespace, 'db-0', '--', 'env')).toContain('TZ=UTC');
    expect((await get(boats)).body).toMatch(/Curlew.*Petrel.*Skua.*Tern/s);
  },
);

test.concurrent(
  'a chart serves what its hook seeded, and an update keeps its random password and its data',
  async () => {
    const flags = ['--image', `postgres=${images.postgres}`, '--image', `busybox=${images.busybox}`];
    const { up, run } = previewOf(copyOf('examples/helm-seeded-database'), flags);
    const first = await up();
    const { namespace, endpoints } = first;
    await pageWith(endpoints.web.url, /Curlew.*Petrel/s);
    const password = async () =>
      atob(await kubectl('get', 'secret', 'harbour-db', '-n', namespace, '-o', 'jsonpath={.data.password}'));
    const before = await password();
    expect(before).toMatch(/^\w{24}$/);

    const seedJob = () => kubectl('get', 'job', 'harbour-seed', '-n', namespace, '-o', 'jsonpath={.metadata.uid}');
    const seeded = await seedJob();
    await addBoat(namespace, 'harbour-db-0');
    const second = await up('--var', 'greeting=Updated');
    await pageWith(endpoints.web.url, /Updated.*Curlew.*Skua/s);
    expect(await password()).toBe(before);
    expect(await seedJob()).toBe(seeded);
    const { stdout, stderr } = await run('plan');
    expect(stdout).toContain('harbour-db');
    for (const form of [before, btoa(before)])
      expect(`${first.output}${second.output}${stdout}${stderr}`).not.toContain(form);
  },
);

test.concurrent(
  'manifests and an overlay with one nodePort and one host run side by side, and keep their data through immutable changes',
  async () => {
    const repo = uniqueRepo();
    const expose = { web: { port: 80 } };
    const sources = [{ manifests: 'k8s' }, { kustomize: 'overlay' }];
    const previews = sources.map(async (source, index) => {
      const cwd = copyOf('test/fixtures/sources/harbour', { 'slipway.yaml': { sources: [source], expose } });
      const isOverlay = 'kustomize' in source;
      if (isOverlay)
        writeFiles(cwd, { 'k8s/kustomization.yaml': { resources: ['database.yaml', 'seed.json', 'web/web.yaml'] } });
      const { up, run } = previewOf(cwd, [], repo, index + 1);
      const { namespace, endpoints } = await up();
      await pageWith(endpoints.web.url, isOverlay ? /From the overlay.*Curlew/s : /From the base.*Curlew/s);
      await addBoat(namespace, 'db-0');

      edit(cwd, 'k8s/seed.json', "('Curlew', 1)", "('Curlew', 1), ('Tern', 4)");
      edit(cwd, 'k8s/web/web.yaml', 'matchLabels: { app: web }', 'matchLabels: { app: web, tier: front }');
      await up();
      await pageWith(endpoints.web.url, /Curlew.*Skua.*Tern/s);

      const uid = () => kubectl('get', 'deployment', 'web', '-n', namespace, '-o', 'jsonpath={.metadata.uid}');
      const healthy = await uid();
      edit(cwd, 'k8s/web/web.yaml', 'matchLabels: { app: web, tier: front }', 'matchLabels: { app: web }');
      edit(cwd, 'k8s/web/web.yaml', 'readinessProbe', 'readynessProbe');
      const typo = await run('up');
      expect(typo.exitCode).not.toBe(0);
      expect(typo.stderr).toMatch(/k8s\/web\/web\.yaml.*readynessProbe/);
      expect(await uid()).toBe(healthy);
      expect((await get(endpoints.web.url)).body).toContain('Skua');
      expect(await kubectl('get', 'ingress,services', '-n', namespace, '-o', 'yaml')).not.toMatch(
        /harbour\.example\.com|nodePort/,
      );
      return endpoints.web.url;
    });
    expect(new Set(await Promise.all(previews)).size).toBe(2);
  },
);

test.concurrent(
  'Compose services find each other by every name, get their secrets and files, and mix with engines and manifests',
  async () => {
    const cwd = repository({
      'slipway.yaml': {
        sources: [{ compose: '.', env: { SELF: '${{ expose.front.url }}' } }, { manifests: 'extra.yaml' }],
        engines: {
          native: {
            image: images.busybox,
            kind: 'job',
            command: ['sh', '-c', 'echo QUIT | nc my-store 6379'],
            needs: 'my-store',
          },
        },
      },
      'extra.yaml': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'extra' } },
      'site/assets/state': 'writable\n',
      'site/cgi-bin/report': `#!/bin/sh
echo; echo "$SELF"; cat /run/secrets/token /www/motd; echo; id -u; touch /www/assets/scratch/file && cat /www/assets/state
for host in my_store my-store cache; do printf 'AUTH %s\\r\\nPING\\r\\nQUIT\\r\\n' "$(cat /run/secrets/token)" | nc $host 6379 | grep PONG; done
`,
      'compose.yaml': `
services:
  front:
    image: ${images.busybox}
    command: httpd -f -p 8080 -h /www
    user: nobody
    ports: ['80:8080']
    environment: [SELF]
    volumes: ['./site:/www']
    tmpfs: /www/assets/scratch
    secrets: [token]
    configs: [{ source: motd, target: /www/motd }]
    depends_on: { my_store: { condition: service_healthy } }
  my_store:
    image: ${images.redis}
    container_name: cache
    command: redis-server --requirepass \${TOKEN}
    healthcheck:
      test: test "$$(redis-cli -h my-store -a '\${TOKEN}' ping)" = PONG
secrets: { token: { environment: TOKEN } }
configs: { motd: { content: ' costs $$5' } }
`,
    });
    const token = 'tide-table-7731';
    const { up, run } = previewOf(cwd, ['--secret', `TOKEN=${token}`]);
    const { namespace, endpoints, output } = await up();
    const { body } = await get(new URL('cgi-bin/report', endpoints.front.url).href);
    expect(body.trim().split(/\r?\n/)).toEqual([
      endpoints.front.url,
      `${token} costs $5`,
      '65534',
      'writable',
      '+PONG',
      '+PONG',
      '+PONG',
    ]);
    const stored = await kubectl('get', 'all,configmaps', '-n', namespace, '-o', 'yaml');
    expect(stored).toContain('name: extra');
    const { stdout, stderr } = await run('plan');
    expect(stdout).toContain('my-store');
    expect(`${stored}${output}${stdout}${stderr}`).not.toContain(token);
  },
);

test.concurrent(
  "a chart's hooks run in order on install and update, its tests don't, and its custom resource is checked and stored",
  async () => {
    const system = `sources-${uniqueRepo().slice(5, 13)}`;
    const group = `${system}.example.com`;
    const schema = {
      type: 'object',
      properties: { spec: { type: 'object', properties: { colour: { type: 'string' } } } },
    };
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }];
    const definition = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `buoys.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind: 'Buoy', plural: 'buoys' }, versions },
    };
    await kubectlApply(definition);
    onTestFinished(async () => {
      await slipway(['uninstall', '--system-namespace', system], {
        env: { KUBECONFIG: adminKubeconfig },
        reject: true,
      });
      await kubectl('delete', 'crd', definition.metadata.name, '--wait=false');
    });
    const { kubeconfig } = await until(
      'the kind to be served',
      () => installSlipway(system, ['--allow-kind', 'Buoy']),
      30,
    );

    const pod = (name: string, script: string, annotations = {}) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, annotations },
      spec: {
        restartPolicy: 'Never',
        terminationGracePeriodSeconds: 1,
        containers: [
          {
            name,
            image: images.busybox,
            command: ['sh', '-c', `echo ${name} >> /log/order; ${script}`],
            volumeMounts: [{ name: 'log', mountPath: '/log' }],
          },
        ],
        volumes: [{ name: 'log', persistentVolumeClaim: { claimName: 'log' } }],
      },
    });
    const hook = (name: string, events: string, weight = '0') =>
      pod(name, 'true', { 'helm.sh/hook': events, 'helm.sh/hook-weight': weight });
    const buoy = (spec: object) => ({
      'chart/templates/buoy.yaml': { apiVersion: `${group}/v1`, kind: 'Buoy', metadata: { name: 'north' }, spec },
    });
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
    const cwd = repository({
      'slipway.yaml': { sources: [{ helm: 'chart' }] },
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
      'chart/crds/buoy.yaml': definition,
      'chart/templates/claim.yaml': {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'log' },
        spec: claim,
      },
      'chart/templates/app.yaml': pod('app', 'sleep 600'),
      'chart/templates/create.yaml': hook('create', 'pre-install', '2'),
      'chart/templates/alter.yaml': hook('alter', 'pre-install,pre-upgrade', '10'),
      'chart/templates/test.yaml': hook('test', 'test'),
      ...buoy({ colour: 'red' }),
    });
    const { up, run } = previewOf(cwd, ['--kubeconfig', kubeconfig, '--system-namespace', system]);
    const { namespace } = await up();
    writeFiles(cwd, buoy({ colour: 'green' }));
    await up();
    expect(await kubectl('exec', '-n', namespace, 'app', '--', 'cat', '/log/order')).toBe('create\nalter\napp\nalter');
    expect(
      await kubectl('get', definition.metadata.name, 'north', '-n', namespace, '-o', 'jsonpath={.spec.colour}'),
    ).toBe('green');
    writeFiles(cwd, buoy({ color: 'blue' }));
    expect((await run('up')).stderr).toMatch(/chart\/templates\/buoy\.yaml.*color/);
  },
);
