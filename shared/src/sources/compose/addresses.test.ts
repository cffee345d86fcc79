import { describe, expect, test } from '@jest/globals';
import { planCompose, refusalOf } from '../../../../test/sources/compose.ts';
import { reference } from '../../config/references.ts';

const web = { image: 'acme/web', ports: ['3000:3000'] };
const api = { image: 'acme/api', ports: ['127.0.0.1:4000:8080', '9229:9229'] };
const db = { image: 'postgres:17', ports: ['5432:5432'] };
const mail = { image: 'axllent/mailpit', ports: ['8025:8025', '1025:1025'] };

describe('endpoints', () => {
  test('go to the application, and not to its database, debugger or consoles', async () => {
    const { endpoints, notes, spec } = await planCompose({
      web,
      api,
      db,
      mail,
      lens: { image: 'vendor/lens', ports: ['8081:80'] },
    });
    expect(endpoints).toMatchObject({ web: { servicePort: 3000 }, api: { servicePort: 8080 } });
    expect(spec.closedPorts!.map(({ service, port }) => `${service}:${port}`)).toEqual([
      'api:9229',
      'db:5432',
      'mail:8025',
      'mail:1025',
      'lens:80',
    ]);
    expect(notes).toContain('"x-slipway: { expose: 8025 }"');
  });

  test('can be added or closed one at a time, in the Compose file or in the config', async () => {
    const stated = await planCompose({
      web,
      api: { ...api, 'x-slipway': { expose: false } },
      mail: { ...mail, 'x-slipway': { expose: 8025 } },
    });
    expect(Object.keys(stated.endpoints)).toEqual(['web', 'mail']);

    const withConfig = (source: object) =>
      planCompose(
        { web, mail },
        { 'slipway.yaml': { sources: [{ compose: '.', ...source }], expose: { mail: { port: 8025 } } } },
      );
    expect(Object.keys((await withConfig({ autoExpose: true })).endpoints)).toEqual(['mail', 'web']);
    const listed = await withConfig({});
    expect(Object.keys(listed.endpoints)).toEqual(['mail']);
    expect(listed.notes).toContain('autoExpose: true');
  });

  test("go to Vite's port only where Vite is started", async () => {
    const php = { image: 'php:8-fpm', ports: ['5173:5173'] };
    const assets = { image: 'node:24', command: 'npx vite', ports: ['5174:5173'] };
    const { endpoints, spec, envOf } = await planCompose({
      php,
      assets,
      web: { ...web, ports: ['80:80', '5175:5173'] },
    });
    expect(Object.keys(endpoints)).toEqual(['assets', 'web']);
    expect(spec.engines.php!.ready).toBe(false);
    expect(envOf('assets')).toEqual({ __VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS: endpoints.assets!.host });
  });

  test("go to a service's second port if a variable gives it as a URL", async () => {
    const ports = ['9090:9090', '3000:3000', '6001:6001'];
    const { endpoints, envOf } = await planCompose({
      web: { ...web, ports, environment: { SOCKET: 'ws://localhost:6001/live' } },
    });
    expect(Object.keys(endpoints)).toEqual(['web', 'web-6001']);
    expect(envOf('web').SOCKET).toBe(`ws://${endpoints['web-6001']!.host}/live`);
  });
});

