import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { ROOT } from '../harness/action.ts';
import { ensureTools, toolsBin } from '../harness/cluster.ts';

const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');
const files = globSync(['.github/workflows/*.{yml,yaml}', 'examples/**/.github/workflows/*.{yml,yaml}'], { cwd: ROOT });
const inPages = globSync(['README.md', 'docs/*.md', 'examples/*/README.md'], { cwd: ROOT }).flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)]
    .map(([, block = ''], index) => [`${page}, block ${index + 1}`, block])
    .filter(([, block = '']) => /^on:/m.test(block) && /^jobs:/m.test(block)),
);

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
  test.each([...files.map((file) => [file, read(file)]), ...inPages])('passes %s', async (_, workflow) => {
    expect(await lint(workflow!)).toEqual({ all: '', exitCode: 0 });
  });

  test('would notice an input that the Action lacks', async () => {
    const example = 'examples/label/.github/workflows/preview.yml';
    expect(files).toContain(example);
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
