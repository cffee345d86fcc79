import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { clientEngine, environment, importEchoImage, serverEngine } from '../fixtures/chains/deploy.ts';
import type { Note } from '../fixtures/chains/echo.ts';
import { kubectl, kubectlJson } from '../harness/cluster.ts';

const ELEMENTS = {
  Fault: [{ element: 'fault', with: { percent: 50, status: 500 } }],
  Delay: [{ element: 'delay', with: { duration: '400ms' } }],
  Rate: [{ element: 'rate-limit', with: { perSecond: 0.001, burst: 2 } }],
  Bandwidth: [{ element: 'bandwidth-limit', with: { bytesPerSecond: '100k' } }],
  Breaker: [{ element: 'circuit-breaker', with: { failures: 2, openFor: '1h' } }],
  Admission: [{ element: 'admission-control', with: { window: '1h' } }],
  Firewall: [{ element: 'firewall', with: { field: 'sender.name', deny: ['mallory'] } }],
  Cache: [{ element: 'cache', with: { ttl: '1h' } }],
  Headers: [
    {
      element: 'header-rewrite',
      with: {
        set: { 'x-added': 'yes' },
        remove: 'x-private',
        setInReply: { 'x-via': 'chain' },
        removeInReply: 'x-server',
      },
    },
  ],
  Observe: [{ element: 'logging', with: { fields: 'body' } }, { element: 'metrics' }],
  Encrypt: [{ element: 'encrypt' }],
};
/** Their state would carry over from one protocol to the other, so each protocol gets a chain. */
const STATEFUL = ['Rate', 'Breaker', 'Admission', 'Observe'];
const PORTS = { http: 8080, grpc: 9090 };
const PLACEMENTS = [
  { client: 'near', placement: 'client', key: 'atClient', backend: 'sidecar' },
  { client: 'far', placement: 'server', key: 'atServer', backend: 'sidecar' },
  { client: 'mid', placement: 'waypoint', key: 'any', backend: 'ambient' },
];
const CLIENTS = ['near', 'far', 'mid', 'other'];

const pair = [{ element: 'encrypt' }, { element: 'decrypt' }];
const chains = PLACEMENTS.flatMap(({ client, key, backend }) => {
  const chain = (method: string, elements: object, port?: string) => ({
    name: [client, method, port].filter(Boolean).join('-'),
    client,
    server: 'api',
    port,
    // As an HTTP route, this is also the path of the gRPC method.
    method: `/test.Echo/${method}`,
    proto: 'echo.proto',
    backend,
    ...elements,
  });
  return [
    ...Object.entries(ELEMENTS).flatMap(([method, elements]) =>
      (STATEFUL.includes(method) ? ['http', 'grpc'] : [undefined]).map((port) =>
        chain(method, { [key]: elements }, port),
      ),
    ),
    chain('Pair', client === 'near' ? { pair } : { [key]: pair }),
  ];
});

const preview = environment();
const status = async () => JSON.parse(String((await preview.run('status', '--json')).stdout));

beforeAll(async () => {
  await importEchoImage();
  await preview.up({
    engines: { api: serverEngine, ...Object.fromEntries(CLIENTS.map((name) => [name, clientEngine()])) },
    expose: Object.fromEntries(CLIENTS.map((name) => [name, { port: 7000 }])),
    chains,
  });
});
afterAll(() => preview.run('down'));

