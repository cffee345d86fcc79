import { expect, test } from '@jest/globals';
import { planCompose, refusalOf } from '../../../../test/sources/compose.ts';

const web = { image: 'acme/ledger', ports: ['8000:8000'] };

test.each([
  ['is unset', '${BASE_URL}', {}],
  ['is demanded', '${APP_URL:?}', {}],
  ['is empty in the example', 'https://${DOMAIN}', { '.env.example': 'DOMAIN=\n' }],
])("a variable for the project's own address that %s gets the preview's", async (_, address, files) => {
  const service = { ...web, environment: { SELF: `${address}/in` }, command: ['--url', address] };
  const { envOf, podOf, endpoints, notes } = await planCompose({ web: service }, files);
  expect(envOf('web').SELF).toBe(`${endpoints.web.url}/in`);
  expect(podOf('web').containers[0].args).toEqual(['--url', endpoints.web.url]);
  expect(notes).toContain("is taken to be the preview's own address");
});

test('other addresses are not made up, and a supplied one wins', async () => {
  const environment = { BASE_URL: '${BASE_URL}', SITE: '${SITE_URL}', ROOT: '${ROOT_URL:-}' };
  const vars = { SITE_URL: 'https://acme.com' };
  const { envOf } = await planCompose({ web: { ...web, environment } }, { '.env': 'BASE_URL=\n' }, { vars });
  expect(envOf('web')).toEqual({ BASE_URL: '', SITE: 'https://acme.com', ROOT: '' });
  expect(await refusalOf({ web: { ...web, environment: { API: '${API_URL:?}' } } })).toEqual([
    expect.stringContaining('API_URL needs a value'),
  ]);
  expect(await refusalOf({ web: { ...web, environment: { API: 'https://api.${DOMAIN:?}' } } })).toEqual([
    expect.stringContaining('has a name below a domain whose variable has no value, in API.'),
  ]);
});

test("an origin that is left blank, passed on or commented out gets the preview's", async () => {
  const file =
    '#LEDGER_URL=https://ledger.example.com\n#HOOK_URL=https://example.com/hook\nAPP_CSRF_TRUSTED_ORIGINS=\n';
  const { envOf, endpoints } = await planCompose(
    { web: { ...web, env_file: 'app.env', environment: ['BASE_URL'] } },
    { 'app.env': file },
  );
  const { url } = endpoints.web;
  expect(envOf('web')).toEqual({ LEDGER_URL: url, APP_CSRF_TRUSTED_ORIGINS: url, BASE_URL: url });
});

test('HTTPS is not forced on a preview without it', async () => {
  const environment = { APP_URL: 'https://your-domain.com', APP_FORCE_HTTPS: 'true' };
  const { envOf, endpoints } = await planCompose({ web: { ...web, environment } });
  expect(envOf('web')).toEqual({ APP_URL: endpoints.web.url, APP_FORCE_HTTPS: 'false' });
});

test('where no port is published, the one server that is told its public address gets a URL', async () => {
  const app = { image: 'acme/ledger', expose: ['8000'], environment: { BASE_URL: '${BASE_URL}' } };
  const { endpoints, envOf } = await planCompose({ app, worker: app, db: { ...app, image: 'postgres:17' } });
  expect(Object.keys(endpoints)).toEqual(['app']);
  expect(envOf('worker').BASE_URL).toBe(endpoints.app.url);
  expect((await planCompose({ app: { ...app, environment: {} } })).endpoints).toEqual({});
  expect((await planCompose({ app, other: app })).endpoints).toEqual({});
});
