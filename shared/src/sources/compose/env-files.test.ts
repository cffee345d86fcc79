import { expect, test } from '@jest/globals';
import { planCompose, refusalOf } from '../../../../test/sources/compose.ts';

const web = { image: 'acme/web', env_file: '.env' };

test.each(['.env.example', '.env.sample', '.env.dist', 'example.env', 'env.example', '.env-template'])(
  '%s stands in for a missing .env, with vars and secrets over its keys',
  async (example) => {
    const { envOf, notes } = await planCompose(
      { web: { ...web, environment: { FILLED: '${A}' } } },
      { [example]: 'Copy this file, and fill it in!\nA=1\nB=2\nKEY=\nURL=x/${B}\n# OPTION=off\nDB_PASSWORD=\n' },
      { vars: { B: 'var', OPTION: 'on' }, secrets: { KEY: 'hidden' } },
    );
    expect(envOf('web')).toEqual({
      A: '1',
      B: 'var',
      KEY: 'secret',
      URL: 'x/var',
      OPTION: 'on',
      FILLED: '1',
      DB_PASSWORD: '',
    });
    expect(notes).toContain(`${example} stands in for .env`);
    expect(notes).toContain('It leaves DB_PASSWORD empty.');
    expect(notes).not.toContain('reaches nothing');
  },
);

test('a committed file wins over its example, and any env_file may have an example', async () => {
  const { envOf, notes } = await planCompose(
    { web: { ...web, env_file: ['.env', { path: 'conf/app.env', required: false }] } },
    { '.env': 'A=real', '.env.example': 'A=example', 'conf/app.example.env': 'B=example' },
  );
  expect(envOf('web')).toEqual({ A: 'real', B: 'example' });
  expect(notes).not.toContain('.env.example');
});

test("the config's envFile serves as a service's missing .env", async () => {
  const files = {
    'preview.env': 'A=1',
    '.env.example': 'A=2',
    'slipway.yaml': { sources: [{ compose: 'compose.yaml', envFile: 'preview.env' }] },
  };
  expect((await planCompose({ web }, files)).envOf('web')).toEqual({ A: '1' });
});

test('of several examples, the one that names the services is taken, or else the user is asked', async () => {
  const compose = 'services:\n  web:\n    image: acme/web:${TAG}\n  cache:\n    image: redis\n';
  const files = {
    '.env.local.example': 'TAG=1\nCACHE_HOST=localhost',
    '.env.docker.example': 'TAG=2\nCACHE_HOST=cache',
  };
  expect((await planCompose(compose, files)).spec.engines.web!.image).toBe('acme/web:2');
  const lines = await refusalOf(compose, { ...files, '.env.docker.example': 'TAG=2' });
  expect(lines.at(-1)).toContain('.env.docker.example or .env.local.example, name it in the source\'s "envFile"');
});

test('an application that would read .env from its mounted code gets the example', async () => {
  const app = { image: 'node:24', working_dir: '/app', volumes: ['.:/app'], environment: { A: 'own' } };
  expect((await planCompose({ app }, { '.env.example': 'A=1\nB=2' })).envOf('app')).toEqual({ A: 'own', B: '2' });
});

test('a secret or variable that reaches nothing is reported', async () => {
  const services = {
    web: { ...web, env_file: [{ path: '.env', required: false }], environment: ['USED', 'MODE=${MODE}'] },
    idle: { image: 'acme/idle', profiles: ['tools'], environment: { KEY: '${OF_IDLE}' } },
  };
  const { notes } = await planCompose(
    services,
    {},
    { secrets: { USED: 'a', STRIPE_KEY: 'b', OF_IDLE: 'c', UNSET: '' }, vars: { MODE: '1', COLOUR: '2' } },
  );
  expect(notes.match(/\w+ \w+(?= was supplied, but reaches nothing)/g)).toEqual([
    'secret STRIPE_KEY',
    'secret OF_IDLE',
    'variable COLOUR',
  ]);
});

test("the example in a build's folder takes supplied values and the preview's addresses, and nothing else", async () => {
  const { envOf, endpoints } = await planCompose(
    { app: { build: 'app', ports: ['3000:3000'] } },
    { 'app/Dockerfile': 'FROM node', 'app/.env.example': 'KEY=\nDEBUG=1\nHOME_URL=http://localhost:3000' },
    { secrets: { KEY: 'hidden' }, images: { app: 'acme/app:1' } },
  );
  expect(envOf('app')).toEqual({ KEY: 'secret', HOME_URL: endpoints.app!.url });
});

test('the supplied values stand in for a file with no example, but for those that are meant for something else', async () => {
  const config = {
    sources: [{ compose: '.' }],
    registries: { 'ghcr.io': { username: 'bot', password: '${{ secrets.PULL }}' } },
  };
  const { envOf, notes } = await planCompose(
    { services: { web: { image: 'acme/web', env_file: '.env' } }, secrets: { npm: { environment: 'NPM_TOKEN' } } },
    { 'slipway.yaml': config },
    { vars: { MODE: 'demo' }, secrets: { COOKIE_KEY: 'cookie-key', PULL: 'pull-token', NPM_TOKEN: 'npm-token' } },
  );
  expect(envOf('web')).toEqual({ MODE: 'demo', COOKIE_KEY: 'secret' });
  expect(notes).toContain('it is taken to hold what was supplied: MODE, COOKIE_KEY.');
  expect(await refusalOf({ web: { image: 'acme/web', env_file: '.env' } })).toEqual([
    expect.stringMatching(/^compose\.yaml:1: .*not in the repository\. Give its keys in "vars" and "secrets"/),
  ]);
});

test("a supplied value fills a variable that is left empty, unless that withholds a file's value", async () => {
  const environment = ['PASSWORD='];
  const { envOf } = await planCompose(
    { db: { image: 'acme/db', environment }, web: { ...web, environment } },
    { '.env.example': 'PASSWORD=example' },
    { secrets: { PASSWORD: 'a-password' } },
  );
  expect([envOf('db'), envOf('web')]).toEqual([{ PASSWORD: 'secret' }, { PASSWORD: '' }]);
});
