import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { eventually, onTestFinished, stubEnv } from '../../../test/jest/extensions.ts';
import { connect } from './cluster.ts';

const ANSWER = `printf '{"kind":"ExecCredential","status":{"token":"from-plugin"}}'`;
const exec = (more = {}) => ({ exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin', ...more } });
const jwt = (sub) => `header.${Buffer.from(JSON.stringify({ sub })).toString('base64url')}.signature`;

/** A kubeconfig among these files, for a server that answers with the headers it got, and refuses the token "old". */
async function arrange(user, files = {}, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-'));
  const server = createServer(({ headers }, reply) => {
    reply.writeHead(headers.authorization === 'Bearer old' ? 401 : 200).end(JSON.stringify(headers));
    if (headers.authorization === 'Bearer old') writeFileSync(join(folder, 'token'), 'new');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = {
    clusters: [{ name: 'c', cluster: { server: `127.0.0.1:${server.address().port}` } }],
    users: [{ name: 'u', user }],
    contexts: [
      { name: 'renamed', context: { cluster: 'c', user: 'u' } },
      { name: 'broken', context: { cluster: '', user: '' } },
    ],
    'current-context': 'renamed',
  };
  for (const [name, text] of Object.entries({ ...files, empty: '', config: JSON.stringify(config) })) {
    writeFileSync(join(folder, name), text, { mode: 0o700 });
  }
  const kubeconfigs = ['empty', 'absent', 'config'].map((name) => join(folder, name));
  stubEnv({ KUBECONFIG: kubeconfigs.join(delimiter), SLIPWAY_SYSTEM_NAMESPACE: undefined });
  const cluster = connect(options);
  onTestFinished(async () => {
    await cluster.close();
    server.close();
    rmSync(folder, { recursive: true });
  });
  return { cluster, folder, headers: (signal?) => cluster.client.request({ method: 'GET', path: '/', signal }) };
}

test.each([
  ['a tokenFile beside the kubeconfig', { tokenFile: 'token' }, { token: 'from-file\r\n' }, 'from-file'],
  ['a tokenFile that is renewed', { tokenFile: 'token' }, { token: 'old' }, 'new'],
  ['a tokenFile, over a token', { tokenFile: 'token', token: 'inline' }, { token: 'from-file' }, 'from-file'],
  ['a token, where its tokenFile is missing', { tokenFile: 'token', token: 'inline' }, {}, 'inline'],
  ['a token, with no run of the plugin', { token: 'inline', ...exec() }, {}, 'inline'],
  ['a plugin beside the kubeconfig', exec({ env: null }), { plugin: `#!/bin/sh\n${ANSWER}` }, 'from-plugin'],
])('the credential can be %s', async (_, user, files, token) => {
  const { headers } = await arrange(user, files);
  expect(await headers()).toMatchObject({ authorization: `Bearer ${token}` });
});

test.each([
  [{ tokenFile: 'token' }, {}, /no such file.*token/],
  [{ tokenFile: 'token' }, { token: '\n' }, /token is empty/],
  [exec({ command: 'no-such-plugin', installHint: 'Get it first.' }), {}, /is not installed. Get it first./],
  [exec(), { plugin: '#!/bin/sh\nexit 3' }, /ended with exit code 3/],
  [exec(), { plugin: '#!/bin/sh\necho s3cret' }, /plugin printed no ExecCredential with a token or a certificate.$/],
])('the unusable credential %j is an error, never an anonymous request', async (user, files, message) => {
  await expect((await arrange(user, files)).headers()).rejects.toThrow(message);
});

test('groups are impersonated along with the user', async () => {
  const { headers } = await arrange({ token: 't', as: 'me', 'as-groups': ['a', 'b'] });
  expect(await headers()).toMatchObject({ 'impersonate-user': 'me', 'impersonate-group': 'a, b' });
});

test("a plugin's prompt shows while it waits, a deadline holds, and closing ends the plugin", async () => {
  const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const plugin = '#!/bin/sh\necho $$ > "$0.pid"\necho "Enter the code ABCD" >&2\nexec sleep 100';
  const { cluster, folder, headers } = await arrange(exec({ interactiveMode: 'Never' }), { plugin });
  const deadline = new AbortController();
  const request = headers(deadline.signal);
  await eventually(() => write.mock.calls.join()).toContain('Enter the code ABCD');
  deadline.abort(new Error('Time is up.'));
  await expect(request).rejects.toThrow('Time is up.');
  await cluster.close();
  const pid = Number(readFileSync(join(folder, 'plugin.pid'), 'utf8'));
  await eventually(() => () => process.kill(pid, 0)).toThrow('ESRCH');
});

const DEPLOYER = 'system:serviceaccount:payments:slipway-deployer';

test.each([
  ['its token', { token: jwt(DEPLOYER) }, {}, {}, 'payments'],
  ['its tokenFile', { tokenFile: 'token' }, { token: jwt(DEPLOYER) }, {}, 'payments'],
  ['whom it impersonates', { as: DEPLOYER }, {}, {}, 'payments'],
  ['nothing, where a flag does', { token: jwt(DEPLOYER) }, {}, { systemNamespace: 'other' }, 'other'],
  ["nothing, if it is someone else's", { token: jwt('system:serviceaccount:ci:admin') }, {}, {}, 'slipway-system'],
  ['nothing, if its token is opaque', { token: 'opaque' }, {}, {}, 'slipway-system'],
])('a kubeconfig names the installation by %s', async (_, user, files, options, namespace) => {
  expect((await arrange(user, files, options)).cluster.systemNamespace).toBe(namespace);
});
