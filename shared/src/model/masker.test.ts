import { escape as escapeQuery } from 'node:querystring';
import { inspect } from 'node:util';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Masker, shortenDiagnosis } from './masker.ts';

const masked = (secret, text) => new Masker([secret]).mask(text);
const asJson = (value) => JSON.stringify(value).slice(1, -1);
const unicodeEscape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

const ENCODERS = {
  text: (value) => value,
  'a URL': encodeURIComponent,
  'a URL with its slashes kept': encodeURI,
  'a URL in lower case': (value) => escapeQuery(value).replace(/%\w\w/g, (code) => code.toLowerCase()),
  'a URL inside a URL': (value) => encodeURIComponent(encodeURIComponent(value)),
  'a form': (value) => String(new URLSearchParams({ a: value })).slice(2),
  JSON: asJson,
  'JSON inside JSON': (value) => asJson(asJson(value)),
  "Go's, Python's and PHP's JSON": (value) =>
    asJson(value)
      .replace(/[<>&\x7f-\uffff]/g, unicodeEscape)
      .replaceAll('/', '\\/'),
  "Node's console": (value) => inspect(value).slice(1, -1),
  HTML: (value) => value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`),
  'a shell': (value) => value.replaceAll("'", "'\\''"),
  YAML: (value) => value.replaceAll("'", "''"),
  base64: (value) => Buffer.from(value).toString('base64'),
  'base64 for URLs': (value) => Buffer.from(value).toString('base64url'),
  hexadecimal: (value) => Buffer.from(value).toString('hex'),
};

test.each(Object.entries(ENCODERS))('a secret is masked in %s', (_, encode) => {
  const unit = fc.constantFrom(...'aZ09 !"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~é€😀');
  const secret = fc.string({ unit, minLength: 8 }).map((text) => `k${text}k`);
  fc.assert(
    fc.property(secret, (value) => {
      expect(masked(value, `<${encode(value)}>`)).toMatch(/^<\*\*\*=*>$/);
    }),
    { seed: 1 },
  );
});

test('a password is masked inside a Basic credential', () => {
  for (const user of ['a', 'ab', 'abc']) {
    const header = btoa(`${user}:correct horse battery`);
    expect(atob(masked('correct horse battery', header).replace(/\*\*\*.*/, ''))).not.toContain('corr');
  }
});

test('each line of a key is masked, though logs come a line at a time', () => {
  expect(masked('-----BEGIN-----\r\nMIIEvQIBADAN\r\n-----END-----', 'line MIIEvQIBADAN')).toBe('line ***');
});

test("a terminal's escapes are dropped, and can't hide a secret", () => {
  expect(masked('hunter22', '\x1b]0;title\x07\x1b[2Jhun\x1b[31mter22\b\x9b0m\tend')).toBe('***\tend');
});

test('a secret of backslashes is looked for in a line of them without backtracking for ever', () => {
  const line = `a${'\\'.repeat(5000)}c`;
  expect(masked(`a${'\\'.repeat(60)}a`, line)).toBe(line);
});

test('a long log line is cut only after masking', () => {
  const diagnosis = { cause: 'crash', summary: '', events: [], logs: [`${'x'.repeat(495)}hunter2hunter2`] };
  expect(shortenDiagnosis(diagnosis, new Masker(['hunter2hunter2'])).logs[0]).toMatch(/x\*\*\*$/);
});
