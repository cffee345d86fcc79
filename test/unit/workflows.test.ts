import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { unpackRelease } from '../fixtures/release/release.ts';
import { ROOT } from '../harness/action.ts';
import { ensureTools, toolsBin } from '../harness/cluster.ts';

const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');
const release = unpackRelease();

/** The workflows among a checkout's files and in its pages, each with its place. */
function workflowsIn(cwd: string) {
  const text = (file: string) => readFileSync(join(cwd, file), 'utf8');
  const files = globSync(['.github/workflows/*.{yml,yaml}', 'examples/**/.github/workflows/*.{yml,yaml}'], { cwd });
  const inPages = globSync(['README.md', 'docs/*.md', 'examples/*/README.md'], { cwd }).flatMap((page) =>
    [...text(page).matchAll(/^```yaml\n(.*?)^```/gms)]
      .map(([, block = ''], index) => [`${page}, block ${index + 1}`, block])
      .filter(([, block = '']) => /^on:/m.test(block) && /^jobs:/m.test(block)),
  );
  return [...files.map((file) => [file, text(file)]), ...inPages];
}

/** As a local action, Slipway's inputs and outputs are checked against action.yml. */
async function lint(workflow: string) {
  const input = workflow.replace(/uses: \S+\/slipway@\S+/g, 'uses: ./');
  const args = ['-oneline', '-stdin-filename', join(ROOT, '.github/workflows/test.yml'), '-'];
  const { all, exitCode } = await execa(join(toolsBin, 'actionlint'), args, {
    cwd: ROOT,
    input,
    all: true,
    reject: false,
  });
  return { all, exitCode };
}

beforeAll(ensureTools, 600_000);

describe('actionlint', () => {
  test.each([...workflowsIn(ROOT), ...workflowsIn(release).map(([place, text]) => [`0.1.0's ${place}`, text])])(
    'passes %s',
    async (_, workflow) => {
      expect(await lint(workflow!)).toEqual({ all: '', exitCode: 0 });
    },
  );

  test('would notice an input that the Action lacks', async () => {
    const example = 'examples/label/.github/workflows/preview.yml';
    expect(Object.fromEntries(workflowsIn(ROOT))).toHaveProperty([example]);
    expect((await lint(read(example).replace('label: preview', 'lable: preview'))).all).toContain(
      '"lable" is not defined',
    );
  });
});

test('the Action reads exactly the inputs that action.yml declares', () => {
  const source = read('action/src/inputs.ts');
  const used = [...source.matchAll(/\b(?:text|matching|flag|duration|getInput)\('([a-z-]+)'/g)].map(([, name]) => name);
  expect(new Set([...used, 'environment'])).toEqual(new Set(Object.keys(parse(read('action.yml')).inputs)));
});

test("the Action has every input and output of 0.1.0's, and asks for no more", () => {
  const [before, now] = [release, ROOT].map((root) => parse(readFileSync(join(root, 'action.yml'), 'utf8')));
  for (const group of ['inputs', 'outputs'])
    expect(Object.keys(now[group])).toEqual(expect.arrayContaining(Object.keys(before[group])));
  const required = ({ inputs }) => Object.keys(inputs).filter((name) => inputs[name].required);
  expect(required(before)).toEqual(expect.arrayContaining(required(now)));
});
