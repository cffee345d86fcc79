import { expect, test } from '@jest/globals';
import { commandLineOf, parseCommentCommand } from './comment-command.ts';

const read = (body: string) => parseCommentCommand(commandLineOf(body)!);

test.each([
  ['/slipway reset', { verb: 'reset' }],
  ['/Slipway  Reset db \r\n\r\nThe seed has changed.', { verb: 'reset', engine: 'db' }],
  ['/slipway restart web --name shop', { verb: 'restart', engine: 'web', name: 'shop' }],
  ['/slipway reset --name=shop', { verb: 'reset', name: 'shop' }],
  ['/slipway extend 2d', { verb: 'extend', by: '2d' }],
  ['/slipway extend', { verb: 'extend', by: '1d' }],
  ['/slipway down\n/slipway wake', { verb: 'down' }],
])('%j is a command', (body, command) => {
  expect(read(body)).toEqual(command);
});

test.each([
  '> /slipway down',
  '`/slipway down`',
  '    /slipway down',
  '```\n/slipway down\n```',
  'Try this:\n/slipway down',
  '/slipways down',
  '',
])('%j is no command', (body) => {
  expect(commandLineOf(body)).toBeUndefined();
});

test.each([
  '/slipway',
  '/slipway\ndown',
  '/slipway restart',
  '/slipway down please',
  '/slipway down --name',
  '/slipway up',
])('%j is refused with the list of commands', (body) => {
  expect(() => read(body)).toThrow('write one of: reset, restart ENGINE');
});

test('a time that is none is refused', () => {
  expect(() => read('/slipway extend soon')).toThrow('The time to add');
});
