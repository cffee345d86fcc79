import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { redactDiagnosis, redactor, Vault } from './vault.ts';

test('a generated value is made once, and is masked from then on', () => {
  const first = new Vault({ kept: {}, masks: [] });
  const value = first.keep('generated.db');
  const second = new Vault(first.contents());
  expect(second.keep('generated.db')).toBe(value);
  expect(redactor(second.contents().masks)(`postgres://app:${value}@db`)).toBe('postgres://app:***@db');
});

test('a secret is masked as text, in a URL, in JSON and in base64', () => {
  const secret = fc.string({ unit: 'grapheme-ascii', minLength: 8 }).map((text) => `k${text}k`);
  fc.assert(
    fc.property(secret, (value) => {
      for (const form of [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1), btoa(value)]) {
        expect(redactor([value])(`<${form}>`)).toMatch(/^<\*\*\*=*>$/);
      }
    }),
    { seed: 1 },
  );
});

test('each line of a key is masked, though logs come a line at a time', () => {
  expect(redactor(['-----BEGIN-----\r\nMIIEvQIBADAN\r\n-----END-----'])('line MIIEvQIBADAN')).toBe('line ***');
});

test('a long log line is cut only after masking', () => {
  const diagnosis = { cause: 'crash', summary: '', events: [], logs: [`${'x'.repeat(495)}hunter2hunter2`] };
  expect(redactDiagnosis(diagnosis, redactor(['hunter2hunter2'])).logs[0]).toMatch(/x\*\*\*$/);
});
