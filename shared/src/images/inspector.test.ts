import { delimiter } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { mirrorRegistry, serve } from '../../../test/fixtures/images/registry.ts';
import { stubEnv } from '../../../test/jest/extensions.ts';
import { folderWith } from '../../../test/sources/folder.ts';
import { Checkout } from '../config/checkout.ts';
import { registriesFor } from './access.ts';
import { ImageInspector } from './inspector.ts';

const basic = (login: string) => `Basic ${Buffer.from(login).toString('base64')}`;

async function inspectorFor(files = {}, registries = {}, request = {}) {
  const directory = folderWith(files);
  const client = registriesFor({ registries }, { identity: { repo: 'acme/shop' }, directory, ...request });
  return new ImageInspector(await Checkout.open(directory), client);
}

describe('an image', () => {
  test('says its digest, ports, volumes, health check, user, environment and folder', async () => {
    const { publish } = await mirrorRegistry();
    const digest = publish('library/db:17', {
      ExposedPorts: { '5432/tcp': {}, '53/udp': {} },
      Volumes: { '/var/lib/db/': {} },
      Healthcheck: { Test: ['CMD', 'ping'], Interval: 5e9 },
      User: 'db',
      Env: ['A=b=c'],
      WorkingDir: '/srv',
      Cmd: ['serve'],
    });
    expect(await (await inspectorFor()).inspect('db:17')).toEqual({
      digest,
      ports: [
        { port: 5432, protocol: 'tcp' },
        { port: 53, protocol: 'udp' },
      ],
      volumes: ['/var/lib/db'],
      healthcheck: { test: ['CMD', 'ping'], intervalMs: 5000 },
      user: 'db',
      env: { A: 'b=c' },
      workingDir: '/srv',
      entrypoint: [],
      cmd: ['serve'],
    });
  });

  test('that an earlier run has read costs one request by tag, and none by digest', async () => {
    const { publish, requests } = await mirrorRegistry();
    const digest = publish('acme/web:1', { User: '7' });
    await (await inspectorFor()).inspect('acme/web:1');
    requests.length = 0;
    const later = await inspectorFor();
    expect(await later.inspect(`acme/web@${digest}`)).toMatchObject({ user: '7' });
    expect(requests).toEqual([]);
    await Promise.all([later.inspect('acme/web:1'), later.inspect('acme/web:1')]);
    expect(requests).toEqual(['/v2/acme/web/manifests/1']);
  });

  test('that is missing, or whose content is not its digest, gives no facts and a note', async () => {
    const { publish, stored } = await mirrorRegistry();
    const digest = publish('acme/web:1');
    stored.set(digest, Buffer.from('{}'));
    const inspector = await inspectorFor();
    for (const image of ['acme/gone', `acme/web@${digest}`]) expect(await inspector.inspect(image)).toBeUndefined();
    expect(inspector.notes).toEqual([
      expect.stringMatching(/acme\/gone could not be read.*docker.io has no such image/),
      expect.stringContaining('gave something other than'),
    ]);
  });

  test('resolves a named user from its topmost /etc/passwd', async () => {
    const { publish } = await mirrorRegistry();
    const base = { 'etc/passwd': 'app:x:1:1::/:/bin/sh\n', 'etc/group': 'staff:x:50:\n' };
    publish('acme/web:1', {}, [base, { './etc/passwd': 'app:x:1001:1002::/:/bin/sh\n' }, {}]);
    const inspector = await inspectorFor();
    expect(await inspector.resolveUser('acme/web:1', 'app')).toEqual({ uid: 1001, gid: 1002 });
    expect(await inspector.resolveUser('acme/web:1', 'app:staff')).toEqual({ uid: 1001, gid: 50 });
    expect(await inspector.resolveUser('acme/web:1', 'nobody')).toBeUndefined();
  });
});

