import { expect, test } from '@jest/globals';
import { images } from '../harness/cluster.ts';
import { inEngine } from '../harness/data/database.ts';
import { repositoryWithBase, shopEngines } from '../harness/data/shop.ts';
import { type Seen, startProxy } from '../harness/proxy.ts';
import { confinedKubeconfig } from '../harness/slipway.ts';
import { eventually, expectWithNote } from '../jest/extensions.ts';

/** `npm run test:interruptions` sets it, to kill the run after each of its writes in turn. */
const isExhaustive = process.env.SLIPWAY_INTERRUPT === 'all';
/** The writes are shared out among this many tests, as most of a round is spent waiting for dead locks to expire. */
const LANES = 4;

const volumes = { a: { path: '/a', shared: true }, b: { path: '/b', shared: true } };
const append = (word) => ({
  kind: 'job',
  image: images.busybox,
  volumes,
  runs: 'once',
  command: ['sh', '-c', `echo ${word} | tee -a /a/f /b/f`],
});
const engines = { files: { ...shopEngines.files, volumes }, seed: append('seed') };
const contentsOf = async (environment) =>
  (await inEngine(environment, 'files', 'cat', '/a/f', '/b/f')).replaceAll('\n', ' ');
const write = (environment, word) => inEngine(environment, 'files', 'sh', '-c', `echo ${word} | tee -a /a/f /b/f`);

const isWrite = ({ method, path }: Seen) => method !== 'GET' && !path.includes('/leases');
const nthWrite = (number: number) => (request: Seen) => isWrite(request) && !number--;
const stopsBase = ({ body }: Seen) => body.includes('stopped-for') && body.includes('"replicas":0');
const startsDownload = ({ method, path }: Seen) => method === 'PATCH' && path.includes('/pods/slipway-download');
const deletesClaim = ({ method, path }: Seen) => method === 'DELETE' && path.includes('/persistentvolumeclaims/');

/** Kills the command once the request that `isLast` picks has taken effect. Returns whether it got that far. */
async function kill(shop, pr: number, command: string, isLast: (request: Seen) => boolean) {
  await using proxy = await startProxy({ kubeconfig: confinedKubeconfig });
  const running = shop.run(pr, command, [], { KUBECONFIG: proxy.kubeconfig });
  let isKilled = false;
  proxy.intercept = (request) => {
    if (isKilled) return 'reset';
    isKilled = isLast(request);
    return isKilled ? { after: () => running.kill('SIGKILL') } : undefined;
  };
  await running;
  return isKilled;
}

async function shopWithBase() {
  const shop = repositoryWithBase(engines);
  const main = await shop.json('main', 'up');
  await write(main, 'main');
  shop.write({ ...engines, own: append('own') });
  return { shop, main };
}

const COPY = 'seed main own seed main own';

/** The base must come back with no further command. */
async function expectBaseToServe(shop, main) {
  await eventually(async () => (await shop.json('main', 'status')).status, { interval: 1_000, timeout: 120_000 }).toBe(
    'ready',
  );
  expect(await contentsOf(main)).toBe('seed main seed main');
}

test.concurrent.each([
  ['while the base is stopped', stopsBase],
  ['during the copy', startsDownload],
])(
  'a deploy that is killed %s leaves the base running, and the next one makes a whole copy',
  async (_, isLast) => {
    const { shop, main } = await shopWithBase();
    await using _ = shop;
    expect(await kill(shop, 1, 'up', isLast)).toBe(true);
    await expectBaseToServe(shop, main);
    expect(await contentsOf(await shop.json(1, 'up'))).toBe(COPY);
  },
  600_000,
);

test.concurrent(
  'a reset that is killed with half of its volumes deleted is finished by a wake',
  async () => {
    const { shop } = await shopWithBase();
    await using _ = shop;
    await write(await shop.json(1, 'up'), 'mine');
    expect(await kill(shop, 1, 'reset', deletesClaim)).toBe(true);
    expect(await contentsOf(await shop.json(1, 'wake'))).toBe(COPY);
  },
  600_000,
);

if (isExhaustive)
  test.concurrent.each(
    ['up', 'reset'].flatMap((command) => Array.from({ length: LANES }, (_, lane) => [command, lane] as const)),
  )(
    '%s, killed after any write, is put right by the next run (lane %i)',
    async (command, lane) => {
      const { shop, main } = await shopWithBase();
      await using _ = shop;
      for (let number = lane, isKilled = true; isKilled; number += LANES) {
        const pr = command === 'up' ? number + 1 : 1;
        if (command === 'reset') await write(await shop.json(pr, number > lane ? 'reset' : 'up'), 'mine');
        isKilled = await kill(shop, pr, command, nthWrite(number));
        const contents = await contentsOf(await shop.json(pr, command === 'reset' && number % 2 ? 'wake' : 'up'));
        process.stderr.write(`${command} killed after write ${number}: ${contents}\n`);
        // A reset that had not begun to delete has changed nothing.
        const untouched = command === 'reset' ? ['seed main own mine seed main own mine'] : [];
        expectWithNote([COPY, ...untouched], `after write ${number}`).toContain(contents);
        await expectBaseToServe(shop, main);
        if (command === 'up') await shop.run(pr, 'down');
      }
    },
    7_200_000,
  );
