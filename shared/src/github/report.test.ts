import fc from 'fast-check';
import { marked, type Token } from 'marked';
import { expect, test } from '@jest/globals';
import type { Environment } from '../model/environment.ts';
import { renderReport } from './report.ts';
import { readSections, writeSections } from './sections.ts';

const identity = { repo: 'acme/shop', pr: 1 };
const PIECES = [
  '`',
  '```',
  '~~~',
  '\n',
  '\n\n',
  '\r',
  ' ',
  '|',
  '\\',
  '# ',
  '@all',
  '#1',
  '[a](http://x.example)',
  '<img src=x>',
  '-->',
  '\n<!-- slipway x 9 -->\n',
  '\u2028<!-- slipway x 9 -->\u2028',
  '\0',
  '\x1b[31m',
  'a',
];
const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 12 }).map((pieces) => pieces.join(''));

function failure(text: string) {
  return renderReport(
    { type: 'failed', problem: text, commit: { sha: 'a'.repeat(40), branch: text } },
    { ...identity, name: text },
  );
}

/** What Markdown makes of it, but for the content of code. */
function shapeOf(markdown: string) {
  const shape: string[] = [];
  marked.walkTokens(
    marked.lexer(markdown),
    (token: Token) => void shape.push(token.type === 'text' ? token.raw : token.type),
  );
  return shape;
}

test('a branch, a name and a log stay text, whatever they hold', () => {
  const property = fc.property(hostile, (text) => {
    expect(shapeOf(failure(text))).toEqual(shapeOf(failure('plain')));
    const sections = [{ name: 'shop', order: 1, markdown: failure(text) }];
    expect(readSections(writeSections(sections))).toEqual(sections);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a huge log keeps its first and its last line', () => {
  const markdown = failure(['first', ...Array(5000).fill('x'.repeat(900)), 'last'].join('\n'));
  expect(markdown.length).toBeLessThan(10_000);
  expect(markdown).toMatch(/```text\nfirst\n.*\nlast\n```/s);
});

test("twenty failed previews fit GitHub's limit, and each is still named", () => {
  const sections = Array.from({ length: 20 }, (_, index) => ({
    name: `p${index}`,
    order: 1,
    markdown: failure('x\n'.repeat(9000)),
  }));
  const body = writeSections(sections);
  expect(body.length).toBeLessThanOrEqual(65_536);
  expect(readSections(body)).toHaveLength(20);
});

test('a comment that was saved in the browser, with CRLF, is still ours', () => {
  const sections = [{ name: 'shop', order: 1, markdown: 'a\nb' }];
  expect(readSections(writeSections(sections).replaceAll('\n', '\r\n'))).toEqual(sections);
});

test('a sleeping preview says how to wake it', () => {
  const environment = {
    name: 'shop-pr-1',
    namespace: 'n',
    status: 'sleeping',
    commit: {},
    expiresAt: null,
    endpoints: {},
  } as Environment;
  expect(renderReport({ type: 'current', environment }, identity)).toMatch(
    /is asleep.*slipway wake shop-pr-1.*Pinned/s,
  );
});

test.each([
  ['team', /\(sign in\).*open the link and sign in.*slipway token shop-pr-1 --link/s],
  ['token', /\(needs its token\).*for a guest link, which `slipway token shop-pr-1 --link`/s],
  ['unlisted', /^(?!.*To get in)/s],
])('a preview with %s access says how to get in, if that needs saying', (access, words) => {
  const endpoints = { web: { protocol: 'http', url: 'https://web.test', access } };
  const environment = { name: 'shop-pr-1', namespace: 'n', status: 'ready', commit: {}, endpoints };
  expect(renderReport({ type: 'current', environment: environment as unknown as Environment }, identity)).toMatch(
    words,
  );
});
