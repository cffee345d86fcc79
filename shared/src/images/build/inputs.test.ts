import { chmodSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { writeFiles } from '../../../../test/harness/slipway.ts';
import { folderWith } from '../../../../test/sources/folder.ts';
import type { Build } from '../../config/build.ts';
import { Checkout } from '../../config/checkout.ts';
import { FileHasher } from './files.ts';
import { hashInputs } from './inputs.ts';
import { readRecipe } from './recipe.ts';

interface Case {
  root: string;
  build: Build;
  platforms: string[];
  repo: string;
  /** The digests of base images by name, where they are not the usual one. `null` can't be read. */
  bases: Record<string, string | null>;
}

function caseOf(files: Record<string, string>, build: Partial<Build> = {}): Case {
  const whole = { context: '.', dockerfile: 'Dockerfile', args: {}, secrets: {}, contexts: {}, ...build };
  return { root: folderWith(files), build: whole, platforms: ['linux/amd64'], repo: 'acme/shop', bases: {} };
}

async function inputsOf({ root, build, platforms, repo, bases }: Case) {
  const readImage = async (image: string) => {
    const config = { config: { OnBuild: image === 'onbuild' ? ['COPY hook /'] : [] } };
    return bases[image] === null
      ? undefined
      : ({ manifest: { config: { digest: bases[image] ?? 'usual' } }, config } as never);
  };
  const recipe = await readRecipe(await Checkout.open(root), build, { readImage, readBase: () => Promise.reject() });
  return hashInputs(recipe!, platforms, repo, new FileHasher());
}

/** Ways for a Dockerfile to read the folder `app/src`. */
const READS = [
  'COPY src /app',
  'COPY . /app',
  'ADD ./src/ /app',
  'COPY ["/src", "/app"]',
  'COPY s?[a-c] /app',
  'ARG FOLDER=src\nCOPY ${FOLDER} /app',
  'ENV FOLDER=../src\nCOPY $FOLDER /app\nRUN make',
  'COPY ${UNSET#x}src /app',
  'COPY link /app',
  'RUN --mount=type=bind,source=src,target=/src make',
  'RUN --mount=target=/all \\\n  make',
  'COPY --from=helper /out /app',
  'RUN --mount=from=helper,target=/out make',
];

const name = fc.stringMatching(/^[a-z][-\w é+()]{0,8}$/).filter((one) => !/skipped/.test(one));
const project = fc.record({ read: fc.constantFrom(...READS), file: name, text: fc.string() });

function projectCase({ read, file, text }: { read: string; file: string; text: string }): Case {
  const dockerfile = `FROM tools AS helper\nCOPY src /out\nFROM unused AS other\nFROM base AS main
    COPY --from=shared . /shared\nCOPY --from=donor /bin /bin\n${read}\nFROM main`;
  const files = { 'app/Dockerfile': dockerfile, [`app/src/deep/${file}`]: text, 'shared/a': 'a' };
  const ignored = { 'app/.dockerignore': '**/skipped*\n!**/skipped-not\nsrc/(group)\n.dockerignore' };
  const build = {
    context: 'app',
    dockerfile: 'app/Dockerfile',
    contexts: { shared: 'shared' },
    args: { A: '1', B: '2' },
  };
  const made = caseOf({ ...files, ...ignored }, { ...build, secrets: { token: 'first' } });
  symlinkSync('src', join(made.root, 'app/link'));
  return made;
}

type Change = (one: Case, file: string) => unknown;
const write =
  (file: string): Change =>
  ({ root }) =>
    writeFiles(root, { [file]: 'another text' });

const INPUTS: Record<string, Change> = {
  "a file's bytes": ({ root }, file) => writeFiles(root, { [file]: '\0other' }),
  "a file's mode": ({ root }, file) => chmodSync(join(root, file), 0o700),
  "a file's name": ({ root }, file) => renameSync(join(root, file), join(root, `${file}~`)),
  "a folder's mode": ({ root }) => chmodSync(join(root, 'app/src/deep'), 0o700),
  'a removed file': ({ root }, file) => rmSync(join(root, file)),
  'a new link': ({ root }) => symlinkSync('deep', join(root, 'app/src/new')),
  'a file that an exception brings back': write('app/src/skipped/skipped-not'),
  'a file that differs from a pattern in case': write('app/src/SKIPPED'),
  'a file that a pattern would match as a regular expression': write('app/src/group'),
  'a file of another context': write('shared/a'),
  'the Dockerfile': ({ root }) => writeFiles(root, { 'app/Dockerfile': 'FROM base' }),
  'the target': ({ build }) => (build.target = 'main'),
  'an argument': ({ build }) => (build.args.A = '2'),
  'a label': ({ build }) => (build.labels = { a: 'b' }),
  "a secret's presence": ({ build }) => (build.secrets = {}),
  'the platforms': ({ platforms }) => platforms.push('linux/arm64'),
  'the base image': ({ bases }) => (bases.base = 'newer'),
  'an image that files are copied from': ({ bases }) => (bases.donor = 'newer'),
  'the Git repository': (one) => (one.repo = 'other/shop'),
};

const NO_INPUTS: Record<string, Change> = {
  'a timestamp': ({ root }, file) => utimesSync(join(root, file), 1, 1),
  'an ignored file': write('app/src/deep/skipped.log'),
  'a file in an ignored folder': write('app/src/(group)/page'),
  "Git's own folder": write('app/.git/index'),
  'a file outside the context': write('README.md'),
  "the context's own mode": ({ root }) => chmodSync(join(root, 'app'), 0o700),
  'the order of arguments': ({ build }) => (build.args = { B: '2', A: '1' }),
  "a secret's value": ({ build }) => (build.secrets.token = 'second'),
  'the base of a stage that is not needed': ({ bases }) => (bases.unused = 'newer'),
};

const rows = (changes: Record<string, Change>, differs: boolean) =>
  Object.entries(changes).map(([what, change]) => [what, differs, change] as const);

test.each([...rows(INPUTS, true), ...rows(NO_INPUTS, false)])(
  '%s changes the hash: %s',
  async (what, differs, change) => {
    const property = fc.asyncProperty(project, async (one) => {
      // The two lie in different folders, as two checkouts do.
      const [before, after] = [projectCase(one), projectCase(one)];
      change(after, `app/src/deep/${one.file}`);
      expect((await inputsOf(before)).hash !== (await inputsOf(after)).hash).toBe(differs);
    });
    // One change of each outcome goes through every way to read.
    const reads = ["a file's bytes", 'an ignored file'].includes(what) ? READS : [];
    const examples = reads.map((read) => [{ read, file: 'file', text: '' }] as const);
    await fc.assert(property, { seed: what.length, numRuns: reads.length + 4, examples: examples as never });
  },
);

test.each([
  ['COPY a /a\nRUN make\nCOPY b /b', 'other', 'neither'],
  ['COPY a /a\nRUN make\nCOPY b /b', 'a', 'both'],
  ['COPY a /a\nRUN make\nCOPY b /b', 'b', 'the whole'],
  ['COPY b /b\nFROM first\nUSER 1', 'b', 'the whole'],
  ['COPY b /b\nFROM first AS built\nRUN make\nFROM first\nCOPY --from=built /out /', 'b', 'both'],
  ['ADD b /b', 'b', 'both'],
  ['FROM onbuild\nRUN make', 'hook', 'both'],
  ['COPY .git /.git\nRUN git describe', '.git/HEAD', 'both'],
  ['COPY .git /.git\nRUN git describe', '.git/config', 'neither'],
])('with %j, an edit of %s changes %s of the hashes for patching and for the whole', async (steps, file, expected) => {
  const one = caseOf({ Dockerfile: `FROM base AS first\n${steps}`, a: '', b: '', hook: '', '.git/HEAD': '' });
  const before = await inputsOf(one);
  writeFiles(one.root, { [file]: 'edited' });
  const after = await inputsOf(one);
  const changed = [after.hash !== before.hash, after.platforms[0]!.baseHash !== before.platforms[0]!.baseHash];
  expect(changed).toEqual([expected !== 'neither', expected === 'both']);
});

test.each([
  ['FROM base\nADD https://example.com/tool /', 'ADD of a URL'],
  ['FROM base\nADD --checksum=sha256:1 https://example.com/tool /', undefined],
  ['FROM gone', 'gone could not be read'],
  ['FROM base\nCOPY --from=remote / /', 'fetched by the builder'],
])('of %j the hash is uncertain: %s', async (dockerfile, reason) => {
  const one = caseOf({ Dockerfile: dockerfile }, { contexts: { remote: 'https://example.com/repo.git' } });
  const { uncertainty } = await inputsOf({ ...one, bases: { gone: null } });
  expect(uncertainty).toEqual(reason && expect.stringContaining(reason));
});
