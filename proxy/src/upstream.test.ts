import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { connect, createServer as createTcpServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { HEALTH_PATH } from '../../shared/src/model/proxy.ts';
import { proxyTo, serve } from '../../test/fixtures/chains/local.ts';
import { onTestFinished } from '../../test/jest/extensions.ts';

const CLIENTS = {
  'HTTP/1.1': (url) => (path) => fetch(url + path).then((reply) => reply.text()),
  'HTTP/2'(url) {
    const session = http2.connect(url);
    onTestFinished(() => session.destroy());
    return (path) => text(session.request({ ':path': path }));
  },
};

test('a reply whose header lines end in LF alone is passed on, also on a connection that is used again', async () => {
  const server = createTcpServer((socket) => {
    socket.on('error', () => {}).on('data', () => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 2\n\nok'));
  });
  const call = CLIENTS['HTTP/1.1']((await proxyTo(await serve(server))).url);
  expect([await call('/'), await call('/'), await call('/')]).toEqual(['ok', 'ok', 'ok']);
});

describe.each([
  ['HTTP/1.1', http],
  ['HTTP/2', http2],
])('over %s', (version, { createServer }) => {
  test('calls move to a new connection, so that they follow an update, and none is lost on the way', async () => {
    const ports = new Set();
    let finishStream;
    const server = createServer((request, response) => {
      if (request.url === '/stream') {
        response.write('begun, ');
        finishStream = () => response.end('finished');
      } else {
        ports.add(request.socket.remotePort);
        response.end('ok');
      }
    });
    const call = CLIENTS[version]((await proxyTo(await serve(server))).url);
    const stream = call('/stream');
    const deadline = Date.now() + 20_000;
    while (ports.size < 4 && Date.now() < deadline) expect(await call('/')).toBe('ok');
    finishStream();
    expect({ connections: ports.size, stream: await stream }).toEqual({ connections: 4, stream: 'begun, finished' });
  });

  test('a proxy that is stopping finishes the call under way, and then ends its connection', async () => {
    const server = createServer((_, response) => {
      proxy.stop();
      response.end('ok');
    });
    const proxy = await proxyTo(await serve(server));
    const socket = connect(proxy.port, '127.0.0.1');
    const closed = once(socket, 'close');
    const createConnection = () => socket;
    const reply =
      version === 'HTTP/2'
        ? http2.connect(proxy.url, { createConnection }).request()
        : (await once(http.get(proxy.url, { createConnection, headers: { connection: 'keep-alive' } }), 'response'))[0];
    expect(await text(reply)).toBe('ok');
    if (version !== 'HTTP/2') expect(reply.headers.connection).toBe('close');
    await closed;
  }, 20_000);

  test('an idle connection is closed', async () => {
    const server = createServer((_, response) => response.end('ok'));
    server.keepAliveTimeout = 600_000;
    const closed = once(server, 'connection').then(([socket]) => once(socket, 'close'));
    expect(await CLIENTS[version]((await proxyTo(await serve(server))).url)('/')).toBe('ok');
    await closed;
  }, 20_000);
});

test("a gate answers a load balancer's health check without a token, and without calling the engine", async () => {
  const { url } = await proxyTo(1, {}, { token: 'a-token-of-some-length', secure: false });
  expect((await fetch(url + HEALTH_PATH)).status).toBe(200);
  expect((await fetch(`${url + HEALTH_PATH}/more`)).status).toBe(401);
});
