import { once } from 'node:events';
import http2 from 'node:http2';
import { connect, createServer } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { proxyTo, serve } from '../../test/fixtures/chains/local.ts';
import { onTestFinished } from '../../test/jest/extensions.ts';

// Each character stands for one byte, as Node gives a header's value.
const VALUES = [
  ['UTF-8', Buffer.from('résumé€ 日本.pdf').toString('latin1')],
  ['Latin-1', 'résumé.pdf'],
];
const NAMES = ['content-disposition', 'location', 'set-cookie', 'x-name'];
const token = 'a-token-of-some-length';
const gate = { token, secure: false };

describe.each(VALUES)('header bytes in %s pass unchanged', (_, value) => {
  const lines = NAMES.map((name) => `${name}: ${value}\r\n`).join('');

  test.each([
    ['a short reply', '', `200 OK\r\ncontent-length: 2\r\n${lines}\r\nok`],
    ['a long reply', '', `200 OK\r\ncontent-length: 300000\r\n${lines}\r\n${'x'.repeat(300_000)}`],
    ['a reply without a body', '', `302 Found\r\ncontent-length: 0\r\n${lines}\r\n`],
    [
      'a chunked reply',
      '',
      `200 OK\r\ntransfer-encoding: chunked\r\n${lines}\r\n20000\r\n${'x'.repeat(0x20000)}\r\n0\r\n\r\n`,
    ],
    ['trailers', '', `200 OK\r\ntransfer-encoding: chunked\r\ntrailer: x-name\r\n\r\n2\r\nok\r\n0\r\n${lines}\r\n`],
    [
      'an upgrade',
      'connection: upgrade\r\nupgrade: echo\r\n',
      `101 Switching\r\nconnection: upgrade\r\nupgrade: echo\r\n${lines}\r\n`,
    ],
  ])('over HTTP/1.1, in a request and in %s', async (_, upgrade, reply) => {
    let request = '';
    const server = createServer((socket) =>
      socket.once('data', (data) => {
        request = data.toString('latin1');
        socket.end(`HTTP/1.1 ${reply}`, 'latin1');
      }),
    );
    const { port } = await proxyTo(await serve(server), {}, gate);
    const client = connect(port, '127.0.0.1');
    const head = `host: app\r\nx-slipway-token: ${token}\r\ncookie: a=${value}\r\n${upgrade || 'connection: close\r\n'}`;
    client.write(`GET / HTTP/1.1\r\n${head}${lines}\r\n`, 'latin1');
    const received = Buffer.concat(await client.toArray()).toString('latin1');

    expect(request).toContain(`cookie: a=${value}\r\n`);
    for (const name of NAMES) {
      expect(request).toContain(`${name}: ${value}\r\n`);
      expect(received.replace(/x{100,}/g, '')).toContain(`${name}: ${value}\r\n`);
    }
  });

  test('over HTTP/2, in a request, a reply and its trailers', async () => {
    const headers = { 'content-disposition': value, location: value, 'x-name': value };
    let request;
    const server = http2.createServer().on('stream', (stream, received) => {
      request = received;
      stream.respond({ 'content-length': 2, ...headers }, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers(headers)).end('ok');
    });
    const session = http2.connect((await proxyTo(await serve(server), {}, gate)).url);
    onTestFinished(() => session.destroy());
    const stream = session.request({ 'x-slipway-token': token, ...headers }).resume();
    const [[reply], [trailers]] = await Promise.all([once(stream, 'response'), once(stream, 'trailers')]);
    for (const received of [request, reply, trailers]) expect({ ...received }).toMatchObject(headers);
  });
});