describe('a registry', () => {
  /** It gives a token for acme/web to one login only. */
  async function tokenRegistry(isRight: (authorization: string | undefined, body: string) => boolean) {
    const registry = await mirrorRegistry(({ url, headers }, response, body) => {
      if (url!.startsWith('/token')) {
        const isScoped = decodeURIComponent(url + body).includes('scope=repository:acme/web:pull');
        return response.writeHead(isScoped && isRight(headers.authorization, body) ? 200 : 401).end('{"token":"t"}');
      }
      const challenge = `Bearer realm="http://${headers.host}/token",service="registry"`;
      return headers.authorization !== 'Bearer t' && response.writeHead(401, { 'www-authenticate': challenge }).end();
    });
    registry.publish('acme/web:1', { User: '7' });
  }
  const read = async (...args: Parameters<typeof inspectorFor>) =>
    (await (await inspectorFor(...args)).inspect('ghcr.io/acme/web:1'))?.user;
  const dockerConfig = (config: object) => stubEnv({ DOCKER_CONFIG: folderWith({ 'config.json': config }) });

  test('gives an anonymous token, though a stale login is stored', async () => {
    await tokenRegistry((authorization) => !authorization);
    dockerConfig({ auths: { 'ghcr.io': { auth: btoa('me:expired') } } });
    expect(await read()).toBe('7');
  });

  test("takes the config's login, whatever letters its password has", async () => {
    await tokenRegistry((authorization) => authorization === basic('me:é€'));
    expect(await read()).toBeUndefined();
    const registries = { 'ghcr.io': { username: 'me', password: '\0secrets.PW\0' } };
    expect(await read({}, registries, { secrets: { PW: 'é€' } })).toBe('7');
  });

  test("takes Docker's stored login, its helper's, and its identity token", async () => {
    await tokenRegistry((authorization, body) => authorization === basic('me:a:b') || body.includes('token=fresh'));
    dockerConfig({ auths: { 'https://ghcr.io': { auth: btoa('me:a:b') } } });
    expect(await read()).toBe('7');
    dockerConfig({ auths: { 'ghcr.io': { identitytoken: 'fresh' } } });
    expect(await read()).toBe('7');
    const helper = `#!/bin/sh\n[ "$1 $(cat)" = "get ghcr.io" ] && echo '{"Username":"me","Secret":"a:b"}'`;
    stubEnv({ PATH: `${folderWith({ 'docker-credential-mine': helper })}${delimiter}${process.env.PATH}` });
    dockerConfig({ credsStore: 'other', credHelpers: { 'ghcr.io': 'mine' } });
    expect(await read()).toBe('7');
  });

  test('may take a plain password, which the storage that it redirects to never sees', async () => {
    const seen: unknown[] = [];
    const storage = await serve(({ url, headers }, response) => {
      seen.push(headers.authorization);
      response.end(stored.get(url!.slice(1)));
    });
    const { publish, stored } = await mirrorRegistry(({ url, headers }, response) => {
      if (headers.authorization !== basic('me:pw'))
        return response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end();
      const blob = /blobs\/([^?]+)/.exec(url!)?.[1];
      return blob && response.writeHead(307, { location: `http://${storage}/${blob}` }).end();
    });
    publish('acme/web:1', { User: '7' });
    expect(await read({}, { 'ghcr.io': { username: 'me', password: 'pw' } })).toBe('7');
    expect(seen).toEqual([undefined]);
  });

  test('that drops a connection or fails once is asked again', async () => {
    let count = 0;
    const { publish } = await mirrorRegistry((request, response) => {
      if (++count === 1) return request.socket.destroy();
      return count === 2 && response.writeHead(503).end();
    });
    publish('acme/web:1', { User: '7' });
    expect(await read()).toBe('7');
  });

  test('on loopback may speak plain HTTP, and a server asks it only if its operator allows that', async () => {
    const { publish, host, requests } = await mirrorRegistry();
    publish('web:1', { User: '7' });
    const confined = await inspectorFor({}, {}, { allowedRemotes: [] });
    expect(await confined.inspect(`${host}/web:1`)).toBeUndefined();
    expect([requests, confined.notes]).toEqual([[], [expect.stringContaining('allowedRemotes')]]);
    const allowed = await inspectorFor({}, {}, { allowedRemotes: [`oci://${host}`] });
    expect(await allowed.inspect(`${host}/web:1`)).toMatchObject({ user: '7' });
  });
});

