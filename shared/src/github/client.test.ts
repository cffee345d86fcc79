import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { expect, test } from '@jest/globals';
import { startGitHub, tokens } from '../../../test/harness/github.ts';
import { openRepository } from './client.ts';
import { readPullRequest } from './pulls.ts';
import { onTestFinished, stubEnv } from '../../../test/jest/extensions.ts';

test("GitHub is reached through the runner's proxy", async () => {
  const github = await startGitHub();
  await github.openPullRequest('acme/shop');
  const { host, port } = new URL(github.apiUrl);
  const tunnels: unknown[] = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(Number(port), '127.0.0.1')).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    proxy.close();
    await github.close();
  });
  stubEnv({ HTTP_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` });
  stubEnv({ NO_PROXY: '', no_proxy: '' });

  const repository = openRepository({ token: tokens.workflow, apiUrl: `${github.apiUrl}/` }, 'acme/shop');
  expect(await readPullRequest(repository, 1)).toMatchObject({ isClosed: false });
  expect(tunnels).toEqual([host]);
});
