import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { connect, init, plan, type PlanResult, type UpRequest } from '@slipway/core';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { Checkout } from '../../shared/src/config/checkout.ts';
import { surveySource } from '../../shared/src/sources/survey.ts';
import { toolsPath } from '../harness/cluster.ts';
import { confinedKubeconfig, repository, slipway, writeFiles } from '../harness/slipway.ts';
import { readBothWays } from '../sources/compose-agreement.ts';

Object.assign(process.env, { KUBECONFIG: confinedKubeconfig, PATH: toolsPath });
const cluster = connect();
afterAll(() => cluster.close());

type Files = Parameters<typeof repository>[0];
const planIn = (directory: string, request: Partial<UpRequest> = {}) =>
  plan(cluster, { identity: { repo: 'test/sources', pr: 1 }, directory, ...request });
const planOf = (source: object, files: Files, request?: Partial<UpRequest>) =>
  planIn(repository({ 'slipway.yaml': { sources: [source] }, ...files }), request);
const find = (objects: PlanResult['objects'], kind: string, name: string) =>
  JSON.parse(JSON.stringify(objects.find((one) => one.kind === kind && one.metadata.name === name)));
const configMap = (name: string, data = '{}') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata: ${data}\n`;
const chartFile = (name: string, more = {}) => ({ apiVersion: 'v2', name, version: '1.2.3', ...more });
const chart = (template: string, more = {}) => ({
  'chart/Chart.yaml': chartFile('app', more),
  'chart/templates/all.yaml': template,
});
const bomb = [...Array(12).keys()]
  .map((level) => `a${level}: &a${level} [${Array(9).fill(level ? `*a${level - 1}` : 'x')}]`)
  .join('\n');

describe('Compose', () => {
  test.concurrent('a project is read as docker-compose reads it', async () => {
    const folder = join(import.meta.dirname, '../fixtures/sources/everything');
    const { ours, theirs } = await readBothWays(folder, ['compose.yaml', 'compose.override.yaml'], {
      GIVEN: 'by the run',
      TAG: '2',
    });
    expect(Object.keys(theirs)).toHaveLength(6);
    expect(ours).toEqual(theirs);
  });

  test.concurrent('files as people save them give the same plan as clean ones', async () => {
    const clean = {
      'slipway.yaml': 'sources:\n  - compose: compose.yaml\n  - manifests: extra.yaml\nexpose:\n  web: { port: 80 }\n',
      'compose.yaml':
        'services:\n  web:\n    image: nginx:${TAG}\n    env_file: web.env\n    ports: ["80"]\n    environment:\n      WORKERS: "4"\n      NOTE: |\n        two\n        lines\n',
      '.env': 'TAG=1.27\n',
      'web.env': 'MODE=a b\n',
      'extra.yaml': configMap('extra', '{ a: b }'),
    };
    const each = (change: (text: string) => string | Uint8Array) =>
      Object.fromEntries(Object.entries(clean).map(([name, text]) => [name, change(text)]));
    const variants = [
      each((text) => text.replaceAll('\n', '\r\n')),
      each((text) => `\ufeff${text}`),
      each((text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')),
      each((text) => `# é\n\n${text.replace(/(?<=[^se])\n$/, '')}`),
      { ...clean, '.env': 'export TAG = "1.27" # pinned', 'web.env': "\nMODE='a b'\n" },
      {
        ...clean,
        'compose.yaml': `---\nversion: 3.8\nvolumes:\n${clean['compose.yaml'].replace('"80"', '80').replace('"4"', '4')}    depends_on:\n`,
      },
      {
        ...clean,
        'slipway.yaml': `engines:\nvars:\n${clean['slipway.yaml'].replace('80', '"80"').replace('compose.yaml', '[./compose.yaml]')}`,
      },
      { ...clean, 'extra.yaml': `---\n# nothing\n---\n${clean['extra.yaml']}binaryData:\n---\n` },
    ];
    const expected = await planIn(repository(clean));
    expect(find(expected.objects, 'Deployment', 'web').spec.template.spec.containers[0].image).toBe('nginx:1.27');
    for (const files of variants) expect(await planIn(repository(files))).toEqual(expected);
  });
});