describe('an address of the developer', () => {
  test.each([
    ['CORS_ORIGIN', 'http://localhost:3000', 'http://WEB'],
    ['ORIGINS', '["http://127.0.0.1:3000","https://localhost:4000/"]', '["http://WEB","http://API/"]'],
    ['CORS_ORIGINS', 'http://localhost:*', 'http://localhost:*,http://WEB,http://API'],
    ['CALLBACK', 'http://user:pw@localhost:4000/cb?to=1', 'http://user:pw@API/cb?to=1'],
    ['SITE_HOST', 'localhost:3000', 'WEB'],
    ['TRUSTED', 'http://shop.localhost:3000', 'http://WEB'],
    ['ALLOWED_HOSTS', '.localhost,[::1]', '.localhost,[::1],API'],
    ['COOKIE_DOMAIN', 'localhost', 'API'],
    ['DOMAIN', 'shop.example.com', 'WEB'],
    ['HOOK', 'http://host.docker.internal:3000/hook', 'http://web:3000/hook'],
    ...[
      ['DATABASE_URL', 'postgres://localhost:5432/shop'],
      ['SELF', 'http://localhost:8080'],
      ['OTHER', 'http://localhost:30001 http://notlocalhost:3000 redis://localhost:3000'],
      ['LISTEN', 'localhost:4000'],
      ['SMTP_HOST', 'localhost'],
      ['AUTH_DOMAIN', 'example.com'],
    ].map(([key, value]) => [key, value, value]),
  ])('in %s=%s becomes %s', async (key, value, expected) => {
    const { endpoints, envOf, notes } = await planCompose({ web, api: { ...api, environment: { [key!]: value } }, db });
    expect(envOf('api')[key!]).toBe(
      expected!.replaceAll('WEB', endpoints.web!.host).replaceAll('API', endpoints.api!.host),
    );
    expect(new RegExp(`the variable ${key} (has|names)`).test(notes)).toBe(value !== expected);
  });

  test('is rewritten across the variables that it is spread over', async () => {
    const environment = {
      API_SCHEME: 'https',
      API_HOST: 'localhost',
      API_PORT: 4000,
      WEB_HOST: 'localhost',
      WEB_PORT: 3000,
    };
    const { endpoints, envOf } = await planCompose({ web: { ...web, environment }, api });
    expect(envOf('web')).toEqual({
      API_SCHEME: 'http',
      API_HOST: endpoints.api!.host,
      API_PORT: '80',
      WEB_HOST: 'localhost',
      WEB_PORT: '3000',
    });
  });

  test('takes the switches for TLS and the port with it', async () => {
    const environment = {
      SITE_DOMAIN: 'localhost',
      SITE_USE_SSL: 'true',
      SITE_URL_ADDPORT: 'true',
      MAIL_USE_SSL: 'true',
    };
    const { endpoints, envOf } = await planCompose({ web: { ...web, environment } });
    expect(envOf('web')).toEqual({
      SITE_DOMAIN: endpoints.web!.host,
      SITE_USE_SSL: 'false',
      SITE_URL_ADDPORT: 'false',
      MAIL_USE_SSL: 'true',
    });
  });

  test("leads to the config's own endpoint for that port", async () => {
    const config = {
      sources: [{ compose: '.' }],
      expose: { site: { service: 'web', port: 3000 }, api: { port: 8080, host: 'site', path: '/api' } },
    };
    const { endpoints, envOf } = await planCompose(
      { web: { ...web, environment: { API: 'http://localhost:4000/api' } }, api },
      { 'slipway.yaml': config },
    );
    expect(envOf('web').API).toBe(endpoints.api!.url);
  });

  test("is rewritten in a build's arguments, and in its Dockerfile's defaults", async () => {
    const build = { context: '.', args: { API: '${API_URL:-http://localhost:4000}' } };
    const Dockerfile = 'FROM node\nARG API\nARG LIVE=ws://localhost:4000\nARG MODE=fast';
    const { spec, notes } = await planCompose({ web: { build, ports: ['3000:3000'] }, api }, { Dockerfile });
    expect(spec.engines.web!.build!.args).toEqual({
      API: `${reference('expose.api.scheme')}://${reference('expose.api.authority')}`,
      LIVE: `${reference('expose.api.webSocketScheme')}://${reference('expose.api.authority')}`,
    });
    expect(notes).toContain('web: the build argument API has the address of the endpoint api, for localhost:4000');
  });

  test('is reported where it has no endpoint', async () => {
    const { notes } = await planCompose({ web: { ...web, environment: { DB: 'localhost:5432' } }, db });
    expect(notes).toContain(
      'DB still names localhost:5432, which has no endpoint. Inside the preview, that is db:5432.',
    );
  });

  test("is rewritten in an example's commented default, and a development server admits the host", async () => {
    const { endpoints, envOf } = await planCompose(
      { web: { ...web, env_file: '.env' } },
      { '.env.example': 'RAILS_ENV=development\n#URL_HOST=localhost:3000\n#WORKERS=2\n' },
    );
    const { host } = endpoints.web!;
    expect(envOf('web')).toEqual({ RAILS_ENV: 'development', URL_HOST: host, RAILS_DEVELOPMENT_HOSTS: host });
  });
});

