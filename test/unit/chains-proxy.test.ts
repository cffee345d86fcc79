import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import { connect } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import getPort from 'get-port';
import { describe, expect, test } from '@jest/globals';
import WebSocket, { WebSocketServer } from 'ws';
import { echo } from '../fixtures/chains/echo.ts';
import { proxyTo, serve } from '../fixtures/chains/local.ts';
import { onTestFinished } from '../jest/extensions.ts';

const { httpServer, grpcServer, ask, chat } = echo(
  readFileSync(`${import.meta.dirname}/../fixtures/chains/echo.proto`, 'utf8'),
);
const stamp = { any: [{ file: 'stamp.appnet' }], proto: 'echo.proto' };
const firewall = { any: [{ element: 'firewall', with: { field: 'body', deny: 'bad' } }], proto: 'echo.proto' };
const JSON_TYPE = { 'content-type': 'application/json' };

async function serveGrpc() {
  const { server, port } = await grpcServer('127.0.0.1:0');
  onTestFinished(() => server.forceShutdown());
  return port;
}

function connectHttp2(url: string) {
  const session = http2.connect(url);
  onTestFinished(() => session.destroy());
  return session.on('error', () => {});
}

describe.each(['http', 'grpc'] as const)('over %s', (protocol) => {
  const start = () => (protocol === 'http' ? serve(httpServer()) : serveGrpc());

  test('an element changes fields both ways, and those that it does not name survive', async () => {
    const { address } = await proxyTo(await start(), stamp);
    const note = { body: 'a\r\nx-evil: é', pad: 1, sender: { name: 'ada', id: '-4294967297' } };
    const answer = await ask({ protocol, address, method: 'Plain', note });
    expect(answer.note).toMatchObject({
      body: `seen ${note.body}`,
      pad: 2,
      sender: { name: 'ada!', id: note.sender.id, role: 'ADMIN' },
      headers: { 'x-id': note.sender.id, 'x-body': 'a%0D%0Ax-evil: %C3%A9' },
    });
  });

  test('a request too large to read is refused, not let past the firewall', async () => {
    const { address } = await proxyTo(await start(), firewall);
    const answer = await ask({ protocol, address, method: 'Plain', note: { body: 'bad', padding: '.'.repeat(2e6) } });
    expect(answer.error).toContain('larger than the 1 MiB');
    expect((await ask({ protocol, address, method: 'Plain' })).status).toBe(200);
  });

  test('a reply too large to read arrives whole and unchanged', async () => {
    const { address } = await proxyTo(await start(), stamp);
    const { note } = await ask({ protocol, address, method: 'Plain', note: { body: 'big', pad: 2e6 } });
    expect([note!.body, note!.padding!.length]).toEqual(['big', 2e6 + 1]);
  });

  test('a server that is down gives an error that elements count', async () => {
    const { address, counters } = await proxyTo(await getPort({ host: '127.0.0.1' }), {
      any: [{ element: 'metrics' }],
    });
    expect((await ask({ protocol, address, method: 'Plain' })).error).toContain('ECONNREFUSED');
    expect((await counters())[0]!.values.failures).toBe(1);
  });

  test('a chain for one method leaves the others alone', async () => {
    const method = protocol === 'http' ? 'POST /test.Echo/Fault' : 'fault';
    const { address } = await proxyTo(await start(), {
      method,
      any: [{ element: 'fault', with: { percent: '100%' } }],
    });
    const answers = await Promise.all(['Fault', 'Plain'].map((method) => ask({ protocol, address, method })));
    expect(answers.map(({ status }) => status)).toEqual([503, 200]);
  });
});

describe('gRPC', () => {
  test('the firewall reads a compressed message', async () => {
    const { address } = await proxyTo(await serveGrpc(), firewall);
    const call = (body: string) =>
      ask({ protocol: 'grpc', address, method: 'Plain', note: { body } }, { 'grpc.default_compression_algorithm': 2 });
    expect([(await call('bad')).status, (await call('good')).status]).toEqual([403, 200]);
  });

  test('a stream passes message by message, and its outcome is counted at its end', async () => {
    const { address, counters } = await proxyTo(await serveGrpc(), {
      ...stamp,
      atServer: [{ element: 'cache' }, { element: 'metrics' }],
    });
    const stream = chat(address);
    for (const body of ['one', 'two']) {
      stream.write({ body });
      expect((await once(stream, 'data'))[0].body).toBe(body);
    }
    expect((await counters())[2]!.values).toEqual({});
    stream.end();
    expect((await once(stream.resume(), 'status'))[0].code).toBe(0);
    expect((await counters())[2]!.values.successes).toBe(1);
  });

  test('without a .proto file, a firewall on a field says so and lets nothing through', async () => {
    const { address } = await proxyTo(await serveGrpc(), { any: firewall.any });
    expect((await ask({ protocol: 'grpc', address, method: 'Plain' })).error).toContain('the chain has no "proto"');
  });
});

