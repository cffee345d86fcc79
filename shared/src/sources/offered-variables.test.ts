import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { onTestFinished } from '../../../test/jest/extensions.ts';
import { targetOf } from '../kube/names.ts';
import { offeredVariables } from './offered-variables.ts';
import { loadSpec } from './spec.ts';

const identity = { repo: 'acme/shop', name: 'main' };
const target = targetOf({ systemNamespace: 'slipway-system' }, identity);

function requestFor(files, more = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'variables-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  return { identity, directory, ...more };
}

const config = {
  'slipway.yaml': `
vars: { flavour: mint }
engines:
  web:
    image: shop:\${{ vars.tag || 'latest' }}
    ports: { http: 80 }
    env:
      A: \${{ vars.flavour }} \${{ vars.region }} $\${{ vars.escaped }}
`,
};

test("a config's variables are offered with their defaults, though one has no value yet", async () => {
  expect(await offeredVariables(requestFor(config), target)).toEqual([
    { name: 'flavour', default: 'mint', isRequired: false },
    { name: 'tag', default: 'latest', isRequired: false },
    { name: 'region', isRequired: true },
  ]);
});

test("a Compose project's are too, but not its secrets, and a key of an env_file only once it was given", async () => {
  const files = {
    'compose.yaml': `
services:
  web:
    image: shop:\${TAG:-latest}
    env_file: web.env
    environment: ['A=\${FROM_FILE}', 'B=\${NEEDED:?}', 'C=\${KEY}', PASSED]
`,
    '.env': 'FROM_FILE=1\n',
    'web.env': 'LEVEL=info\nOTHER=1\n',
  };
  const request = requestFor(files, { secrets: { KEY: 'secret' }, vars: { LEVEL: 'debug', TAG: 'v2', GONE: '1' } });
  expect(await offeredVariables(request, target)).toEqual([
    { name: 'TAG', default: 'latest', isRequired: false },
    { name: 'FROM_FILE', default: '1', isRequired: false },
    { name: 'NEEDED', isRequired: true },
    { name: 'PASSED', isRequired: false },
    { name: 'LEVEL', isRequired: false },
  ]);
});

test('a spec has the variables in use, and can refuse one that nothing reads', async () => {
  const { variables } = await loadSpec(requestFor(config, { vars: { region: 'eu', colour: 'red' } }), target);
  expect(variables).toEqual([
    { name: 'flavour', value: 'mint', default: 'mint', isGiven: false },
    { name: 'tag', value: 'latest', default: 'latest', isGiven: false },
    { name: 'region', value: 'eu', isGiven: true },
  ]);
  for (const slip of ['flavr', 'flavor', 'FLAVOUR']) {
    const strict = requestFor(config, { vars: { region: 'eu', [slip]: 'lime' }, refusesUnknownVars: true });
    await expect(loadSpec(strict, target)).rejects.toThrow(`no variable "${slip}". Did you mean "flavour"?`);
  }
});