describe('Helm', () => {
  test.concurrent("values, set and the cluster's capabilities reach the templates", async () => {
    const template = configMap(
      'seen',
      `{ values: {{ .Values | toJson | quote }}, minor: "{{ .Capabilities.KubeVersion.Minor }}",
        routes: "{{ .Capabilities.APIVersions.Has "gateway.networking.k8s.io/v1/HTTPRoute" }}", rolls: "{{ .Capabilities.APIVersions.Has "bakery.example/v1" }}" }`,
    );
    const set = {
      'image.tag': '0123456',
      on: '${{ vars.on }}',
      count: 3,
      text: 'a,b={c}',
      list: ['x'],
      notes: { 'a.b/c': 'd' },
    };
    const { objects } = await planOf(
      { helm: { chart: 'chart', values: ['preview.yaml', { second: 'inline' }], set } },
      {
        ...chart(template),
        'chart/values.yaml': 'first: chart\nsecond: chart\n',
        'preview.yaml': 'first: file\nsecond: file\nlist: [p, q]\n',
      },
      { vars: { on: 'false' } },
    );
    const { values, ...capabilities } = find(objects, 'ConfigMap', 'seen').data;
    expect(JSON.parse(values)).toEqual({
      first: 'file',
      second: 'inline',
      image: { tag: '0123456' },
      on: false,
      count: 3,
      text: 'a,b={c}',
      list: ['x'],
      notes: { 'a.b/c': 'd' },
    });
    expect(capabilities).toEqual({ minor: '34', routes: 'true', rolls: 'false' });
  });

  test.concurrent(
    'a secret stays out of arguments, the plan and errors, and a variable that holds it moves into a Secret',
    async () => {
      const pod = `apiVersion: v1\nkind: Pod\nmetadata: { name: app }\nspec: { containers: [{ name: app, image: busybox, env: [{ name: KEY, value: {{ .Values.key }} }] }] }`;
      const source = { helm: { chart: 'chart', set: { key: '${{ secrets.KEY }}' } } };
      const calls: string[] = [];
      const run: UpRequest['run'] = async (program, args, { cwd, env }) => {
        calls.push(JSON.stringify([args, env]));
        return (await execa(program, args, { cwd, env, extendEnv: false, reject: false })) as never;
      };
      const request = { secrets: { KEY: 'spring-tide-9' }, run };
      const result = await planOf(source, chart(pod), request);
      expect(find(result.objects, 'Pod', 'app').spec.containers[0].env).toEqual([
        { name: 'KEY', valueFrom: { secretKeyRef: { name: 'app-pod-env', key: 'app.KEY' } } },
      ]);
      expect(calls).toHaveLength(1);
      expect(JSON.stringify([result, calls])).not.toContain('spring-tide');
      await expect(planOf(source, chart('{{ fail .Values.key }}'), request)).rejects.toThrow(
        /helm failed: .*all\.yaml.*\*\*\*$/,
      );
    },
  );

  test.concurrent(
    'false from an expression means the same in values and set, and stays text where it must',
    async () => {
      const flag = '${{ vars.flag }}';
      const given = { on: flag, env: [{ name: 'A', value: flag }], podLabels: { a: flag } };
      const helm = { chart: 'chart', values: [{ byValues: given, quoted: 'false' }], set: { bySet: given } };
      const template = configMap('seen', '{ values: {{ .Values | toJson | quote }} }');
      const { objects } = await planOf({ helm }, chart(template), { vars: { flag: 'false' } });
      const expected = { on: false, env: [{ name: 'A', value: 'false' }], podLabels: { a: 'false' } };
      expect(JSON.parse(find(objects, 'ConfigMap', 'seen').data.values)).toEqual({
        byValues: expected,
        bySet: expected,
        quoted: 'false',
      });
    },
  );

  test.concurrent(
    'a refusal names the value that turns the part off, and a kind that the cluster lacks can be left out',
    async () => {
      const template = `apiVersion: v1\nkind: Pod\nmetadata: { name: app }\nspec:\n  containers: [{ name: app, image: busybox }]
  {{- if .Values.tuning.enabled }}
  initContainers: [{ name: tune, image: busybox, securityContext: { privileged: true } }]
  {{- end }}
---\napiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: { name: app }`;
      const files = { ...chart(template), 'chart/values.yaml': 'tuning: { enabled: true }' };
      await expect(planOf({ helm: 'chart' }, files)).rejects.toThrow('"set: { tuning.enabled: false }"');
      const { notes } = await planOf({ helm: { chart: 'chart', set: { 'tuning.enabled': false } } }, files);
      expect(notes).toContain('ServiceMonitor app is left out: a preview is not monitored.');
    },
  );

  test.concurrent("a chart's Ingress says what to expose, although it is off by default", async () => {
    const cwd = repository();
    await execa('helm', ['create', 'shop'], { cwd });
    const survey = async () => surveySource(await Checkout.open(cwd), 'helm', 'shop');
    expect(await survey()).toMatchObject({ source: { helm: 'shop' }, expose: { shop: { service: 'shop', port: 80 } } });

    writeFiles(cwd, {
      'shop/templates/own.yaml': configMap('own', '{ url: "https://{{ (first .Values.ingress.hosts).host }}/home" }'),
    });
    const { source, expose } = await survey();
    const { objects, endpoints } = await planIn(writeFiles(cwd, { 'slipway.yaml': { sources: [source], expose } }));
    expect(find(objects, 'ConfigMap', 'own').data.url).toBe(`${endpoints.shop.url}/home`);
  });

  const server = (container = '') => `
apiVersion: v1
kind: Service
metadata: { name: app }
spec: { type: NodePort, selector: { app: app }, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: Pod
metadata: { name: app, labels: { app: app } }
spec: { containers: [{ name: app, image: acme/app, ${container} }] }
---
`;
  const initIn = async (files: Files) => {
    const directory = repository(files);
    const { problem } = await init({ directory });
    return { problem, directory, config: parse(readFileSync(join(directory, 'slipway.yaml'), 'utf8')) };
  };

  test.concurrent(
    "init gives a chart the passwords and switches that it demands, and makes up no other's",
    async () => {
      const demands = `{{ if not .Values.free.enabled }}{{ fail "Choose an edition, or set 'free.enabled=true'" }}{{ end }}
${configMap('app', '{ key: "{{ required "auth.adminPassword must be set" .Values.auth.adminPassword }}" }')}`;
      const values = { 'chart/values.yaml': 'free: { enabled: false }\nauth: {}\nsmtp: {}' };
      const { config, problem } = await initIn({ ...chart(server() + demands), ...values });
      const set = { 'free.enabled': true, 'auth.adminPassword': '${{ generated.auth_adminPassword }}' };
      expect([config.sources, problem]).toEqual([[{ helm: { chart: 'chart', set } }], undefined]);

      const mail = configMap('app', '{ key: "{{ required "Set smtp.password" .Values.smtp.password }}" }');
      expect((await initIn({ ...chart(mail), ...values })).problem).toContain('Set smtp.password');
    },
  );

  test.concurrent(
    "init takes a chart's test values or development mode where it needs them, behind a token",
    async () => {
      const files = { ...chart(server('args: {{ toJson .Values.args }}')), 'chart/ci/a-values.yaml': 'args: [start]' };
      expect((await initIn(files)).config).toMatchObject({
        sources: [{ helm: { values: ['chart/ci/a-values.yaml'] } }],
        expose: { app: { access: 'token' } },
      });
      const tested = await initIn({ ...files, 'chart/ci/default-values.yaml': '' });
      expect(tested.config).toEqual({ sources: [{ helm: 'chart' }], expose: { app: { service: 'app', port: 80 } } });

      const withMode = { ...chart(server()), 'chart/values.yaml': 'server: { dev: { enabled: false } }' };
      expect((await initIn(withMode)).config).toMatchObject({
        sources: [{ helm: { set: { 'server.dev.enabled': true } } }],
        expose: { app: { access: 'token' } },
      });
      expect((await initIn({ ...withMode, Dockerfile: 'FROM scratch' })).config.sources).toEqual([{ helm: 'chart' }]);
    },
  );

  test.concurrent('init finds that a chart plans, where a deploy does, and gives a blank host a value', async () => {
    const template = `${server()}${configMap('app', '{ url: "http://{{ .Values.ingress.host }}/", ruler: "http://ruler.{{ .Release.Namespace }}.svc" }')}---
apiVersion: networking.k8s.io/v1
kind: {{ ternary "Ingress" "NetworkPolicy" .Values.ingress.enabled }}
metadata: { name: app }
spec: {{ if .Values.ingress.enabled }}{ rules: [{ host: {{ .Values.ingress.host }}, http: { paths: [{ backend: { service: { name: app } } }] } }] }{{ else }}{ podSelector: {} }{{ end }}`;
    const { problem, directory } = await initIn({
      ...chart(template),
      'chart/values.yaml': 'ingress: { enabled: false, host: "" }',
    });
    const { objects, endpoints } = await planIn(directory);
    expect([problem, find(objects, 'ConfigMap', 'app').data.url]).toEqual([undefined, `${endpoints.app.url}/`]);
  });

  test.concurrent('init gives a chart its own URL where it leaves that blank', async () => {
    const data = '{ domain: "{{ .Values.domain }}", site: "{{ .Values.siteUrl }}", base: "{{ .Values.baseUrl }}" }';
    const values = '# Such as https://app.example.com\ndomain: ""\nsiteUrl: ""\n# Such as /app\nbaseUrl: ""\n';
    const { directory } = await initIn({ ...chart(server() + configMap('app', data)), 'chart/values.yaml': values });
    const { objects, endpoints } = await planIn(directory);
    expect(find(objects, 'ConfigMap', 'app').data).toEqual({
      domain: endpoints.app.url,
      site: endpoints.app.url,
      base: '',
    });
  });

  test.concurrent('a chart that draws passwords and certificates shows none of them', async () => {
    const template = `{{ $ca := genCA "app" 1 }}\n${configMap('drawn', '{ url: "db://app:{{ randAlphaNum 20 }}@db/app", key: {{ $ca.Key | quote }} }')}`;
    const { objects } = await planOf({ helm: 'chart' }, chart(template));
    expect(find(objects, 'ConfigMap', 'drawn').data).toEqual({
      url: 'db://app:***@db/app',
      key: expect.stringMatching(/^[*\s]+$/),
    });
  });
});