describe('HTTP/1.1', () => {
  test('large bodies pass both ways unchanged', async () => {
    const { url } = await proxyTo(await serve(http.createServer((request, response) => request.pipe(response))), stamp);
    const body = randomBytes(8e6);
    const response = await fetch(url, { method: 'POST', body });
    expect(Buffer.from(await response.arrayBuffer()).equals(body)).toBe(true);
  });

  test.each([
    ['labelled as a form', { 'content-type': 'application/x-www-form-urlencoded' }, '{"body":"bad"}'],
    ['compressed', { ...JSON_TYPE, 'content-encoding': 'gzip' }, gzipSync('{"body":"bad"}')],
    ['after a byte order mark', JSON_TYPE, '\uFEFF{"body":"bad"}'],
  ])('the firewall reads JSON that is %s', async (_, headers, body) => {
    const { url } = await proxyTo(await serve(httpServer()), firewall);
    expect((await fetch(url, { method: 'POST', headers, body })).status).toBe(403);
  });

  test('a body that inflates past the limit is refused', async () => {
    const { url } = await proxyTo(await serve(httpServer()), firewall);
    const headers = { ...JSON_TYPE, 'content-encoding': 'gzip' };
    expect((await fetch(url, { method: 'POST', headers, body: gzipSync(Buffer.alloc(5e6)) })).status).toBe(413);
  });

  test('a long number in JSON keeps its digits', async () => {
    const server = http.createServer((request, response) => request.pipe(response));
    const { url } = await proxyTo(await serve(server), stamp);
    const response = await fetch(url, { method: 'POST', body: '{"big":12345678901234567890}' });
    expect(await response.text()).toContain('"big":12345678901234567890');
  });

  test.each(['text/event-stream', 'application/json'])('an endless %s reply flows through a cache', async (type) => {
    const server = http.createServer((_, response) => response.writeHead(200, { 'content-type': type }).write('first'));
    const { url } = await proxyTo(await serve(server), { any: [{ element: 'cache' }] });
    const { value } = await (await fetch(url)).body!.getReader().read();
    expect(Buffer.from(value).toString()).toBe('first');
  });

  test("the cache never gives one user another's reply", async () => {
    const { url } = await proxyTo(await serve(httpServer()), { any: [{ element: 'cache' }] });
    const serial = async (headers: Record<string, string>) =>
      ((await (await fetch(url, { headers })).json()) as { serial: number }).serial;
    const serials = [];
    for (const headers of [{ cookie: 'a=1' }, { cookie: 'a=2' }, { authorization: 'x' }, { cookie: 'a=1' }] as Record<
      string,
      string
    >[])
      serials.push(await serial(headers));
    expect(serials.map((one) => one - serials[0]!)).toEqual([0, 1, 2, 0]);
  });

  test('HEAD, 204, 304, several cookies, bytes in headers and trailers pass as they are', async () => {
    const server = http.createServer(({ url, headers }, response) => {
      if (url === '/empty') return response.writeHead(204).end();
      if (url === '/same') return response.writeHead(304, { 'content-length': 5 }).end();
      if (url === '/head') return response.writeHead(200, { 'content-length': 5 }).end();
      response.writeHead(200, {
        'set-cookie': ['a=1', 'b=2'],
        trailer: 'x-sum',
        'x-back': Buffer.from(String(headers['x-name']), 'latin1').toString('hex'),
        'x-name': 'caf\xe9',
      });
      response.addTrailers({ 'x-sum': '7' });
      response.end(Buffer.from('hello'));
    });
    const { url } = await proxyTo(await serve(server));
    expect((await fetch(`${url}/same`)).status).toBe(304);
    expect((await fetch(`${url}/empty`)).status).toBe(204);
    expect((await fetch(`${url}/head`, { method: 'HEAD' })).headers.get('content-length')).toBe('5');
    const [response] = await once(http.get(url, { headers: { 'x-name': 'caf\xe9' } }), 'response');
    expect(await text(response)).toBe('hello');
    expect(response.headers).toMatchObject({ 'set-cookie': ['a=1', 'b=2'], 'x-back': '636166e9', 'x-name': 'caf\xe9' });
    expect(response.trailers).toEqual({ 'x-sum': '7' });
  });

  test('a reply that breaks off does not look whole', async () => {
    const server = http.createServer((_, response) =>
      response.write('half', () => setTimeout(() => response.destroy(), 50)),
    );
    const { url } = await proxyTo(await serve(server));
    await expect(fetch(url).then((response) => response.text())).rejects.toThrow();
  });

  test("a client that leaves ends the server's call and frees its place in the breaker", async () => {
    const server = http.createServer((request, response) => request.url === '/quick' && response.end());
    const { url } = await proxyTo(await serve(server), {
      any: [{ element: 'circuit-breaker', with: { maxConcurrent: 1 } }],
    });
    const slow = http.get(url).on('error', () => {});
    const [, held] = await once(server, 'request');
    expect((await fetch(`${url}/quick`)).status).toBe(503);
    slow.destroy();
    await once(held, 'close');
    expect((await fetch(`${url}/quick`)).status).toBe(200);
  });

  test('the first call waits for a server that is a moment late', async () => {
    const port = await getPort({ host: '127.0.0.1' });
    const { url } = await proxyTo(port);
    const response = fetch(url);
    await new Promise((resolve) => setTimeout(resolve, 100));
    await serve(httpServer(), port);
    expect((await response).status).toBe(200);
  });

  test('a WebSocket passes, and an element can refuse one', async () => {
    const server = http.createServer();
    new WebSocketServer({ server }).on('connection', (socket) =>
      socket.on('message', (data) => socket.send(`got ${data}`)),
    );
    const any = [
      { element: 'firewall', with: { deny: '/shut' } },
      { element: 'cache' },
      { element: 'bandwidth-limit', with: { bytesPerSecond: '1M' } },
    ];
    const { address } = await proxyTo(await serve(server), { any });
    const socket = new WebSocket(`ws://${address}/open`);
    await once(socket, 'open');
    socket.send('hello');
    expect(String((await once(socket, 'message'))[0])).toBe('got hello');
    socket.close(4000);
    expect((await once(socket, 'close'))[0]).toBe(4000);
    await expect(once(new WebSocket(`ws://${address}/shut`), 'open')).rejects.toThrow('403');
  });

  test('an offer to upgrade to h2c is declined, and the call is served', async () => {
    const { url } = await proxyTo(await serve(httpServer()));
    const [response] = await once(http.get(url, { headers: { connection: 'upgrade', upgrade: 'h2c' } }), 'response');
    expect(JSON.parse(await text(response)).headers).not.toHaveProperty('upgrade');
  });

  test.each([
    '',
    'G',
    'nonsense\r\n\r\n',
    'PRI nonsense that is no preface at all\r\n\r\n',
    'OPTIONS * HTTP/1.1\r\nhost: a\r\n\r\n',
    'CONNECT a:1 HTTP/1.1\r\n\r\n',
  ])('after a connection that says %j, the proxy carries on', async (bytes) => {
    const { port, url } = await proxyTo(await serve(httpServer()));
    await once(
      connect(port, '127.0.0.1')
        .on('error', () => {})
        .end(bytes)
        .resume(),
      'close',
    ).catch(() => {});
    expect((await fetch(url)).status).toBe(200);
  });
});

