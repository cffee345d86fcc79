import { createHash } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import fc from 'fast-check';
import { Parser } from 'tar';
import { Checkout } from '../../shared/src/config/checkout.ts';
import { ImageMaker } from '../../shared/src/images/build/image-maker.ts';
import { ImageInspector } from '../../shared/src/images/inspector.ts';
import { RegistryClient } from '../../shared/src/images/registry/client.ts';
import { BuildError } from '../../shared/src/model/errors.ts';
import { applyEdit, dockerfile, edit, STARTING_FILES } from '../fixtures/images/random-build.ts';
import { builderEnv, registries, toolsPath } from '../harness/cluster.ts';
import { repository, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { expectWithNote, stubEnv } from '../jest/extensions.ts';

// `npm run check:patches` takes many more runs. SLIPWAY_PATCH_DOCKER_HOST compares with another BuildKit.
const { SLIPWAY_PATCH_RUNS = '4', SLIPWAY_PATCH_SEED = '14' } = process.env;
const DOCKER_HOST = process.env.SLIPWAY_PATCH_DOCKER_HOST ?? builderEnv.DOCKER_HOST;
const BASE = `${registries.open}/busybox:1`;
const docker = (...args: string[]) => execa('docker', args, { env: { DOCKER_HOST, PATH: toolsPath } });

/** Undefined if the image would have to be built, and `mayBuild` is false. */
async function make(directory: string, repo: string, mayBuild: boolean) {
  const client = new RegistryClient();
  const declined = new Error('declined');
  const maker = new ImageMaker({
    ...{ prefix: `${registries.open}/${repo}`, repo, environment: 'test', platforms: ['linux/amd64'], logins: {} },
    inspector: new ImageInspector(await Checkout.open(directory), client),
    registries: client,
    builder: DOCKER_HOST,
    checkMayBuild: async () => (mayBuild ? undefined : Promise.reject(declined)),
    pushAdvice: '',
    signal: new AbortController().signal,
  });
  const build = { context: 'src', dockerfile: 'Dockerfile', args: {}, secrets: {}, contexts: {} };
  return maker.make('app', build).catch((error) => {
    if (error !== declined && !(error instanceof BuildError)) throw error;
  });
}

/** An image as Docker itself unpacks and reads it. */
async function contentsOf(image: string) {
  const container = (await docker('create', image, 'true')).stdout;
  const files = {};
  const parser = new Parser({
    onReadEntry(entry) {
      const { path, type, mode, uid, gid, linkpath } = entry;
      const hash = createHash('sha256');
      entry.on('data', (chunk) => hash.update(chunk));
      entry.on(
        'end',
        () => (files[path] = `${type} ${mode!.toString(8)} ${uid}:${gid} ${linkpath} ${hash.digest('hex')}`),
      );
    },
  });
  const exporting = execa('docker', ['export', container], { env: { DOCKER_HOST, PATH: toolsPath }, buffer: false });
  await Promise.all([exporting, pipeline(exporting.stdout, parser)]);
  await docker('rm', '--volumes', container);
  return { files, config: JSON.parse((await docker('inspect', '--format={{json .Config}}', image)).stdout) };
}

test.each(['. /files/', 'a/x /files/deep/file'])(
  "COPY %s onto nothing needs no builder, and equals BuildKit's",
  async (words) => {
    const sources = Object.entries(STARTING_FILES).map(([name, content]) => [`src/${name}`, content]);
    const directory = repository({ Dockerfile: `FROM scratch\nCOPY ${words}\n`, ...Object.fromEntries(sources) });
    applyEdit(`${directory}/src`, { type: 'link', path: 'c/x', text: '../x' });
    applyEdit(`${directory}/src`, { type: 'chmod', path: 'a/x', mode: 0o750 });
    const made = await make(directory, uniqueRepo(), false);
    expect(made?.how).toBe('patched');
    const real = await docker('buildx', 'build', '--quiet', `--file=${directory}/Dockerfile`, `${directory}/src`);
    expect(await contentsOf(made!.image)).toEqual(await contentsOf(real.stdout));
  },
);

test(
  "a patched or reused image equals BuildKit's: files, deletions, owners, modes, links and config",
  async () => {
    stubEnv({ PATH: toolsPath });
    const counts = { patched: 0, reused: 0, declined: 0 };
    const commits = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 3 });
    const property = fc.asyncProperty(dockerfile(BASE), commits, async (text, edits) => {
      const sources = Object.entries(STARTING_FILES).map(([name, content]) => [`src/${name}`, content]);
      const checkOut = () => repository({ Dockerfile: text, ...Object.fromEntries(sources) });
      const repo = uniqueRepo();
      if (!(await make(checkOut(), repo, true))) return;
      for (const commit of edits) {
        const directory = writeFiles(checkOut(), { 'src/x': 'edited', 'src/a/b/y': 'edited' });
        for (const one of commit) applyEdit(`${directory}/src`, one);
        const made = await make(directory, repo, false);
        counts[made?.how ?? 'declined']++;
        if (!made) continue;
        // If BuildKit refuses these files, this fails the test, as it should.
        const real = await docker('buildx', 'build', '--quiet', `--file=${directory}/Dockerfile`, `${directory}/src`);
        const [ours, theirs] = await Promise.all([made.image, real.stdout].map(contentsOf));
        expect(ours).toEqual(theirs);
      }
    });
    await fc.assert(property, {
      seed: Number(SLIPWAY_PATCH_SEED),
      numRuns: Number(SLIPWAY_PATCH_RUNS),
      endOnFailure: true,
    });
    if (process.env.SLIPWAY_PATCH_RUNS) console.log(counts);
    expectWithNote(counts.patched, JSON.stringify(counts)).toBeGreaterThanOrEqual(Number(SLIPWAY_PATCH_RUNS));
  },
  240_000 + 30_000 * Number(SLIPWAY_PATCH_RUNS),
);
