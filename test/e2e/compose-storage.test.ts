import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, cpSync, globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { importImage } from '../cluster/images.ts';
import { paths } from '../cluster/layout.ts';
import { buildLayer, pushImage } from '../cluster/registry.ts';
import { images, kubectl } from '../harness/cluster.ts';
import { objectsIn, pageOf, preview } from '../harness/preview.ts';
import { get, writeFiles } from '../harness/slipway.ts';

const idle = {
  image: images.busybox,
  command: ['sh', '-c', 'trap exit TERM; touch /tmp/up; sleep 9999 & wait'],
  healthcheck: { test: ['CMD', 'test', '-f', '/tmp/up'] },
};
const shell = ({ namespace }, service: string, line: string) =>
  kubectl('exec', '-n', namespace, `deploy/${service}`, '-c', service, '--', 'sh', '-ec', line);

test.concurrent(
  'mounted folders are plain, writable and shared, and keep their data while commits change their files',
  async () => {
    const large = randomBytes(1_300_000);
    const app = {
      ...idle,
      user: '1234',
      volumes: ['./storage:/storage', './data:/data', './app.conf:/etc/app.conf', '/cache', 'first:/one'],
    };
    const web = {
      ...idle,
      volumes: [
        './sql:/sql:ro',
        './app.conf:/sql/app.conf:ro',
        './public:/public:ro',
        './data:/seen:ro',
        'second:/two',
      ],
    };
    const volumes = { first: { name: 'common' }, second: { name: 'common' } };
    await using shop = preview({
      'compose.yaml': { services: { app, web }, volumes },
      'storage/.gitkeep': '',
      'data/old.txt': 'old',
      'data/edited.txt': 'one',
      'app.conf': 'setting\n',
      'sql/001.sql': 'select 1',
      'sql/more/002.sql': 'select 2',
      'public/film.bin': large,
    });
    const environment = await shop.up();
    await shell(
      environment,
      'app',
      'mkdir /data/uploads; for folder in /storage /data/uploads /cache /one; do echo kept > $folder/upload; done; echo more >> /etc/app.conf',
    );
    expect(await shell(environment, 'web', 'find /sql ! -type d | sort; find /sql -type l')).toBe(
      '/sql/001.sql\n/sql/app.conf\n/sql/more/002.sql',
    );
    expect(await shell(environment, 'web', 'base64 /public/film.bin | tr -d "\\n"')).toBe(large.toString('base64'));
    expect(
      await shell(
        environment,
        'web',
        'cat /two/upload /seen/uploads/upload; touch /sql/x /public/x /seen/x 2>&1 | grep -c Read-only',
      ),
    ).toBe('kept\nkept\n3');

    rmSync(join(shop.cwd, 'data/old.txt'));
    writeFiles(shop.cwd, {
      'compose.yaml': { services: { app, web: { ...web, volumes: [...web.volumes, './data/uploads:/www'] } }, volumes },
      'storage/README.md': 'Uploads go here.\n',
      'data/edited.txt': 'two\n',
    });
    await shop.up();
    expect(await shell(environment, 'app', 'cat /storage/upload /data/uploads/upload /cache/upload /one/upload')).toBe(
      'kept\nkept\nkept\nkept',
    );
    expect(
      await shell(
        environment,
        'app',
        'echo new > /data/uploads/new; touch /storage/new; cat /storage/README.md /data/edited.txt; ls /data',
      ),
    ).toBe('Uploads go here.\ntwo\nedited.txt\nuploads');
    expect(await shell(environment, 'web', 'cat /www/upload /www/new')).toBe('kept\nnew');
  },
);

