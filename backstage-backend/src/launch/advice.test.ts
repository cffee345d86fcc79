import { expect, test } from '@jest/globals';
import { explain } from './advice.ts';

test.each([
  [
    `Pass it in the Action's "vars" input or with --var a=VALUE, or give a default`,
    /^Add it to the launch's variables, or/,
  ],
  [`Pass it in the Action's "secrets" input or with --secret KEY, or give a default`, /^Ask an administrator [^-]*$/],
  ['Pass it (--pr, --sha, --branch, --title), or give a default', /^Deploy it from a pull request, or/],
])('advice names no flag: %s', (message, expected) => {
  expect(explain(new Error(message))).toMatch(expected);
});
