import { expect, test } from '@jest/globals';
import { problemOf } from './problem.ts';

test.each(['Failed to fetch', 'NetworkError when attempting to fetch resource.', 'Load failed'])(
  "a browser's %j becomes advice",
  (message) => expect(problemOf(new TypeError(message)).message).toMatch(/did not answer.*try again/),
);
