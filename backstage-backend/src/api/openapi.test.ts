import { expect, test } from '@jest/globals';
import committed from '../../openapi.json' with { type: 'json' };
import { openApiDocument } from '../../scripts/openapi.ts';

test('openapi.json matches the contract (npm run generate -w backstage-backend)', () => {
  expect(JSON.parse(JSON.stringify(openApiDocument()))).toEqual(committed);
});