describe('remote charts and bases', () => {
  const asked: string[] = [];
  const served = new Map<string, string | Buffer>();
  const server = createServer((request, response) => {
    asked.push(request.url!);
    if (request.url!.includes('/private/') && request.headers.authorization !== `Basic ${btoa('ci:harbour-key')}`) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="charts"' }).end();
    }
    const body = served.get(request.url!.replace('/private/', '/charts/'));
    const type = request.url!.includes('/manifests/')
      ? 'application/vnd.oci.image.manifest.v1+json'
      : 'application/octet-stream';
    response
      .writeHead(
        body ? 200 : 404,
        body ? { 'content-type': type, 'content-length': body.length, 'docker-content-digest': digest(body) } : {},
      )
      .end(body);
  });
  const digest = (body: string | Buffer) => `sha256:${createHash('sha256').update(body).digest('hex')}`;
  let host: string;
  let archive: Buffer;

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const cwd = repository({
      'buoy/Chart.yaml': chartFile('buoy'),
      'buoy/templates/all.yaml': configMap('{{ .Chart.Name }}'),
    });
    await execa('helm', ['package', 'buoy'], { cwd });
    archive = readFileSync(join(cwd, 'buoy-1.2.3.tgz'));
    const blob = (body: string | Buffer, type: string) => {
      served.set(`/v2/charts/buoy/blobs/${digest(body)}`, body);
      return { mediaType: `application/vnd.cncf.helm.${type}`, digest: digest(body), size: body.length };
    };
    const config = blob(JSON.stringify(chartFile('buoy')), 'config.v1+json');
    const manifest = JSON.stringify({ schemaVersion: 2, config, layers: [blob(archive, 'chart.content.v1.tar+gzip')] });
    for (const name of ['1.2.3', digest(manifest)]) served.set(`/v2/charts/buoy/manifests/${name}`, manifest);
    served.set(
      '/charts/index.yaml',
      JSON.stringify({ apiVersion: 'v1', entries: { buoy: [chartFile('buoy', { urls: ['buoy-1.2.3.tgz'] })] } }),
    );
    served.set('/charts/buoy-1.2.3.tgz', archive);
    served.set('/bases/buoy.yaml', configMap('buoy'));
    return () => void server.close();
  });

  const dependingOn = (repository: string) =>
    chart(configMap('own'), { dependencies: [{ name: 'buoy', version: '1.2.3', repository }] });
  const remotes = (): [object, Files][] => [
    [{ helm: { chart: `oci://${host}/charts/buoy`, version: '1.2.3' } }, {}],
    [{ helm: { chart: 'buoy', repo: `http://${host}/charts` } }, {}],
    [{ helm: 'chart' }, dependingOn(`oci://${host}/charts`)],
    [{ helm: 'chart' }, dependingOn(`http://${host}/charts`)],
    [{ kustomize: '.' }, { 'kustomization.yaml': { resources: [`http://${host}/bases/buoy.yaml`] } }],
  ];

  test('they are fetched from a registry or a repository that is allowed', async () => {
    const allowedRemotes = [`oci://${host}/charts`, `http://${host}/charts/`, `http://${host}/bases`];
    for (const [source, files] of remotes())
      expect(find((await planOf(source, files, { allowedRemotes })).objects, 'ConfigMap', 'buoy')).toBeDefined();
  });

  test('a private registry is signed in to through "registries"', async () => {
    const sources = [{ helm: { chart: `oci://${host}/private/buoy`, version: '1.2.3' } }];
    const registries = { [host]: { username: 'ci', password: '${{ secrets.KEY }}' } };
    await expect(planIn(repository({ 'slipway.yaml': { sources } }))).rejects.toThrow('helm failed');
    const { objects } = await planIn(repository({ 'slipway.yaml': { sources, registries } }), {
      secrets: { KEY: 'harbour-key' },
    });
    expect(find(objects, 'ConfigMap', 'buoy')).toBeDefined();
  });

  test('a dependency beside the chart, a vendored one and an archive need no network', async () => {
    const local: [object, Files][] = [
      [
        { helm: 'chart' },
        {
          ...dependingOn('file://../buoy'),
          'buoy/Chart.yaml': chartFile('buoy'),
          'buoy/templates/all.yaml': configMap('buoy'),
        },
      ],
      [{ helm: 'chart' }, { ...dependingOn(`http://${host}/charts`), 'chart/charts/buoy-1.2.3.tgz': archive }],
      [{ helm: 'buoy-1.2.3.tgz' }, { 'buoy-1.2.3.tgz': archive }],
    ];
    for (const [source, files] of local)
      expect(find((await planOf(source, files, { allowedRemotes: [] })).objects, 'ConfigMap', 'buoy')).toBeDefined();
  });

  test('a server fetches nothing that its operator has not allowed', async () => {
    asked.length = 0;
    const url = `http://${host}/bases/buoy.yaml`;
    const plugin = { apiVersion: 'builtin', kind: 'PatchTransformer', metadata: { name: 'patch' }, path: url };
    const kustomizations = [
      { Resources: [url] },
      { resources: [`http://${host}/chart/../bases/buoy.yaml`] },
      { patches: [{ path: url }] },
      { configMapGenerator: [{ name: 'a', files: [`key=${url}`] }] },
      { transformers: ['plugin.yaml'] },
      { transformers: [JSON.stringify(plugin)] },
    ];
    const request = { allowedRemotes: [`http://${host}/chart`] };
    const overlays = kustomizations.map((one): [object, Files] => [
      { kustomize: '.' },
      { 'kustomization.yaml': one, 'plugin.yaml': plugin },
    ]);
    for (const [source, files] of [...remotes(), ...overlays])
      await expect(planOf(source, files, request)).rejects.toThrow('may not fetch');
    await planOf({ helm: 'chart' }, { ...chart(configMap('own')), 'chart/values.schema.json': { $ref: url } }, request);
    expect(asked).toEqual([]);
  });
});