describe("the project's own proxy", () => {
  const proxy = {
    image: 'traefik:3',
    ports: ['80:80', '8080:8080'],
    volumes: ['/var/run/docker.sock:/var/run/docker.sock:ro'],
  };
  const routed = (name: string, rule: string, labels: string[] = [], more = {}) => ({
    image: `acme/${name}`,
    labels: [
      `traefik.http.routers.${name}.rule=${rule}`,
      `traefik.http.services.${name}.loadbalancer.server.port=9000`,
      ...labels,
    ],
    ...more,
  });

  test('is left out, and its routes become endpoints', async () => {
    const { endpoints, spec, envOf, notes } = await planCompose({
      proxy,
      api: routed('api', 'Host(`shop.localhost`) && PathPrefix(`/api`)'),
      web: routed('web', 'Host(`shop.localhost`)', [], {
        depends_on: ['proxy'],
        environment: { DOCS: 'http://docs.localhost/v1' },
      }),
      docs: routed('docs', 'Host(`docs.localhost`)'),
      staff: routed('staff', 'Host(`staff.localhost`)', [
        'traefik.http.routers.staff.middlewares=lock',
        'traefik.http.middlewares.lock.basicauth.users=a:b',
      ]),
      adminer: routed('adminer', 'Host(`db.localhost`)'),
    });
    expect(Object.keys(spec.engines)).not.toContain('proxy');
    expect(notes).toContain('proxy is left out');
    expect(Object.keys(endpoints).sort()).toEqual(['api', 'docs', 'web']);
    expect(endpoints.api!.url).toBe(`${endpoints.web!.url}/api`);
    expect(envOf('web').DOCS).toBe(`${endpoints.docs!.url}/v1`);
  });

  test('is refused where it rewrites a path', async () => {
    const strip = [
      'traefik.http.routers.api.middlewares=cut',
      'traefik.http.middlewares.cut.stripprefix.prefixes=/api',
    ];
    expect(await refusalOf({ proxy, api: routed('api', 'PathPrefix(`/api`)', strip) })).toEqual([
      expect.stringContaining('rewrite the path /api'),
    ]);
  });

  test('is left out where it only adds TLS, kept where it serves any host, and otherwise refused', async () => {
    const services = {
      caddy: { image: 'caddy:2', ports: ['80:80', '443:443'], volumes: ['./Caddyfile:/etc/caddy/Caddyfile:ro'] },
      blog: { image: 'vendor/blog' },
    };
    const site = (address: string, more = '') => ({ Caddyfile: `${address} {\n  reverse_proxy blog:2368\n${more}}\n` });
    expect((await planCompose(services, site('blog.example.com'))).endpoints).toMatchObject({
      blog: { servicePort: 2368 },
    });
    expect(Object.keys((await planCompose(services, site(':80'))).endpoints)).toEqual(['caddy']);
    expect(await refusalOf(services, site('blog.example.com', '  file_server\n'))).toEqual([
      expect.stringContaining('answers only as blog.example.com'),
    ]);
  });
});

test.each([
  { command: 'java -agentlib:jdwp=transport=dt_socket,server=y,address=*:8000 -jar app.jar' },
  { environment: { JAVA_TOOL_OPTIONS: '-Xrunjdwp:address=8000,server=y' } },
  { command: 'node --inspect=0.0.0.0:8000 app.js' },
  { command: 'python -m debugpy --listen 0.0.0.0:8000 app.py --port 8080' },
  { command: 'dlv exec ./app --headless --listen=:8000' },
])('a debugger stays closed on any port: %j', async (service) => {
  const { endpoints } = await planCompose({ web: { ...web, ...service, ports: ['8000:8000', '8080:8080'] } });
  expect(Object.values(endpoints)).toMatchObject([{ servicePort: 8080 }]);
});

