import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { keepRandomValues } from './random.ts';

const secret = (data: Record<string, string>, name = 'db') => ({
  object: {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name },
    data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, btoa(value)])),
  },
});

function deploy(
  kept: Record<string, string>,
  chart: (drawn: string) => ReturnType<typeof secret>,
  first: string,
  second: string,
) {
  const step = chart(first);
  keepRandomValues([step], [chart(second)], 'app', { ...kept }, kept);
  return step;
}

test('a password stays while the text around it changes, and is the same where it newly appears', () => {
  const password = fc.stringMatching(/^[ab1+/]{8}$/);
  fc.assert(
    fc.property(fc.uniqueArray(password, { minLength: 4, maxLength: 4 }), ([a, b, c, d]) => {
      const kept = {};
      deploy(kept, (drawn) => secret({ file: `pool=1\npassword=${drawn}\n` }), a!, b!);
      const updated = (drawn: string) =>
        secret({ url: `db://app:${drawn}@db/app`, file: `# new\npool=2\npassword=${drawn}\n` });
      expect(deploy(kept, updated, c!, d!)).toEqual(updated(a!));
    }),
    { seed: 5, numRuns: 200 },
  );
});

test('a key stays whole, however many lines it is drawn with', () => {
  const kept = {};
  const chart = (lines: string) => secret({ key: `-----BEGIN KEY-----\n${lines}\n-----END KEY-----\n` });
  deploy(kept, chart, 'aa\nbb', 'aa\ncc');
  expect(deploy(kept, chart, 'dd', 'ee\nff\ngg')).toEqual(chart('aa\nbb'));
});

test('a random name becomes a steady one, which is no secret', () => {
  const kept = {};
  const chart = (drawn: string) => secret({}, `db-${drawn}`);
  const { object } = deploy(kept, chart, 'aaaaa', 'abbbb');
  expect(object.metadata.name).toMatch(/^db-\w{5}$/);
  expect(deploy(kept, chart, 'ccccc', 'ddddd').object).toEqual(object);
  expect(kept).toEqual({});
});
