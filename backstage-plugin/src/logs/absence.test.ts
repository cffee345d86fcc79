import { expect, test } from '@jest/globals';
import { whyNoLines } from './absence.ts';

const diagnosis = { engine: 'web', summary: 'The image of web could not be pulled.' };
const engine = (name, state, detail) => ({ name, state, detail });

test.each([
  [[engine('web', 'failed'), engine('api', 'ready')], 'No lines. The image of web could not be pulled.'],
  [[engine('api', 'ready')], 'Waiting for the first line…'],
  [[engine('web', 'ready')], 'Waiting for the first line…'],
  [[engine('api', 'waiting', 'needs web')], 'No lines. api has not started (needs web).'],
  [[engine('seed', 'completed')], expect.stringMatching(/^No lines. seed has completed/)],
])('empty logs give the cause, if it is about an engine on show (%#)', (engines, expected) => {
  expect(whyNoLines(engines, diagnosis, true)).toEqual(expected);
});
