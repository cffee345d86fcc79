import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { InputError } from '../model/errors.ts';
import { targetOf } from '../kube/names.ts';
import { readDocument } from '../config/document.ts';
import { loadSpec, readConfig } from './spec.ts';
import { onTestFinished } from '../../../test/jest/extensions.ts';

const identity = { repo: 'acme/shop', pr: 7 };
const target = targetOf({ systemNamespace: 'slipway-system' }, identity);
const CLEAN = `engines:
  web:
    image: ghcr.io/acme/web:\${{ pr.number }}
    command: ["node", "server.js"]
    env:
      VERSION: "1.10"
      DEBUG: "true"
      GREETING: "héllo"
    ports: { http: 8080 }
`;

async function load(content, request = {}, arrange?) {
  const directory = mkdtempSync(join(tmpdir(), 'slipway-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'slipway.yaml'), content);
  arrange?.(directory);
  return loadSpec({ identity, directory, ...request }, target);
}

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['a byte order mark', `\uFEFF${CLEAN}`],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['no quotes', CLEAN.replaceAll('"', '')],
  ['a quoted port', CLEAN.replace('8080', '"8080"')],
  ['a command on one line', CLEAN.replace('["node", "server.js"]', 'node server.js')],
  ['empty sections', `${CLEAN}    files:\nexpose:\nchains:\nttl:\n`],
  ['a document marker and an x- key', `---\nx-shared: &shared { a: 1 }\n${CLEAN}`],
])('a config saved with %s loads as the clean one does', async (_, content) => {
  expect((await load(content)).engines).toEqual((await load(CLEAN)).engines);
});

test.each([
  [CLEAN.replace('ports:', 'port:'), 'slipway.yaml:9: engines.web.port is not a known key. Did you mean "ports"?'],
  [CLEAN.replace('8080', '80800'), /slipway.yaml:9: engines.web.ports.http must be a port from 1 to 65535/],
  [CLEAN.replace('pr.number', 'pr.nubmer'), /slipway.yaml:3: .*Did you mean "pr.number"/],
  [CLEAN.replace('pr.number', 'secrets.KEY || generated.x'), /engines.web.image can't use generated.x/],
  [`${CLEAN}ttl: 3\n`, /slipway.yaml:10: ttl must be a duration with a unit/],
  [`${CLEAN}\tneeds: db\n`, /slipway.yaml:10: Tabs/],
  [`ttl:\u00a03d\n${CLEAN}`, /slipway.yaml:1: .*no-break space/],
  [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, /slipway.yaml:1: .*Remove the lines with Markdown's ```/],
  ['', /nothing to deploy/],
  [`a: ${'['.repeat(100)}${']'.repeat(100)}`, /nests deeper than the limit/],
  [`# ${'x'.repeat(2 ** 20)}`, /larger than the limit/],
])('bad config %# is refused with its place and cause', async (content, message) => {
  await expect(load(content)).rejects.toThrow(message);
});

test("a pull request's title stays text, whatever it holds", async () => {
  const title = '${{ secrets.KEY }} "\n- x: $(id)';
  const { engines } = await load(`${CLEAN}    args: ["\${{ pr.title }}"]\n`, {
    commit: { title },
    secrets: { KEY: 'value' },
  });
  expect(engines.web.args).toEqual([title]);
});

test.each(['../outside', '/etc/hostname', 'link'])('the file %s, outside the checkout, is refused', async (from) => {
  const loading = load(`${CLEAN}    files: { /x: { from: ${from} } }\n`, {}, (folder) =>
    symlinkSync('/etc', join(folder, 'link')),
  );
  await expect(loading).rejects.toThrow('leads outside the repository');
});

test('a damaged config gives a message, never a crash', () => {
  const edit = fc.tuple(
    fc.nat(CLEAN.length),
    fc.nat(6),
    fc.string({ unit: fc.constantFrom(...'\n :-[]{}&*!"$,0~|'), maxLength: 4 }),
  );
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
      const text = edits.reduce(
        (all, [at, length, insert]) => all.slice(0, at) + insert + all.slice(at + length),
        CLEAN,
      );
      try {
        expect(readConfig(readDocument(text, 'slipway.yaml'), { identity, directory: '.' }, target)).toHaveProperty(
          'engines',
        );
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
