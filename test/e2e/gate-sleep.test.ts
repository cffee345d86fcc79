import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { succeeded } from '../fixtures/expose/site.ts';
import { dbEngine, GateSite, webEngine } from '../fixtures/gate/site.ts';
import { addresses, images, kubectl } from '../harness/cluster.ts';
import { get } from '../harness/slipway.ts';
import { eventually } from '../jest/extensions.ts';
import { accessibilityFindings, launchBrowser } from '../portal/browser.ts';

const TOKEN = 'a-token-for-the-gate';
const site = new GateSite();
const expose = { web: { port: 'http' } };
const shop = (version = '1', more = {}) => ({
  engines: {
    db: dbEngine,
    migrate: { kind: 'job', image: images.busybox, command: ['true'], needs: ['db'] },
    web: webEngine({ VERSION: version, NEEDS: 'http://db:8080' }, { needs: ['migrate'] }),
  },
  expose,
  ...more,
});

const patiently = (url: string, options = {}) => get(url, { signal: AbortSignal.timeout(130_000), ...options });
const statusOf = (preview) => async () => (await site.listed(preview))?.status;
const enginesOf = (preview) => async () =>
  (await site.pods(preview)).flatMap(({ metadata }) =>
    metadata.deletionTimestamp ? [] : metadata.labels!['slipway.dev/engine'],
  );
/** Has db run a script at its next start, and puts the preview to sleep. */
async function sleepWithOrders(pr: number, script: string) {
  await succeeded(site.on(pr, ['exec', '--engine', 'db', '--', 'sh', '-c', `echo '${script}' >/data/ORDERS`]));
  await succeeded(site.on(pr, ['sleep']));
}
const UNTIL_RELEASED = 'touch /tmp/held; while [ -f /data/ORDERS ]; do sleep 0.2; done';
const inDb = async (preview, ...command: string[]) => {
  const pod = (await site.pods(preview)).find(({ metadata }) => metadata.name.startsWith('db'));
  return kubectl('exec', '-n', preview.namespace, pod!.metadata.name, '--', ...command);
};
const isHeld = (preview) => () =>
  inDb(preview, 'ls', '/tmp/held').then(
    () => true,
    () => false,
  );
const release = (preview) => inDb(preview, 'rm', '/data/ORDERS');

beforeAll(() => site.install('--sleep-after', '1h'));
afterAll(() => site.remove());