describe('an image that is yet to be built', () => {
  const factsOf = async (dockerfile: string, files = {}, more = {}) => {
    const inspector = await inspectorFor({ 'app/Dockerfile': dockerfile, ...files });
    const build = { context: 'app', dockerfile: 'app/Dockerfile', args: {}, secrets: {}, contexts: {}, ...more };
    return inspector.inspectBuild(build);
  };

  test('says what its base image and its Dockerfile say', async () => {
    const { publish } = await mirrorRegistry();
    publish('library/node:24', { Env: ['HOME=/home/node'], Cmd: ['node'], OnBuild: ['EXPOSE 9'], User: 'root' });
    const dockerfile = `\uFEFFARG VERSION=22
      FROM node:\${VERSION} AS Base
      ARG PORT=80
      ENV PORT=$PORT \\
        # A comment between continued lines.
        NAME="a b" OLD='$PORT'
      ENV DATA \${DATA:-$HOME/data}
      WORKDIR $HOME
      WORKDIR app
      FROM base AS production
      EXPOSE $PORT 7000-7001/UDP
      VOLUME ["$DATA"]
      HEALTHCHECK --interval=1m30s --retries=2 CMD wget -q localhost
      USER node
      ENTRYPOINT ["tini", "--"]
      FROM base AS dev
      EXPOSE 9229`.replaceAll('\n', '\r\n');
    const facts = await factsOf(dockerfile, {}, { target: 'production', args: { VERSION: '24', PORT: '3000' } });
    expect(facts).toMatchObject({
      volumes: ['/home/node/data'],
      env: { HOME: '/home/node', PORT: '3000', NAME: 'a b', OLD: '$PORT' },
      healthcheck: { test: ['CMD-SHELL', 'wget -q localhost'], intervalMs: 90_000, retries: 2 },
      workingDir: '/home/node/app',
      user: 'node',
      entrypoint: ['tini', '--'],
      cmd: [],
      partial: undefined,
    });
    expect(facts.ports.map(({ port, protocol }) => `${port}/${protocol}`).join()).toBe(
      '9/tcp,3000/tcp,7000/udp,7001/udp',
    );
  });

  test('guesses no path from a variable of a base image that could not be read', async () => {
    const facts = await factsOf('FROM unread\nVOLUME $PGDATA /logs\nEXPOSE 80');
    expect(facts).toMatchObject({ partial: true, volumes: ['/logs'], ports: [{ port: 80 }] });
  });

  test('says which files of the repository it holds, through its stages and without ignored ones', async () => {
    const dockerfile = `FROM scratch AS build
      WORKDIR /src
      COPY . .
      FROM scratch
      WORKDIR /app
      COPY *.json secret.txt* ./
      COPY --from=build /src/public ./www
      COPY --from=build /src/dist ./dist`;
    const files = { 'app/a.json': '', 'app/secret.txt': '', 'app/public/x': '', 'app/.dockerignore': 'secret.txt' };
    expect((await factsOf(dockerfile, files)).copies).toEqual([
      { from: 'app/a.json', to: '/app/a.json' },
      { from: 'app/public', to: '/app/www' },
    ]);
  });

  test.each([
    ['FROM scratch AS production', { target: 'prodution' }, 'Did you mean "production"'],
    ['ARG BASE\nFROM $BASE', {}, 'app/Dockerfile:2: FROM names no image'],
    ['FROM scratch AS a\nCOPY --from=a / /', {}, 'needs itself'],
    ['', {}, 'no FROM line'],
    ['', { dockerfile: 'app/Other' }, 'There is no app/Other'],
    ['', { context: '..' }, 'outside the repository'],
  ])('%j with %j is refused', async (dockerfile, more, reason) => {
    await expect(factsOf(dockerfile, {}, more)).rejects.toThrow(reason);
  });
});
