import { expect, test } from '@jest/globals';
import { DEFAULT_LIFETIME, requestOf } from './draft.ts';

const launch = (...pairs) =>
  requestOf({
    entityRef: 'shop',
    ref: ' ',
    name: '',
    ttl: DEFAULT_LIFETIME,
    variables: pairs.map(([name, value]) => ({ name, value })),
  });

test('what is left empty gets its default, and a value is sent as it was typed', () => {
  expect(launch(['', ''], [' flavour ', ' a=b '])).toEqual({ entityRef: 'shop', vars: { flavour: ' a=b ' } });
});

test('a variable is never dropped silently', () => {
  expect(() => launch(['', 'mint'])).toThrow('has a value but no name');
  expect(() => launch(['a', '1'], ['a ', '2'])).toThrow('The variable a is given twice');
});
