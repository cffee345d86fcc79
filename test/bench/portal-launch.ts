// How long the portal's API takes over a launch and what follows it, for a small repository and a large one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Launch, PortalEnvironmentDetail } from '@slipway/core/browser';
import { json } from '../fixtures/portal-api/portal.ts';
import { builderEnv, images, registries } from '../harness/cluster.ts';
import { confinedKubeconfig, uniqueRepo } from '../harness/slipway.ts';
import { startPortal } from '../portal/start.ts';
import { printTable } from './rig/table.ts';

const SIZES = { small: { engines: 1, files: 10 }, large: { engines: 6, files: 10_000 } };
type Size = keyof typeof SIZES;

/** One image is built from the folder `web`. The other files are the rest of a repository, which a launch reads too. */
function filesOf(size: Size, page: string): Record<string, string> {
  const { engines, files } = SIZES[size];
  const command = ['sh', '-c', 'trap exit TERM; httpd -f -p 8080 -h /www & wait'];
  const engine = { command, ports: { http: 8080 }, resources: { requests: { cpu: '1m' } } };
  const others = Array.from({ length: engines - 1 }, (_, at) => [
    `other-${at}`,
    { ...engine, image: images.busybox, command: command.with(2, command[2]!.replace('/www', '/tmp')) },
  ]);
  const web = {
    ...engine,
    build: 'web',
    env: { FLAVOUR: "${{ vars.flavour || 'plain' }}" },
    volumes: { data: { path: '/data' } },
  };
  const expose = { web: { service: 'web', port: 8080, access: 'token' } };
  return {
    'slipway.yaml': JSON.stringify({ engines: { web, ...Object.fromEntries(others) }, expose }),
    'web/Dockerfile': `FROM ${registries.open}/busybox:1\nCOPY index.html /www/\n`,
    'web/index.html': page,
    ...Object.fromEntries(
      Array.from({ length: files }, (_, at) => [`src/${at % 100}/${at}.txt`, `${at}\n`.repeat(400)]),
    ),
  };
}

const owner = uniqueRepo().replace('/', '-');
const sizes = Object.keys(SIZES) as Size[];
const portal = await startPortal({
  cluster: { kubeconfigFile: confinedKubeconfig },
  repositories: Object.fromEntries(
    sizes.map((size) => [
      `${owner}/${size}`,
      { branches: { main: filesOf(size, 'one'), edited: filesOf(size, 'two') } },
    ]),
  ),
  config: { slipway: { builds: { registry: `${registries.open}/${owner}`, builder: builderEnv.DOCKER_HOST } } },
});
const ask = <T>(method: string, path: string, body?: object): Promise<T> =>
  json(portal.api('guest', method, path, body));

async function poll<T>(path: string, isOver: (reply: T) => boolean): Promise<T> {
  for (;;) {
    const reply = await ask<T>('GET', path);
    if (isOver(reply)) return reply;
    await sleep(100);
  }
}

async function launch(size: Size, ref: string, how: string): Promise<Launch> {
  const { id } = await ask<Launch>('POST', '/launches', { entityRef: size, ref, name: 'bench' });
  const ended = await poll<Launch>(`/launches/${id}`, ({ state }) => state !== 'running');
  if (ended.error || !ended.progress.some(({ state }) => state === how))
    throw new Error(`The image was not ${how}. ${ended.error ?? ''}`);
  return ended;
}

async function change(path: string, action: string): Promise<void> {
  await ask('POST', `${path}/${action}`, {});
  const { status } = await poll<PortalEnvironmentDetail>(
    path,
    (detail) => !['deploying', 'sleeping'].includes(detail.status),
  );
  if (status !== 'ready') throw new Error(`After ${action}, the environment is ${status}.`);
}

const seconds = new Map<string, Partial<Record<Size, number>>>();

async function timed<T>(step: string, size: Size, work: () => Promise<T>): Promise<T> {
  const start = performance.now();
  const result = await work();
  seconds.set(step, { ...seconds.get(step), [size]: (performance.now() - start) / 1000 });
  console.error(step, size, seconds.get(step)![size]);
  return result;
}

try {
  for (const size of sizes) {
    const form = (): Promise<unknown> => ask('GET', `/launch-form?entityRef=${size}&name=bench`);
    await timed("The form's variables", size, form);
    await timed('The same again', size, form);
    const { name } = await timed('First launch, with a build', size, () => launch(size, 'main', 'built'));
    const path = `/environments/local/${name}`;
    await timed('Launch again, image reused', size, () => launch(size, 'main', 'reused'));
    await timed('Launch an edit, image patched', size, () => launch(size, 'edited', 'patched'));
    await timed("A guest's link", size, () => ask('POST', `${path}/link`, {}));
    await timed('Reset', size, () => change(path, 'reset'));
    await ask('POST', `${path}/sleep`, {});
    await timed('Wake', size, () => change(path, 'wake'));
    await portal.api('guest', 'DELETE', path);
  }
  const rows = [...seconds].map(([step, { small = 0, large = 0 }]) => ({
    Step: step,
    '1 engine, 10 files (s)': small.toFixed(2),
    '6 engines, 10,000 files (s)': large.toFixed(2),
    Ratio: `${(large / small).toFixed(1)}×`,
  }));
  printTable("The portal's launches, from the request until the API says that it is over", rows);
} finally {
  await portal.stop();
}
