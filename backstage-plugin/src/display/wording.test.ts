import { expect, test } from '@jest/globals';
import { isWebAddress, splitAt } from './wording.ts';

test('only a web address becomes a link', () => {
  const addresses = ['https://a.test', 'javascript:alert(1)//https://', 'data:text/html,x', '//a.test', undefined];
  expect(addresses.filter(isWebAddress)).toEqual(['https://a.test']);
});

test('a search is text, not a pattern', () => {
  expect(splitAt('a.c ABC A.C', 'a.c')).toEqual(['', 'a.c', ' ABC ', 'A.C', '']);
  expect(splitAt('f([\\', '([\\')).toEqual(['f', '([\\', '']);
  expect(splitAt('all', '')).toEqual(['all']);
});

test('a name is found whole, though it begins with another', () => {
  expect(splitAt('shop#1, shop#12', 'shop#1', 'shop#12')).toEqual(['', 'shop#1', ', ', 'shop#12', '']);
});
