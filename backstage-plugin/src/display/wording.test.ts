import { expect, test } from '@jest/globals';
import { isWebAddress } from './wording.ts';

test('only a web address becomes a link', () => {
  const addresses = ['https://a.test', 'javascript:alert(1)//https://', 'data:text/html,x', '//a.test', undefined];
  expect(addresses.filter(isWebAddress)).toEqual(['https://a.test']);
});