describe('HTTP/2', () => {
  test('an element sees the fields of JSON', async () => {
    const server = http2.createServer((request, response) => request.pipe(response.writeHead(200, JSON_TYPE)));
    const { url } = await proxyTo(await serve(server), stamp);
    const stream = connectHttp2(url)
      .request({ ':method': 'POST', ...JSON_TYPE })
      .end('{"body":"x"}');
    expect(JSON.parse(await text(stream))).toMatchObject({ body: 'seen x', sender: { role: 'ADMIN' } });
  });

  test('large bodies pass both ways unchanged', async () => {
    const { url } = await proxyTo(await serve(http2.createServer((request, response) => request.pipe(response))));
    const body = randomBytes(4e6);
    expect((await buffer(connectHttp2(url).request({ ':method': 'POST' }).end(body))).equals(body)).toBe(true);
  });

  test('a client can finish sending to a server that has answered early', async () => {
    const server = http2.createServer((_, response) => response.end('early'));
    const { url } = await proxyTo(await serve(server), {
      any: [{ element: 'bandwidth-limit', with: { bytesPerSecond: '20M' } }],
    });
    const stream = connectHttp2(url).request({ ':method': 'POST' }).end(Buffer.alloc(2e6));
    const [[reply]] = await Promise.all([once(stream, 'data'), once(stream, 'close')]);
    expect(String(reply)).toBe('early');
  });

  test('a client that cancels is not taken to have finished its request', async () => {
    const server = http2.createServer();
    const { url } = await proxyTo(await serve(server));
    const cancelling = new AbortController();
    connectHttp2(url)
      .request({ ':method': 'POST' }, { signal: cancelling.signal })
      .on('error', () => {})
      .write('half');
    const [stream] = await once(server, 'stream');
    cancelling.abort();
    await once(stream.resume(), 'close');
    expect(stream.rstCode).toBe(http2.constants.NGHTTP2_CANCEL);
  });

  test('a reply that breaks off does not look whole', async () => {
    const server = http2.createServer().on('stream', (stream: http2.ServerHttp2Stream) => {
      stream.on('error', () => {}).respond();
      stream.write('half', () => setTimeout(() => stream.destroy(new Error('broken')), 50));
    });
    const { url } = await proxyTo(await serve(server));
    await expect(text(connectHttp2(url).request())).rejects.toThrow();
  });
});

