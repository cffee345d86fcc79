import { describe, expect, test } from '@jest/globals';
import { readDocuments } from '../sources/documents.ts';
import { readDocument } from './document.ts';

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

describe.each([
  ['a config', 64, (text) => readDocument(text, 'file').value],
  ['a Compose file', 100, (text) => readDocuments(text, 'file', 'compose')[0].value],
  ["a manifest or a chart's output", 100, (text) => readDocuments(text, 'file', 'kubectl')[0].value],
])('%s', (_, limit, read) => {
  // Unchecked, each of these takes minutes or overflows the stack.
  test.each([
    ['brackets', `a: ${'['.repeat(400_000)}${']'.repeat(400_000)}`],
    ['brackets left open', `a: ${'['.repeat(800_000)}`],
    ['braces', '{a: '.repeat(200_000)],
    ['dashes', '- '.repeat(400_000)],
    ['explicit keys', '? '.repeat(400_000)],
    ['indentation', lines(1000, (index) => `${' '.repeat(index)}a:`)],
    ['aliases', `a: &a0 []\n${lines(200, (index) => `a${index}: &a${index + 1} [*a${index}]`)}`],
  ])('that is nested deeply by %s is refused, with the limit', (_, text) => {
    expect(() => read(text)).toThrow(new RegExp(`^file:\\d+: This nests deeper than the limit of ${limit} levels`));
  });

  test('may nest right up to the limit', () => {
    const text = `${'['.repeat(limit)}1${']'.repeat(limit)}`;
    expect(JSON.stringify(read(text))).toBe(text);
  });

  test('that aliases make endless is refused, with the limit', () => {
    const text = `a: &a0 x\n${lines(40, (index) => `a${index}: &a${index + 1} [*a${index}, *a${index}]`)}`;
    expect(() => read(text)).toThrow(/larger than the limit of (16|32) MiB/);
  });

  test('of endless documents is refused, with the limit', () => {
    expect(() => read('---\n'.repeat(200_000))).toThrow('more than the limit of 10000 documents');
  });
});

test('a config may have 40,000 keys in one map, and a repeat among them is found', () => {
  const text = lines(40_000, (index) => `KEY_${index}: a`);
  expect(() => readDocument(`${text}\nKEY_7: b`, 'file')).toThrow('file:40001: The key "KEY_7" is written twice.');
});

test('a lone carriage return ends a line, and what pasting brings with it is named', () => {
  expect(readDocument('a: b\rc: d\r', 'file').value).toEqual({ a: 'b', c: 'd' });
  expect(() => readDocument('```yaml\na:\n  b: c\n```\n', 'file')).toThrow("Markdown's");
  expect(() => readDocument('a:\n  b:\u00a0c\n  d: e\n', 'file')).toThrow('no-break space');
});
