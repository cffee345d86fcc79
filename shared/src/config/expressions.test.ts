import { expect, test } from '@jest/globals';
import { readConfig } from '../sources/spec.ts';
import { readDocument } from './document.ts';

const identity = { repo: 'acme/shop', pr: 7 };
const target = { identity, name: 'shop-pr-7', namespace: 'preview-shop-pr-7' };

function valueOf(expression, request = {}, more = {}) {
  const config = { engines: { web: { image: 'web', env: { A: `\${{ ${expression} }}` } } }, ...more };
  const document = readDocument(JSON.stringify(config), 'slipway.yaml');
  return readConfig(document, { identity, commit: { sha: 'c0ffee1' }, ...request }, target).engines.web.env.A;
}

test.each([
  ["pr.shaa || 'latest'", {}, {}, 'Did you mean "pr.sha"?'],
  ["prr.sha || 'latest'", {}, {}, 'Did you mean "pr.sha"?'],
  ["secret.KEY || 'latest'", {}, {}, 'Did you mean "secrets.KEY"?'],
  ["var.tag || 'latest'", {}, {}, 'Did you mean "vars.tag"?'],
  ["generate.key || 'x'", {}, {}, 'Did you mean "generated.key"?'],
  ["expose.web.ulr || 'x'", {}, {}, 'Did you mean "expose.web.url"?'],
  ['pr.sha || pr.brnch', {}, {}, 'Did you mean "pr.branch"?'],
  ['pr.sha || latest', {}, {}, 'Put text in single quotes'],
  ["pr.branch | 'x' || 'y'", {}, {}, 'is not a known value'],
  ["vars.flavor || 'plain'", { vars: { flavour: 'mint' } }, {}, 'Did you mean "vars.flavour"?'],
  ["vars.flavor || 'plain'", {}, { vars: { flavour: 'mint' } }, 'Did you mean "vars.flavour"?'],
  ['vars.flavour', { vars: { flavor: 'mint' } }, { vars: { flavour: 'plain' } }, 'nothing uses vars.flavor'],
  ["vars.tga || 'latest'", { vars: { tag: '1' } }, {}, 'Did you mean "vars.tag"?'],
  ["secrets.apiKey || 'none'", { secrets: { API_KEY: 'k' } }, {}, 'Did you mean "secrets.API_KEY"?'],
  ["vars.TOKEN || 'none'", { secrets: { TOKEN: 'k' } }, {}, 'Did you mean "secrets.TOKEN"?'],
])('a default does not hide the slip in %s', (expression, request, more, message) => {
  expect(() => valueOf(expression, request, more)).toThrow(message);
});

test.each([
  ["pr.branch || 'main'", {}, {}, 'main'],
  ["vars.tag || 'latest'", {}, {}, 'latest'],
  ["vars.run || 'a || b'", {}, {}, 'a || b'],
  ['vars.port || 8080', {}, {}, '8080'],
  ["vars.DB_PORT || '5432'", { vars: { DB_HOST: 'db' } }, {}, '5432'],
  ["vars.KEY_1 || 'x'", { vars: { KEY_2: 'y' } }, {}, 'x'],
  ["vars.DB_A || 'x'", { vars: { DB_B: 'y' } }, {}, 'x'],
  ['vars.flavor || vars.flavour', { vars: { flavour: 'mint' } }, {}, 'mint'],
  ["vars.flavor || 'plain'", { vars: { flavor: '', flavour: 'mint' } }, {}, 'plain'],
  ["vars.API_URL || 'x'", { vars: { APP_URL: 'y' } }, { sources: [{ compose: 'compose.yaml' }] }, 'x'],
])('%s is no slip', (expression, request, more, value) => {
  expect(valueOf(expression, request, more)).toBe(value);
});