describe('untrusted files', () => {
  const outside = repository({
    'kustomization.yaml': { resources: ['private.yaml'] },
    'private.yaml': configMap('private'),
    'Chart.yaml': chartFile('private'),
  });
  const up = `../${outside.split('/').at(-1)}`;
  const service = (more: object) => ({ 'compose.yaml': { services: { web: { image: 'nginx', ...more } } } });
  const naming = (file: string, folder: string): [object, Files][] => [
    [{ manifests: file }, {}],
    [{ kustomize: folder }, {}],
    [{ kustomize: '.' }, { 'kustomization.yaml': { resources: [folder] } }],
    [{ kustomize: '.' }, { 'kustomization.yaml': { secretGenerator: [{ name: 'a', files: [file] }] } }],
    [{ helm: folder }, {}],
    [{ helm: { chart: 'chart', values: file } }, chart(configMap('own'))],
    [
      { helm: '.' },
      { 'Chart.yaml': chartFile('app', { dependencies: [{ name: 'private', repository: `file://${folder}` }] }) },
    ],
    [{ compose: file }, {}],
    [{ compose: '.' }, service({ env_file: file })],
    [{ compose: '.' }, service({ volumes: [`${folder}:/mnt`] })],
    [{ compose: '.' }, service({ extends: { file, service: 'web' } })],
    [{ compose: '.' }, { 'compose.yaml': { include: [file] } }],
    [
      { compose: '.' },
      { 'compose.yaml': { ...service({ secrets: ['a'] })['compose.yaml'], secrets: { a: { file } } } },
    ],
  ];

  test.concurrent('no source follows a path out of the checkout', async () => {
    for (const [source, files] of naming(`${up}/private.yaml`, up))
      await expect(planOf(source, files)).rejects.toThrow('leads outside the repository');
  });

  test.concurrent('no source follows a link out of the checkout', async () => {
    const within: [object, Files][] = [
      [{ manifests: '.' }, {}],
      [{ helm: '.' }, { 'Chart.yaml': chartFile('app') }],
    ];
    for (const [source, files] of [...naming('./link/private.yaml', './link'), ...within]) {
      const folder = repository({ 'slipway.yaml': { sources: [source] }, ...files });
      symlinkSync(outside, join(folder, 'link'));
      await expect(planIn(folder)).rejects.toThrow('leads outside the repository');
    }
  });

  test.concurrent.each([
    ['an alias bomb', bomb, 'With its aliases written out'],
    ['an oversized file', `#${' '.repeat(5_000_000)}`, 'larger than the limit of 4 MiB'],
  ])('%s is refused in every source', async (_, text, message) => {
    const files = { ...chart(configMap('own')), 'bad.yaml': text!, 'kustomization.yaml': { resources: ['bad.yaml'] } };
    for (const source of [
      { compose: 'bad.yaml' },
      { manifests: 'bad.yaml' },
      { kustomize: '.' },
      { helm: { chart: 'chart', values: 'bad.yaml' } },
    ]) {
      await expect(planOf(source, files)).rejects.toThrow(message);
    }
  });
});