describe.each(['http', 'grpc'] as const)('over %s', (protocol) => {
  const caller = (client: string) => (method: string, notes: Note[], headers?: Record<string, string>) =>
    preview.ask(
      client,
      notes.map((note) => ({ protocol, address: `api:${PORTS[protocol]}`, method, note, headers })),
    );
  const times = (count: number, note: Note = {}) => Array<Note>(count).fill(note);
  const statuses = (answers: { status: number }[]) => answers.map(({ status }) => status);

  describe.each(PLACEMENTS)('at the $placement', ({ client }) => {
    const call = caller(client);

    test.concurrent('fault fails some calls and not others', async () => {
      expect(new Set(statuses(await call('Fault', times(30))))).toEqual(new Set([200, 500]));
    });

    test.concurrent('delay holds a call back', async () => {
      const [answer] = await call('Delay', [{}]);
      expect(answer!.status).toBe(200);
      expect(answer!.milliseconds).toBeGreaterThan(395);
    });

    test.concurrent('rate-limit lets a burst through and no more', async () => {
      expect(statuses(await call('Rate', times(4)))).toEqual([200, 200, 429, 429]);
    });

    test.concurrent('bandwidth-limit stretches a large reply, and keeps it whole', async () => {
      const [answer] = await call('Bandwidth', [{ pad: 50_000 }]);
      expect(answer!.note!.padding).toHaveLength(50_000);
      expect(answer!.milliseconds).toBeGreaterThan(480);
    });

    test.concurrent('circuit-breaker opens after failures in a row', async () => {
      const answers = await call('Breaker', [{ fail: 500 }, {}, { fail: 500 }, { fail: 500 }, {}]);
      expect(statuses(answers)).toEqual([500, 200, 500, 500, 503]);
      expect(answers[4]!.error).toContain('The circuit is open.');
    });

    test.concurrent('admission-control sheds calls only once the server fails', async () => {
      const answers = statuses(await call('Admission', [...times(3), ...times(30, { fail: 500 })]));
      expect(answers.slice(0, 5)).toEqual([200, 200, 200, 500, 500]);
      expect(answers).toContain(503);
    });

    test.concurrent('firewall blocks by a nested field', async () => {
      const answers = await call('Firewall', [{ sender: { name: 'mallory' } }, { sender: { name: 'alice' } }]);
      expect(statuses(answers)).toEqual([403, 200]);
    });

    test.concurrent('cache answers a repeated call itself', async () => {
      const [first, again, other] = await call('Cache', [{ body: 'a' }, { body: 'a' }, { body: 'b' }]);
      expect(first!.note!.body).toBe('a');
      expect(again!.note).toEqual(first!.note);
      expect(other!.note!.body).toBe('b');
    });

    test.concurrent('header-rewrite changes both directions', async () => {
      const [answer] = await call('Headers', [{}], { 'x-private': '1', 'x-kept': '1' });
      expect(answer!.note!.headers).toMatchObject({ 'x-added': 'yes', 'x-kept': '1' });
      expect(answer!.note!.headers).not.toHaveProperty('x-private');
      expect(answer!.headers['x-via']).toBe('chain');
      expect(answer!.headers).not.toHaveProperty('x-server');
    });

    test.concurrent('encrypt hides a field from the server, and decrypt gives it back', async () => {
      const [[hidden], [restored]] = (await Promise.all(
        ['Encrypt', 'Pair'].map((method) => call(method, [{ body: 'sécret', pad: 2 }])),
      )) as [[{ note: Note }], [{ note: Note }]];
      expect(hidden.note).toMatchObject({ body: expect.stringMatching(/^[-\w]{40,}$/), padding: '..' });
      expect(restored.note.body).toBe('sécret');
    });

    test.concurrent('logging and metrics let calls through', async () => {
      const answers = await call('Observe', [{ body: `from-${client}-${protocol}` }, {}, { fail: 503 }]);
      expect(statuses(answers)).toEqual([200, 200, 503]);
    });
  });

  test("another client's calls are untouched", async () => {
    const call = caller('other');
    const note = { body: 'plain', sender: { name: 'mallory' } };
    for (const method of Object.keys(ELEMENTS)) {
      const answers = await call(method, times(method === 'Fault' ? 20 : 3, note));
      for (const answer of answers)
        expect(answer).toMatchObject({ status: 200, note, headers: { 'x-server': 'echo' } });
      expect(new Set(answers.map((answer) => answer.note!.serial)).size).toBe(answers.length);
    }
  });
});

test("status shows each element's place and counters, without the other client's calls", async () => {
  const { chains, counters } = await status();
  for (const { client, placement } of PLACEMENTS) {
    expect(chains).toContainEqual(
      expect.objectContaining({ name: `${client}-Fault`, elements: [{ name: 'fault', placement }] }),
    );
    const of = (chain: string, element: string) =>
      counters.find(
        (one: { chain: string; element: string }) => one.chain === `${client}-${chain}` && one.element === element,
      );
    expect(of('Delay', 'delay')).toMatchObject({ calls: 2, values: { delayed: 2 } });
    expect(of('Bandwidth', 'bandwidth-limit').calls).toBe(2);
    for (const protocol of ['http', 'grpc']) {
      expect(of(`Rate-${protocol}`, 'rate-limit')).toMatchObject({ calls: 4, dropped: 2, errors: 0 });
      expect(of(`Observe-${protocol}`, 'metrics').values).toMatchObject({ successes: 2, failures: 1 });
    }
  }
  expect(String((await preview.run('status')).stdout)).toContain('rate-limit');
});

test('the log of each proxy has the calls that went through it', async () => {
  const { namespace } = preview.state;
  const { items } = await kubectlJson<{ items: { metadata: { name: string } }[] }>('get', 'pods', '-n', namespace);
  for (const [client, start] of Object.entries({ near: 'near-', far: 'api-', mid: 'slipway-waypoint-' })) {
    const pod = items.find(({ metadata }) => metadata.name.startsWith(start))!.metadata.name;
    const log = await kubectl('logs', '-n', namespace, pod, '-c', 'slipway-proxy');
    for (const protocol of ['http', 'grpc'])
      expect(log).toMatch(new RegExp(`"POST /test.Echo/Observe 200 \\d+ms body=from-${client}-${protocol}"`));
  }
});
