// Counts wrong answers, not seconds: each deploy is followed at once by calls to the URL and from one engine to another.
import { setTimeout as sleep } from 'node:timers/promises';
import { preview } from '../../harness/preview.ts';
import { get } from '../../harness/slipway.ts';
import type { Options } from '../rig/options.ts';
import { defaultRouter } from '../rig/router.ts';
import { printTable } from '../rig/table.ts';
import { engineFiles, INNER_PATH, servicesOf } from '../rig/workload.ts';

/** Several, since an old pod that is still in a Service gets only some of the calls. */
const CALLS = 4;

interface Tally {
  Deploys: number;
  Calls: number;
  Failed: number;
  Old: number;
}

const emptyTally = (): Tally => ({ Deploys: 0, Calls: 0, Failed: 0, Old: 0 });

async function call(url: string, tally: Tally, expected?: string): Promise<void> {
  const { status, body } = await get(url).catch((error: Error) => ({ status: 0, body: error.message }));
  const isAnswered = status === 200 && /^v\d+$/.test(body.trim());
  const fault = !isAnswered ? 'Failed' : expected && body.trim() !== expected ? 'Old' : undefined;
  tally.Calls++;
  if (!fault) return;
  tally[fault]++;
  console.error(`  ${fault}: ${url} gave ${status} ${body.trim()}`);
}

async function deployAndCall(
  app: ReturnType<typeof preview>,
  outer: number,
  inner: number,
  tally: Tally,
): Promise<string> {
  const config = engineFiles(servicesOf(2, `v${outer}`, `v${inner}`))['slipway.yaml'] as object;
  const { url } = (await app.up(config)).endpoints.web;
  const calls = Array.from({ length: CALLS }, () => [
    call(url, tally, `v${outer}`),
    call(url + INNER_PATH, tally, `v${inner}`),
  ]);
  await Promise.all(calls.flat());
  tally.Deploys++;
  return url;
}

export default async function ready({ small }: Options): Promise<void> {
  const count = small ? 2 : 50;
  await using _ = await defaultRouter();
  const [first, updates, during] = [emptyTally(), emptyTally(), emptyTally()];
  for (let index = 1; index <= count; index++) {
    console.error(`First deploy ${index} of ${count}`);
    await using app = preview();
    await deployAndCall(app, 1, 1, first);
  }

  await using app = preview();
  const url = await deployAndCall(app, 0, 0, emptyTally());
  let isOver = false;
  const calling = (async () => {
    while (!isOver) await Promise.all([call(url, during), call(url + INNER_PATH, during), sleep(100)]);
  })();
  try {
    // In turn the exposed service, the one behind it, and both.
    for (let index = 1, outer = 0, inner = 0; index <= count; index++) {
      console.error(`Update ${index} of ${count}`);
      if (index % 3 !== 2) outer = index;
      if (index % 3 !== 1) inner = index;
      await deployAndCall(app, outer, inner, updates);
    }
  } finally {
    isOver = true;
    await calling;
  }

  printTable('Calls around a deploy, behind a Traefik on its default settings', [
    { When: 'Right after a first deploy', ...first },
    { When: 'Right after an update', ...updates },
    { When: 'During the updates', ...during, Deploys: count, Old: '' },
  ]);
  if ([first, updates, during].some(({ Failed, Old }) => Failed + Old))
    throw new Error('Some calls failed or were old.');
}
