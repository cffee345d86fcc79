import { describe, expect, test } from '@jest/globals';
import { planCompose } from '../../../../test/sources/compose.ts';

const mountsOf = (pod) =>
  Object.fromEntries((pod.containers[0].volumeMounts ?? []).map((mount) => [mount.mountPath, mount]));
const service = (...volumes: string[]) => ({ image: 'acme/shop', volumes });

test("a folder's claim is the same whatever is committed in it, and whatever else is mounted", async () => {
  const plans = await Promise.all([
    planCompose({ app: service('./storage:/storage') }),
    planCompose({ app: service('./storage:/storage') }, { 'storage/README.md': 'Uploads go here.' }),
    planCompose({ app: { ...service('./storage:/storage'), tmpfs: '/tmp' } }, { 'storage/index.php': '' }),
  ]);
  for (const { claims, podOf } of plans) {
    // The name and the folder that the first release gave it.
    expect(claims).toEqual(['storage-bcdc-a4d2']);
    expect(mountsOf(podOf('app'))['/storage']).toEqual({
      name: 'storage-bcdc',
      mountPath: '/storage',
      subPath: 'data',
    });
  }
});

test('only services that share storage are tied to one node', async () => {
  const { podOf, claims } = await planCompose(
    {
      services: {
        app: service('./data:/data', 'first:/one'),
        web: service('./data/uploads:/www:ro'),
        backup: service('second:/two'),
        search: service('index:/index', './search.yml:/etc/search.yml'),
        db: { image: 'postgres:17', volumes: ['./pg:/var/lib/postgresql/data'] },
      },
      volumes: { first: { name: 'common' }, second: { name: 'common' }, index: null },
    },
    { 'search.yml': '' },
  );
  expect(claims).toHaveLength(4);
  expect(mountsOf(podOf('web'))['/www']).toMatchObject({
    name: mountsOf(podOf('app'))['/data'].name,
    subPath: 'data/uploads',
    readOnly: true,
  });
  expect(['app', 'web', 'backup', 'search', 'db'].filter((name) => podOf(name).affinity)).toEqual([
    'app',
    'web',
    'backup',
  ]);
  expect(podOf('db').initContainers).toBeUndefined();
});

describe('mounted source code', () => {
  const built = async (dockerfile: string, volumes: string[], files = {}, more = {}) => {
    const { podOf, notes } = await planCompose(
      { web: { build: '.', volumes }, ...more },
      {
        Dockerfile: `FROM node\nWORKDIR /app\n${dockerfile}\n`,
        'package.json': '{}',
        'src/a.js': '',
        'README.md': '',
        ...files,
      },
      { images: { web: 'acme/web:1' } },
    );
    return { paths: Object.keys(mountsOf(podOf('web'))), isReported: notes.includes('the image holds those files') };
  };

  test.each<[string, string[], string[]]>([
    ['COPY . .', ['.:/app', '/app/node_modules'], []],
    ['COPY package.json ./\nCOPY src src', ['.:/app'], []],
    ['COPY . .', ['./src:/app/src', './package.json:/app/package.json'], []],
    ['', ['.:/app'], ['/app']],
    ['COPY . .', ['.:/srv'], ['/srv']],
    ['COPY package.json .', ['.:/app'], ['/app', '/app/node_modules']],
    ['COPY package.json .', ['./src:/app/src'], ['/app/src']],
  ])('after %j, of %j, leaves %j', async (dockerfile, volumes, paths) => {
    expect(await built(dockerfile, volumes)).toEqual({ paths, isReported: !paths.length });
  });

  test('keeps its folders for data, though the image holds them', async () => {
    expect((await built('COPY . .', ['./files:/app/files'], { 'files/README.md': '' })).paths).toEqual(['/app/files']);
    expect((await built('COPY . .', ['.:/app'], { 'storage/.keep': '' })).paths).toEqual(['/app/storage']);
  });

  test('stays where another service compiles assets into it', async () => {
    const css = { build: '.', command: 'npm run build:css', volumes: ['.:/app'] };
    expect((await built('COPY . .', ['.:/app'], {}, { css })).paths).toContain('/app');
  });
});

test('an example stands in for a mounted file that is not committed', async () => {
  const { spec, notes } = await planCompose(
    { app: service('./app.toml:/etc/app.toml:ro') },
    { 'app.example.toml': 'a = 1' },
  );
  expect(String(spec.engines.app!.files['/etc/app.toml']!['content'])).toBe('a = 1');
  expect(notes).toContain('app.example.toml stands in for app.toml');
});

test("the image's files are copied by the image that will run", async () => {
  const compose = { services: { app: service('assets:/app/public') }, volumes: { assets: null } };
  const { podOf } = await planCompose(compose, {}, { images: { app: 'acme/other:2' } });
  expect(podOf('app').initContainers.at(-1).image).toBe('acme/other:2');
});

test("a place for data on the host becomes a volume, where a variable chooses it or it is a database's", async () => {
  const db = { image: 'postgres:17', volumes: ['/srv/pg:/var/lib/postgresql/data'] };
  const services = { app: service('${DATA}/files:/files'), worker: service('${DATA}/files:/in'), db };
  const { claims, notes } = await planCompose(services, { '.env.example': 'DATA=/opt/shop' });
  expect(claims).toHaveLength(2);
  expect(notes).toContain('/opt/shop/files of the host is a new, empty volume');
});

test('a mounted .env is kept in a Secret', async () => {
  const { objects } = await planCompose({ app: service('.:/app') }, { '.env': 'TOKEN=of-the-developer' });
  expect(JSON.stringify(objects.filter(({ kind }) => kind !== 'Secret'))).not.toContain('of-the-developer');
});

test('a file of more than a ConfigMap holds is carried in parts', async () => {
  const { objects } = await planCompose({ app: service('./public:/www:ro') }, { 'public/film': 'x'.repeat(1_300_000) });
  expect(objects.filter(({ kind }) => kind === 'ConfigMap').map(({ data }) => data.f0.length)).toEqual([1e6, 3e5]);
});

test('a folder that only a placeholder keeps in Git starts empty', async () => {
  const { spec } = await planCompose({ app: service('./state:/state') }, { 'state/.gitkeep': '' });
  expect(spec.engines.app!.pod!.seeds).toEqual([expect.objectContaining({ files: { folder: {} } })]);
});

test('a mount of /dev/null is an empty file', async () => {
  const { spec } = await planCompose({ web: { image: 'acme/web', volumes: ['${CA:-/dev/null}:/etc/ca.pem:ro'] } });
  expect(spec.engines.web.files).toEqual({ '/etc/ca.pem': { content: '', executable: false } });
});
