import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { Vault } from '../../state/vault.ts';
import { keepRandomValues } from './random.ts';

const secret = (data: Record<string, string>, name = 'db') => ({
  object: {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name },
    data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, btoa(value)])),
  },
});

function deploy(vault: Vault, chart: (drawn: string) => ReturnType<typeof secret>, first: string, second: string) {
  const step = chart(first);
  keepRandomValues([step], [chart(second)], 'app', vault);
  return step;
}

test('a password stays while the text around it changes, and is the same where it newly appears', () => {
  const password = fc.stringMatching(/^[ab1+/]{8}$/);
  fc.assert(
    fc.property(fc.uniqueArray(password, { minLength: 4, maxLength: 4 }), ([a, b, c, d]) => {
      const vault = new Vault({ kept: {}, masks: [] });
      deploy(vault, (drawn) => secret({ file: `pool=1\npassword=${drawn}\n` }), a!, b!);
      const updated = (drawn: string) =>
        secret({ url: `db://app:${drawn}@db/app`, file: `# new\npool=2\npassword=${drawn}\n` });
      expect(deploy(vault, updated, c!, d!)).toEqual(updated(a!));
    }),
    { seed: 5, numRuns: 200 },
  );
});

test('a key stays whole, however many lines it is drawn with', () => {
  const vault = new Vault({ kept: {}, masks: [] });
  const chart = (lines: string) => secret({ key: `-----BEGIN KEY-----\n${lines}\n-----END KEY-----\n` });
  deploy(vault, chart, 'aa\nbb', 'aa\ncc');
  expect(deploy(vault, chart, 'dd', 'ee\nff\ngg')).toEqual(chart('aa\nbb'));
});

test('a random name becomes a steady one, which is no secret', () => {
  const vault = new Vault({ kept: {}, masks: [] });
  const chart = (drawn: string) => secret({}, `db-${drawn}`);
  const { object } = deploy(vault, chart, 'aaaaa', 'abbbb');
  expect(object.metadata.name).toMatch(/^db-\w{5}$/);
  expect(deploy(vault, chart, 'ccccc', 'ddddd').object).toEqual(object);
  expect(vault.contents().masks).toEqual([]);
});
