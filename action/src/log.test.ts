import { InputError } from '@slipway/core';
import fc from 'fast-check';
import { afterEach, expect, jest, test } from '@jest/globals';
import { Log } from './log.ts';

afterEach(() => {
  process.exitCode = undefined;
});

function written(work: (log: Log) => void, log = new Log()) {
  const write = jest.spyOn(process.stdout, 'write').mockReturnValue(true);
  work(log);
  const text = write.mock.calls.map(([chunk]) => chunk).join('');
  write.mockRestore();
  return text.split(/\r\n|\r|\n/).slice(0, -1);
}

const isCommand = (line: string) => /^[\s\u0085]*::/.test(line) || line.includes('##[');

test('no text issues a workflow command', () => {
  const pieces = fc.constantFrom(
    '::',
    ':',
    'add-mask',
    '#',
    '##[',
    '[',
    'error]',
    '\n',
    '\r',
    ' ',
    '\t',
    '\u0085',
    '\u00a0',
    '\x1b[0m',
    '\0',
    '%0A',
  );
  const property = fc.property(fc.array(pieces), (parts) => {
    const text = parts.join('');
    expect(written((log) => log.info(text)).filter(isCommand)).toEqual([]);
    expect(written((log) => log.warn(text))).toEqual([expect.stringMatching(/^::warning::(?!.*##\[)/)]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a secret is masked as it is, in base64, and when colour codes split it', () => {
  const log = new Log();
  expect(written(() => log.mask(['hunter2-secret', '']), log)).toEqual(['::add-mask::hunter2-secret']);
  const text = `hunter2-secret ${btoa('hunter2-secret').replace(/=+$/, '')} hunter2\x1b[1m-secret`;
  expect(written(() => log.info(text), log)).toEqual(['*** *** ***']);
});

test("a config's mistakes are annotations on their lines, and those past GitHub's ten are still in the log", () => {
  const problems = Array.from({ length: 12 }, (_, index) => ({
    file: 'slipway.yaml',
    line: index + 1,
    message: 'wrong',
  }));
  const lines = written((log) => log.fail(new InputError(problems), 'apps/shop'));
  expect(lines.filter(isCommand)).toHaveLength(10);
  expect(lines).toContain('::error file=apps/shop/slipway.yaml,line=3::wrong');
  expect(lines).toContain('slipway.yaml:12: wrong');
  expect(process.exitCode).toBe(1);
});