describe('with the shared gate', () => {
  test.concurrent('an idle preview sleeps, and only an admitted request wakes it', async () => {
    const config = shop('1', { sleepAfter: '4s', expose: { web: { port: 'http', token: '${{ secrets.TOKEN }}' } } });
    const preview = await site.up(1, config, ['--secret', 'TOKEN'], { TOKEN });
    const { url } = preview.endpoints.web!;
    const headers = { 'x-slipway-token': TOKEN };
    const knock = async () => {
      const check = await get(url, { headers: { ...headers, 'user-agent': 'slipway-check' } });
      return [(await get(url)).status, check.status, await statusOf(preview)(), await site.pods(preview)];
    };
    await eventually(knock, { interval: 500 }).toEqual([401, 503, 'sleeping', []]);
    expect((await site.listed(preview))!.gate).toMatchObject({ sleepAfter: '4s', wakesOnRequest: true });

    const bodies = Array.from({ length: 200 }, (_, index) => randomBytes(index ? 100 : 4_000_000).toString('hex'));
    const replies = await Promise.all(
      bodies.map((body, index) => patiently(`${url}/order/${index}`, { method: 'POST', headers, body })),
    );
    expect(replies.map(({ body }) => JSON.parse(body))).toEqual(
      bodies.map((body, index) => ({
        version: '1',
        url: `/order/${index}`,
        times: 1,
        body: createHash('sha256').update(body).digest('hex'),
      })),
    );
    await eventually(async () => (await site.listed(preview))!.gate!.usedAt).toBeDefined();
    await site.down(1);
  });

  test.concurrent('an open stream or WebSocket keeps a preview awake until it closes', async () => {
    const preview = await site.up(2, { sleepAfter: '2s', engines: { web: webEngine() }, expose });
    const { host } = preview.endpoints.web!;
    for (const [event, headers] of [
      ['response', {}],
      ['upgrade', { connection: 'Upgrade', upgrade: 'websocket' }],
    ] as const) {
      const outgoing = request({ host: addresses.node, path: '/stream', headers: { host, ...headers }, agent: false });
      const [reply] = await once(outgoing.end(), event);
      reply.on('error', () => {});
      await sleep(6_000);
      expect(await statusOf(preview)()).toBe('ready');
      reply.socket.destroy();
      await eventually(statusOf(preview), { interval: 250 }).toBe('sleeping');
    }
    await site.down(2);
  });

  test.concurrent('a browser watches the engines start in order, or sees why one cannot', async () => {
    const preview = await site.up(3, shop());
    const address = `${preview.endpoints.web!.url}/cart?item=1#total`;
    await using browser = await launchBrowser();
    const page = await (await browser.newContext()).newPage();
    page.setDefaultTimeout(90_000);

    await sleepWithOrders(3, UNTIL_RELEASED);
    expect((await page.goto(address))!.status()).toBe(503);
    await page.getByText('db is starting.').waitFor();
    await page.getByText('web waits for db.').waitFor();
    await eventually(isHeld(preview), { interval: 500 }).toBe(true);
    expect(await accessibilityFindings(page)).toEqual([]);
    expect([await statusOf(preview)(), await enginesOf(preview)()]).toEqual(['deploying', ['db']]);
    await release(preview);
    await page.getByRole('heading', { name: 'The shop' }).waitFor();
    expect([page.url(), await statusOf(preview)()]).toEqual([address, 'ready']);

    await sleepWithOrders(3, 'exit 7');
    await page.reload();
    await page.getByText('db exited with code 7.').waitFor();
    expect(await page.title()).toBe('This preview cannot start');

    await site.down(3);
    await page.getByRole('heading', { name: 'There is no preview here' }).waitFor();
  });

  test.concurrent('a deploy takes over from a wake, and a teardown ends one', async () => {
    const preview = await site.up(4, shop());
    const { url } = preview.endpoints.web!;
    await sleepWithOrders(4, UNTIL_RELEASED);
    const held = patiently(url);
    await eventually(isHeld(preview), { interval: 500 }).toBe(true);
    const deploying = site.up(4, shop('2'));
    await eventually(async () => (await site.listed(preview))!.lastDeploy, { interval: 250 }).toBe('running');
    await release(preview);
    await deploying;
    expect(JSON.parse((await held).body).version).toBe('2');

    await site.up(4, shop('3'));
    const versions = await Promise.all([1, 2, 3, 4].map(async () => JSON.parse((await get(url)).body).version));
    expect(versions).toEqual(['3', '3', '3', '3']);

    await sleepWithOrders(4, UNTIL_RELEASED);
    const doomed = patiently(url);
    await eventually(statusOf(preview), { interval: 250 }).toBe('deploying');
    await site.down(4);
    const [{ status, body }, never] = await Promise.all([doomed, get(`http://never-was.${site.domain}`)]);
    expect([status, body]).toEqual([404, never.body]);
    expect(body).toMatch(/^There is no preview here/);
  });
});

describe('when the gate is replaced', () => {
  const headers = { 'x-slipway-token': TOKEN };
  let preview;
  beforeAll(async () => {
    const config = shop('1', { expose: { web: { port: 'http', token: '${{ secrets.TOKEN }}' } } });
    preview = await site.up(5, config, ['--secret', 'TOKEN'], { TOKEN });
  });

  test('an update fails no request', async () => {
    const gatePods = async () => (await site.pods({ namespace: site.systemNamespace })).map((pod) => pod.metadata.name);
    const [old] = await gatePods();
    const statuses = new Set();
    let isOver = false;
    const calling = [1, 2, 3].map(async () => {
      while (!isOver) {
        statuses.add((await get(preview.endpoints.web.url, { method: 'POST', body: 'x', headers })).status);
        await sleep(20);
      }
    });
    try {
      await site.install('--sleep-after', '2h');
      await eventually(gatePods, { interval: 250 }).not.toContain(old);
    } finally {
      isOver = true;
      await Promise.all(calling);
    }
    expect(statuses).toEqual(new Set([200]));
    expect((await site.listed(preview))!.gate!.sleepAfter).toBe('2h');
  });

  test('killed in the middle of a wake, it lets nobody in, and the next one finishes that wake', async () => {
    const { url } = preview.endpoints.web;
    await sleepWithOrders(5, UNTIL_RELEASED);
    expect((await get(url, { headers: { ...headers, accept: 'text/html' } })).status).toBe(503);
    await eventually(isHeld(preview), { interval: 500 }).toBe(true);

    await site.killGate();
    await release(preview);
    const strangers = new Set();
    const knockAndList = async () => (strangers.add((await get(url)).status), statusOf(preview)());
    await eventually(knockAndList, { interval: 100 }).toBe('ready');
    expect([401, 502, 503]).toEqual(expect.arrayContaining([...strangers]));
    await eventually(async () => (await get(url, { headers })).status).toBe(200);
  });
});
