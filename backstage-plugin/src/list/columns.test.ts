import { expect, test } from '@jest/globals';
import { columnsFor } from './columns.ts';

const ids = (...how) => columnsFor(...how).map(({ id }) => id);

test('a narrower table gives up its least needed columns, and a phone has the titles alone', () => {
  expect(ids(1400, true)).toHaveLength(10);
  expect(ids(976, false)).toEqual(['name', 'status', 'urls', 'commit', 'owner', 'createdAt', 'expiresAt']);
  expect(ids(700, true)).toEqual(['name', 'status', 'urls', 'expiresAt']);
  expect(ids(330, true)).toEqual(['name']);
});

test('the column that the list is sorted by stays', () => {
  expect(ids(976, false, 'memory')).toContain('memory');
});
