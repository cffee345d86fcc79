import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { parsePairs } from './pairs.ts';

test('a value stays as it was pasted, with CRLF, comments and blank lines around it', () => {
  expect(parsePairs("# keys\r\nA=p#ss: 'w' $X\r\n\r\nB = x==\r\nEMPTY=\r\nghcr.io/acme/web=web:1", 'vars')).toEqual({
    A: "p#ss: 'w' $X",
    B: 'x==',
    EMPTY: '',
    'ghcr.io/acme/web': 'web:1',
  });
});

test('any value survives toJSON, alone or in an object', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), (value) => {
    expect(parsePairs(`KEY=${JSON.stringify(value)}`, 'secrets')).toEqual({ KEY: value });
    expect(parsePairs(JSON.stringify({ KEY: value, N: 1 }, null, 2), 'secrets')).toEqual({ KEY: value, N: '1' });
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['KEY=-----BEGIN KEY-----\nhunter22', 'Line 2 of the input "secrets" is not NAME=value'],
  ['KEY: hunter22', 'Line 1 of the input "secrets" is not NAME=value'],
  ['KEY: hunter22==', 'Line 1 of the input "secrets" is not NAME=value'],
  ['KEY="hunter22\\x"', 'has a quoted value that is not valid JSON'],
  ['{"KEY": hunter22}', 'The input "secrets" is not valid JSON'],
])('%j is refused without being quoted', (text, message) => {
  expect(() => parsePairs(text, 'secrets')).toThrow(message);
  expect(() => parsePairs(text, 'secrets')).not.toThrow('hunter22');
});
