import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { images, tagImage } from '../harness/cluster.ts';
import { refusedJob, sql } from '../harness/data/database.ts';
import { filesOf, lives, StatusModel } from '../harness/data/lives.ts';
import { preview } from '../harness/preview.ts';
import { writeFiles } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

// `npm run test:data` takes more lives, and longer ones.
const [count, length] = (process.env.SLIPWAY_LIVES ?? '1x5').split('x').map(Number);
const seed = Number(process.env.SLIPWAY_SEED ?? 12);
const others = { idle: { image: images.busybox, replicas: 0 } };

beforeAll(() => Promise.all(['18', 'latest'].map((tag) => tagImage(images.postgres, `local.test/postgres:${tag}`))));

test.each(fc.sample(lives(length), { seed, numRuns: count }))(
  'life %# of random edits, failed pushes, sleeps and wakes keeps its row and its status',
  async ({ first, steps }) => {
    await using app = preview(filesOf(first, others));
    const environment = await app.up();
    await sql(environment, "create table t as select 'mine' x", first.name);

    const model = new StatusModel();
    const log = [JSON.stringify(first)];
    let [good, running] = [first, first];
    const push = (shape, more = {}, flags = []) => {
      writeFiles(app.cwd, filesOf(shape, { ...others, ...more }));
      return app.tryUp(undefined, flags);
    };
    for (const step of steps) {
      const { verb } = step;
      const shape = { ...running, ...step.edit };
      const isFailing = verb.startsWith('failed');
      if (verb === 'remove and add again') await push(undefined);
      const flags = verb.endsWith('kept') ? ['--keep-on-failure'] : [];
      const isPush = verb !== 'sleep' && verb !== 'wake';
      const { stderr } = await (isPush
        ? push(shape, isFailing ? { broken: refusedJob([shape.name]) } : {}, flags)
        : app.run(verb));
      log.push(JSON.stringify(step), String(stderr));

      if (!stderr.includes('would hide data')) {
        model.after(verb);
        if (isPush && !isFailing) good = shape;
        if (isPush) running = verb === 'failed push' ? good : shape;
      }
      expectWithNote((await app.json('status')).status, log.join('\n')).toBe(model.status);
      if (model.status !== 'sleeping')
        expectWithNote(await sql(environment, 'table t', running.name).catch(String), log.join('\n')).toBe('mine');
    }
    if (model.status === 'sleeping') await app.run('wake');
    expect(await sql(environment, 'table t', running.name)).toBe('mine');
  },
  length * 120_000,
);