test.concurrent('an overlay keeps its patches, plugins and generated names, and takes image overrides', async () => {
  const pod = { containers: [{ name: 'web', image: 'acme/web:1', envFrom: [{ configMapRef: { name: 'settings' } }] }] };
  const web = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { template: { spec: pod } },
  };
  const { objects, notes } = await planOf(
    { kustomize: 'overlay' },
    {
      'base/kustomization.yml': {
        resources: ['web.json'],
        configMapGenerator: [{ name: 'settings', envs: ['settings.env'] }],
      },
      'base/web.json': web,
      'base/settings.env': 'MODE=preview\n',
      'overlay/kustomization.yaml': {
        namespace: 'staging',
        resources: ['../base'],
        patches: [{ path: 'scale.yaml' }],
        transformers: ['prefix.yaml'],
      },
      'overlay/scale.yaml': { ...web, spec: { replicas: 2 } },
      'overlay/prefix.yaml': {
        apiVersion: 'builtin',
        kind: 'PrefixTransformer',
        metadata: { name: 'p' },
        prefix: 'my-',
        fieldSpecs: [{ path: 'metadata/name' }],
      },
    },
    { images: { 'acme/web': 'acme/web:pr-1' } },
  );
  const { metadata, spec } = find(objects, 'Deployment', 'my-web');
  const [{ image, envFrom }] = spec.template.spec.containers;
  expect([metadata.namespace, metadata.annotations, spec.replicas, image]).toEqual([
    expect.stringMatching(/^preview-/),
    undefined,
    2,
    'acme/web:pr-1',
  ]);
  expect(find(objects, 'ConfigMap', envFrom[0].configMapRef.name).data).toEqual({ MODE: 'preview' });
  expect(notes).toContain("The objects of the namespace staging move into the environment's.");
});

test.concurrent('init writes a workflow that actionlint accepts, and a config that plans with its images', async () => {
  const cwd = repository({
    'compose.yaml': {
      services: { my_web: { build: { context: 'web', args: { A: '1', B: 'x y' } }, ports: ['3000:3000'] } },
    },
    'web/Dockerfile': 'FROM scratch',
  });
  expect((await slipway(['init'], { cwd })).stdout).toMatch(
    /Wrote slipway\.yaml\nWrote \.github\/workflows\/preview\.yml/,
  );
  await execa('actionlint', ['.github/workflows/preview.yml'], { cwd });
  expect(Object.keys((await planIn(cwd, { images: { my_web: 'ghcr.io/acme/web:1' } })).endpoints)).toEqual(['my-web']);
});
