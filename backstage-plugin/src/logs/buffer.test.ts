import { expect, test } from '@jest/globals';
import { MAX_LINES, merged, shownLine } from './buffer.ts';

const line = (text, second = 0) => shownLine({ at: new Date(second * 1000).toISOString(), text }, 0);
const texts = (lines) => lines.map(({ text }) => text);

test("the engines' backlogs are interleaved by time, and lines of one instant keep their order", () => {
  expect(texts(merged([line('b', 2), line('c', 2)], [line('a', 1), line('d', 2)]))).toEqual(['a', 'b', 'c', 'd']);
});

test('a flood of lines, or one huge line, does not grow the page without bound', () => {
  const flood = Array.from({ length: MAX_LINES + 10 }, (_, at) => line(String(at), at));
  expect(texts(merged([], flood))).toEqual(texts(flood.slice(10)));
  expect(line('x'.repeat(1e6)).text).toBe(`${'x'.repeat(10_000)}…`);
});
