import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import ts from 'typescript';
import { inPortalTerms } from './advice.ts';
import { wordedFor } from './environment.ts';

const CORE = join(import.meta.dirname, '../../../shared/src');
/** What only the CLI and the Action run. The advice about a private image has several parts, and a test of its own. */
const NEVER_SHOWN = /\.test\.|\.generated\.|^(install|github)\/|^commands\/(init|doctor|forward|exec|pull-check)/;

const sourceOf = (file) => readFileSync(join(CORE, file), 'utf8');

/** The text of every string in a file, with X for what a template fills in. */
function textsIn(file) {
  const texts = [];
  const visit = (node) => {
    if (ts.isStringLiteralLike(node)) texts.push(node.text);
    if (ts.isTemplateExpression(node))
      texts.push([node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('X'));
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, sourceOf(file), ts.ScriptTarget.Latest));
  return texts;
}

test("no message of the core that names one of Slipway's commands reaches a user with it, or with a flag", () => {
  const files = globSync('**/*.ts', { cwd: CORE }).filter(
    (file) => !NEVER_SHOWN.test(file) && /[`"]slipway [a-z]|Action's/.test(sourceOf(file)),
  );
  const messages = files.flatMap(textsIn).filter((text) => /[`"]slipway [a-z]|the Action's "/.test(text));
  expect(messages.length).toBeGreaterThan(20);
  const left = messages.map(inPortalTerms).filter((text) => /[`"]slipway [a-z]|--[a-z]|Action's/.test(text));
  expect(left).toEqual([]);
});

test.each([
  [
    `Pass it in the Action's "vars" input or with --var a=VALUE, or give a default`,
    "Add it to the launch's variables, or give a default",
  ],
  ['Pass it (--pr, --sha, --branch, --title), or give a default', 'Deploy it from a pull request, or give a default'],
  [
    'The limit is 2. Take one down, run `slipway gc`, or ask an operator to raise the limit with `slipway install --max-environments`.',
    "The limit is 2. Delete one, or ask the portal's administrators, who can change that in Slipway's installation.",
  ],
  [
    'No node has room. If the cluster adds nodes on demand, say so with `slipway install --autoscaled`.',
    "No node has room. If the cluster adds nodes on demand, ask the portal's administrators, who can change that in Slipway's installation.",
  ],
  ['It is full. `slipway reset` drops them.', 'It is full. Resetting the data drops them.'],
  [
    'a.test/web is private. Ask its administrator to run this once, with a token:\n  echo "$TOKEN" | slipway install --pull-login a.test=USERNAME\nIf the nodes have their own, it is `slipway install --nodes-pull-from a.test` instead.',
    "a.test/web is private. Ask the portal's administrators to give the cluster a credential for that registry.",
  ],
  ['RUN npm ci --omit=dev exited with code 1.', 'RUN npm ci --omit=dev exited with code 1.'],
])('the cause stays, and the advice is one that a user can follow: %s', (message, expected) => {
  expect(inPortalTerms(message)).toBe(expected);
});

test('an environment goes by its listed name, except inside an address', () => {
  const name = 'shop-pr-12-0123456789';
  const message = `${name} is asleep. See https://${name}.example/${name} in preview-${name}, or wake ${name}.`;
  expect(wordedFor({ name, identity: { repo: 'acme/shop', pr: 12 } }, message)).toBe(
    `acme/shop#12 is asleep. See https://${name}.example/${name} in preview-${name}, or wake acme/shop#12.`,
  );
});
