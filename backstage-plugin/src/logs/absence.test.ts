import { expect, test } from '@jest/globals';
import { whyNoLines } from './absence.ts';

const diagnosis = { engine: 'web', summary: 'The image of web could not be pulled.' };

test.each([
  [{ diagnosis }, 'No lines. The image of web could not be pulled.'],
  [{ diagnosis, engine: 'web' }, 'No lines. The image of web could not be pulled.'],
  [{ diagnosis, engine: 'api' }, 'Waiting for the first line…'],
  [{}, 'Waiting for the first line…'],
])('empty logs give the cause, if it is about the engine on show (%#)', (view, expected) => {
  expect(whyNoLines({ isLive: true, ...view })).toBe(expected);
});
