import { expect, test } from '@jest/globals';
import { connect } from '../kube/cluster.ts';
import { InputError } from '../model/errors.ts';
import { masked } from './masking.ts';

const cluster = connect();
const SECRET = 'correct horse';

/** Runs a made-up command that has come across the secret, and masks nothing itself. */
function run(command, ...args) {
  const learning = (inner, ...rest) => {
    inner.masker.add([SECRET, 'shop']);
    return command(...rest);
  };
  return masked(learning)(cluster, ...args);
}

test('a field that no command has yet is masked, at any depth', async () => {
  expect(await run(async () => ({ brandNew: [{ text: `is ${SECRET}` }], count: 2 }))).toEqual({
    brandNew: [{ text: 'is ***' }],
    count: 2,
  });
});

test('names and addresses stay whole where a secret is a word in them', async () => {
  const environment = { name: 'shop-pr-1', endpoints: { web: { url: 'http://shop-pr-1.test' } } };
  expect(await run(async () => environment)).toEqual(environment);
});

test('a Secret keeps only its keys, and other objects their control characters', async () => {
  const objectOf = (kind, data) => ({ apiVersion: 'v1', kind, metadata: { name: 'a' }, data });
  expect(
    await run(async () => [objectOf('Secret', { a: 'eA==' }), objectOf('ConfigMap', { a: `${SECRET}\r\n` })]),
  ).toEqual([objectOf('Secret', { a: '***' }), objectOf('ConfigMap', { a: '***\r\n' })]);
});

test('progress is masked, but for the values that a front end is told to mask', async () => {
  const seen = [];
  const command = async ({ onProgress }) => {
    onProgress({ type: 'engine', engine: 'web', state: 'failed', detail: SECRET });
    onProgress({ type: 'secrets', values: [SECRET] });
  };
  await run(command, { onProgress: (progress) => seen.push(progress.detail ?? progress.values) });
  expect(seen).toEqual(['***', [SECRET]]);
});

test('a stream is masked, and so is the error that ends it', async () => {
  const stream = run(async function* () {
    yield { text: SECRET };
    throw new Error(SECRET);
  });
  expect((await stream.next()).value).toEqual({ text: '***' });
  await expect(stream.next()).rejects.toThrow(/^\*\*\*$/);
});

test('an error keeps its class, and holds the secret nowhere', async () => {
  const thrown = Object.assign(new InputError({ file: 'a.yaml', message: SECRET }), { cause: new Error(SECRET) });
  const error = await run(() => Promise.reject(thrown)).catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.problems).toEqual([{ file: 'a.yaml', message: '***' }]);
  expect([error.message, error.stack, error.cause.message].join()).not.toContain(SECRET);
});

test("one call's secrets are not masked in the next", async () => {
  await run(async () => {});
  expect(await masked(async (_, text) => text)(cluster, SECRET)).toBe(SECRET);
});