test.concurrent(
  "a new volume starts with the image's files, and follows the image without losing what was added",
  async () => {
    const site = `local.test/site-${randomBytes(4).toString('hex')}`;
    await importImage(`${site}:1`, { files: { 'app/public/index.html': 'one\n', 'app/public/old.css': '' } });
    await importImage(`${site}:2`, { files: { 'app/public/index.html': 'two\n' } });
    const compose = (tag: number) => ({
      services: {
        app: { ...idle, image: `${site}:${tag}`, volumes: ['assets:/app/public'] },
        web: { ...idle, depends_on: ['app'], volumes: ['assets:/www:ro'] },
      },
      volumes: { assets: null },
    });
    await using shop = preview({ 'compose.yaml': compose(1) });
    const environment = await shop.up();
    expect(await shell(environment, 'web', 'cat /www/index.html')).toBe('one');
    await shell(environment, 'app', 'echo kept > /app/public/upload');

    writeFiles(shop.cwd, { 'compose.yaml': compose(2) });
    await shop.up();
    expect(await shell(environment, 'web', 'cat /www/*')).toBe('two\nkept');
  },
);

test.concurrent('an image with no shell, no C library and no root user gives its files too', async () => {
  const site = `local.test/bare-${randomBytes(4).toString('hex')}:1`;
  const layer = await buildLayer(async (root) => {
    writeFiles(root, { 'www/fonts/serif.txt': 'serif' });
    chmodSync(join(root, 'www/fonts'), 0o555);
    cpSync(globSync(join(paths.debian, '{,usr/}bin/busybox'))[0], join(root, 'httpd'));
  });
  const Env = ['NODE_OPTIONS=--require=/agent.js', 'LD_PRELOAD=/jemalloc.so', 'LD_LIBRARY_PATH=/www'];
  const Cmd = ['/httpd', '-f', '-p', '8080', '-h', '/www'];
  await pushImage(site, { layers: [layer], config: { Env, Cmd, User: '65532' } });
  const web = { image: site, ports: ['8080:8080'], volumes: ['assets:/www'] };
  await using shop = preview({ 'compose.yaml': { services: { web }, volumes: { assets: null } } });
  const { endpoints } = await shop.up();
  expect((await get(`${endpoints.web.url}/fonts/serif.txt`)).body).toBe('serif');
});

test.concurrent('a database keeps its table when its service gains shm_size', async () => {
  const db = {
    image: images.postgres,
    environment: { POSTGRES_PASSWORD: 'pw' },
    healthcheck: { test: ['CMD', 'pg_isready', '-h', '127.0.0.1', '-U', 'postgres'] },
  };
  await using shop = preview({ 'compose.yaml': { services: { db } } });
  const environment = await shop.up();
  const sql = (line: string) =>
    kubectl('exec', '-n', environment.namespace, 'db-0', '--', 'psql', '-U', 'postgres', '-Atc', line);
  await sql('create table boats as select 7 as berth');

  writeFiles(shop.cwd, { 'compose.yaml': { services: { db: { ...db, shm_size: '128mb' } } } });
  await shop.up();
  expect(await sql('select berth from boats')).toBe('7');
  expect(await objectsIn(environment, 'pvc')).toHaveLength(1);
});

test.concurrent('source that the image lacks is mounted, through the registry where it is large', async () => {
  const film = randomBytes(7_000_000);
  const web = {
    build: 'runtime',
    user: 'node',
    command: ['httpd', '-f', '-p', '8080', '-h', '/srv'],
    ports: ['8080:8080'],
    volumes: ['.:/srv'],
  };
  await using shop = preview({
    'compose.yaml': { services: { web } },
    'runtime/Dockerfile': `FROM ${images.busybox}\nWORKDIR /srv\n`,
    '.dockerignore': 'index.html\n',
    '.env': 'KEY=of-the-shop\n',
    'index.html': 'the app',
    'film.bin': film,
  });
  const environment = await shop.up();
  expect(await pageOf(environment)).toBe('the app');
  expect(await shell(environment, 'web', 'id -un; cat .env; md5sum < film.bin; echo kept > upload')).toBe(
    `node\nKEY=of-the-shop\n${createHash('md5').update(film).digest('hex')}  -`,
  );

  writeFiles(shop.cwd, { 'index.html': 'the next app' });
  expect(await pageOf(await shop.up())).toBe('the next app');
  expect(await shell(environment, 'web', 'cat upload')).toBe('kept');
});