test('an object store that browsers are sent to opens only once its password is a secret', async () => {
  const services = {
    files: {
      image: 'minio/minio',
      ports: ['9090:9000', '9091:9001'],
      environment: { MINIO_ROOT_PASSWORD: '${PW:-minio}' },
    },
    shop: { ...web, environment: { UPLOAD_ENDPOINT: 'http://localhost:9090' } },
  };
  const closed = await planCompose(services);
  expect(Object.keys(closed.endpoints)).toEqual(['shop']);
  expect(closed.notes).toContain('its password does not come from "secrets"');
  const open = await planCompose(services, {}, { secrets: { PW: 'a-long-password' } });
  expect(Object.values(open.endpoints)).toMatchObject([{ servicePort: 9000 }, { servicePort: 3000 }]);
  expect(open.envOf('shop').UPLOAD_ENDPOINT).toBe(open.endpoints.files.url);
});

test("an address in a front end's own .env reaches its bundler", async () => {
  const { spec, envOf, endpoints } = await planCompose(
    { web: { build: 'web', ports: ['3000:80'] }, api },
    {
      'web/.env': 'VITE_API=http://localhost:4000/v1\nVITE_TITLE=Shop\n',
      'web/Dockerfile': 'FROM node:24 AS build\nRUN npm ci\nCOPY . .\nRUN npm run build\nFROM nginx\n',
    },
  );
  const { args, inlineDockerfile } = spec.engines.web.build!;
  expect(args).toEqual({ VITE_API: `${reference('expose.api.scheme')}://${reference('expose.api.authority')}/v1` });
  expect(inlineDockerfile).toContain('COPY . .\nARG VITE_API\nRUN npm run build\n');
  expect(envOf('web')).toEqual({ VITE_API: `${endpoints.api.url}/v1` });
});

test('a variable that names a service of a profile that is off is reported', async () => {
  const { notes } = await planCompose({
    web: { ...web, environment: { DATABASE_URL: 'postgres://app@db/app' } },
    db: { ...db, profiles: ['bundled'] },
  });
  expect(notes).toContain('DATABASE_URL names db, which does not run. To start it, add bundled');
});

test('0.0.0.0 is localhost in an address for browsers, and not in one to listen on', async () => {
  const environment = {
    FRONTEND_URL: 'http://0.0.0.0:3000',
    API_URL: 'http://0.0.0.0:4000',
    SERVE_URL: 'http://0.0.0.0:3000',
  };
  const { envOf, endpoints } = await planCompose({ web: { ...web, environment }, api });
  expect(envOf('web')).toEqual({ ...environment, FRONTEND_URL: endpoints.web.url, API_URL: endpoints.api.url });
});

test('a service that only holds what others have in common is left out', async () => {
  const { spec, notes } = await planCompose({
    base: { image: web.image },
    web,
    'knowledge-base': { image: 'acme/wiki' },
  });
  expect(Object.keys(spec.engines)).toEqual(['web', 'knowledge-base']);
  expect(notes).toContain('base is left out');
});

test("another service's port of localhost is rewritten in a command and an inline config too", async () => {
  const command = [
    'serve',
    '--api=http://localhost:4000/v1',
    '--self=http://localhost:3000',
    '--listen=localhost:4000',
  ];
  const { podOf, spec, endpoints, notes } = await planCompose({
    services: { web: { ...web, command, configs: ['page'] }, api },
    configs: { page: { content: 'window.API = "http://localhost:4000";' } },
  });
  expect(podOf('web').containers[0].args).toEqual(command.with(1, `--api=${endpoints.api.url}/v1`));
  expect(JSON.stringify(spec.engines.web.files)).toContain('expose.api.authority');
  expect(notes).toContain('web: its command has the address of the endpoint api, for localhost:4000.');
});