describe('the gate', () => {
  const token = 's3cret/+ token';
  const link = `slipway_token=${encodeURIComponent(token)}`;
  const gate = async (secure = false) => proxyTo(await serve(httpServer()), {}, { token, secure });

  test('a call without the token, or with a wrong one, never reaches the app', async () => {
    const { url } = await gate();
    for (const [path, headers] of [
      ['/', {}],
      ['/?slipway_token=', {}],
      ['/?slipway_token=s3cret', {}],
      ['/', { 'x-slipway-token': `${token}x` }],
      ['/', { cookie: 'slipway_token=%' }],
    ] as const) {
      const response = await fetch(url + path, { headers, redirect: 'manual' });
      expect([response.status, response.headers.get('x-server'), response.headers.get('set-cookie')]).toEqual([
        401,
        null,
        null,
      ]);
    }
  });

  test('a link sets a cookie and leads to the same page without the token', async () => {
    const { url } = await gate(true);
    const response = await fetch(`${url}/a?x=%20+&${link}&y`, { redirect: 'manual' });
    expect([response.status, response.headers.get('location')]).toEqual([303, '/a?x=%20+&y']);
    const cookie = response.headers.get('set-cookie')!;
    expect(cookie).toMatch(/^__Host-slipway_token=.*HttpOnly; Secure; SameSite=Lax/);
    const page = await fetch(url, { headers: { cookie: `a=1; ${cookie.split(';')[0]}; b=2` } });
    expect(await page.json()).toMatchObject({ headers: { cookie: 'a=1; b=2' } });
  });

  test('a link cannot lead to another host', async () => {
    const response = await fetch(`${(await gate()).url}//other.example/?${link}`, { redirect: 'manual' });
    expect(response.headers.get('location')).toBe('/other.example/');
  });

  test('the app never sees the token', async () => {
    const { url } = await gate();
    const headers = { 'x-slipway-token': token, cookie: link, referer: `${url}/?${link}` };
    const response = await fetch(`${url}/?${link}`, { method: 'POST', headers });
    expect(response.status).toBe(200);
    expect(await response.text()).not.toMatch(/s3cret|slipway.token/);
  });

  test('gRPC shows the token as metadata', async () => {
    const { address } = await proxyTo(await serveGrpc(), {}, { token, secure: false });
    expect((await ask({ protocol: 'grpc', address, method: 'Plain' })).status).toBe(401);
    const { note } = await ask({ protocol: 'grpc', address, method: 'Plain', headers: { 'x-slipway-token': token } });
    expect(Object.keys(note!.headers!)).toEqual(['user-agent']);
  });
});
