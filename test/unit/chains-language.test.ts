import fc from 'fast-check';
import { describe, expect, test } from '@jest/globals';
import { BUILT_INS } from '../../shared/src/chains/built-ins/index.ts';
import { compileElement } from '../../shared/src/chains/language/compile.ts';
import { InputError } from '../../shared/src/model/errors.ts';
import { elementOf, simulate } from '../fixtures/chains/simulate.ts';

const inReq = (...lines: string[]) => `req(rpc):\n${lines.map((line) => `  ${line}\n`).join('')}`;

/** The reply's text, when an element answers with the value of an expression. */
async function evaluate(expression: string) {
  const { body } = await simulate([elementOf(inReq(`send(err(str(${expression})), Up)`))]).call();
  return body.trim();
}

const QUOTA = `
state:
\t@consistency(strong) @combiner(sum) @persistence(true)
    used: Map<string, <int, Instant> >
    seen: Vec<string>
\tlimit: uint
    spare: int

init():
\tlimit = 2  # calls for each user
    spare = limit * 10
req(rpc):
    user = get_rpc_header(rpc, 'X-User')
    calls = 0
    match get(used, user):
\t\tSome(entry) =>
            (calls, since) = entry
        None =>
            set(seen, size(seen), user)
    match calls >= limit:
        true =>
            send(err('quota', 429), Up)
    set(used, user, (calls + 1, current_time()))
    send(rpc, Down)
resp(rpc):
    names = ''
    foreach(seen, lambda(name):
        names = names + name
    )
    set_rpc_header(rpc, 'x-seen', names)
    set_rpc_header(rpc, 'x-spare', spare)
    send(rpc, Up)
`;

test.each([
  ['1 + 2 * 3', '7'],
  ['10 - 4 - 3', '3'],
  ['7 / 2', '3'],
  ['7 / 2.0', '3.5'],
  ['1 / 0', '0'],
  ['1 - -1', '2'],
  ['1 < 2 and not 2 < 1 or false', 'true'],
  ["'a' + 'b' == 'ab'", 'true'],
  ["int('12.7') + max(1, 2)", '14'],
  ["decrypt(encrypt('é', 'k'), 'k')", 'é'],
])('%s is %s', async (expression, value) => {
  expect(await evaluate(expression)).toBe(value);
});

test.each([
  ['as written, with tabs among spaces', QUOTA],
  ['with CRLF and a byte order mark', `\uFEFF${QUOTA.replaceAll('\n', '\r\n')}`],
])('an element keeps state between calls, %s', async (_, source) => {
  const { call } = simulate([elementOf(source)]);
  const replies = [];
  for (const user of 'aaab') replies.push(await call({ headers: { 'x-user': user } }));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 429, 200]);
  expect(replies[3]!.headers['x-seen']).toBe('ab');
});

test.each([
  ["'acl'", 403],
  ["'429'", 429],
  ["'busy', 503", 503],
])('err(%s) answers with %i', async (args, status) => {
  expect((await simulate([elementOf(inReq(`send(err(${args}), Up)`))]).call()).status).toBe(status);
});

test('a parameter replaces what init assigns, and what init derives follows it', async () => {
  const { call } = simulate([elementOf(QUOTA, [['limit', 1]])]);
  expect((await call()).headers['x-spare']).toBe('10');
  expect((await call()).status).toBe(429);
});

test.each([
  [inReq('x = 1', "x = 'a'"), '3:3: Expected int, but this is string.'],
  [inReq('total = 1', 'x = totl'), '3:7: "totl" has no value here. Did you mean "total"?'],
  [inReq("x = get(rpc, 'n') + 1"), '2:21: "+" does not work on string and int. Turn text into a number'],
  [inReq('x = randomf(1)'), '2:7: randomf takes 2 arguments, not 1.'],
  [inReq('x = get_backends(0)'), '2:7: get_backends is not offered'],
  [inReq('x = constructor(0)'), '2:7: There is no function "constructor".'],
  [inReq("name = 'a'", 'x = get(rpc, name)'), '3:16: Write the name of the field here, in quotes.'],
  [inReq("set_rpc_header(rpc, 'Content-Length', 1)"), '2:23: The header content-length frames the message'],
  [inReq('match 1:', '  None =>', '    pass'), '3:5: This pattern can never match int.'],
  [inReq("send(err('no'), Down)"), '2:3: An error or a kept reply can only go Up.'],
  [inReq('x = "a"'), '2:7: Strings take single quotes'],
  [inReq(`x = ${'('.repeat(5000)}1`), 'nested more than 64 deep'],
  ['init():\n  x = rpc_id()', '2:7: rpc_id needs a call'],
  ['state:\n  a: int\n  a: int', '3:3: a is declared twice.'],
  ['internal {\n}', "1:10: Braces belong to AppNet's older syntax."],
  ['', '1:1: Expected "state"'],
  ['#'.repeat(70_000), '1:1: An element can be 64 KiB long at most.'],
])('a mistake is named with its file, line and column (%#)', (source, message) => {
  expect(() => compileElement(source, 'a.appnet')).toThrow(message);
  expect(() => compileElement(source, 'a.appnet')).toThrow(/^a\.appnet:\d+:\d+: /);
});

describe("an element's text stays text", () => {
  test.each(['";process.exit(1);"', '\\', '${process.exit(1)}`', '*/ \u2028 </script>'])(
    'in the string %s',
    async (text) => {
      expect(await evaluate(`'${text}'`)).toBe(text);
    },
  );

  test("in names that are JavaScript's own", async () => {
    const source = `state:\n  __proto__: int\n${inReq('process = 1', 'r = 2', 'c = 3', 'this = process + r + c + __proto__', 'send(err(str(this)), Up)')}`;
    expect((await simulate([elementOf(source)]).call()).body).toBe('6\n');
  });

  test('in the names of fields', async () => {
    const source = inReq("set(rpc, '__proto__.polluted', 'yes')", "set(rpc, 'seen', get(rpc, 'constructor.name'))");
    const { body } = await simulate([elementOf(source)]).call({ body: { seen: 'x' } });
    expect(body.seen).toBe('');
    expect({}).not.toHaveProperty('polluted');
  });
});

describe('state and time are bounded', () => {
  const hoard = `state:\n  map: Map<int, string>\n  list: Vec<string>\n${inReq(
    "set(map, rpc_id(), get(rpc, 'key'))",
    "set(list, size(list), get(rpc, 'item'))",
    "set_rpc_header(rpc, 'sizes', str(size(map)) + ' ' + str(size(list)))",
  )}`;

  test('a Map and a Vec keep 10,000 entries', async () => {
    const { call } = simulate([elementOf(hoard)]);
    for (let count = 0; count < 10_050; count++) await call();
    expect((await call()).headers.sizes).toBe('10000 10000');
  });

  test.each([
    ['key', '7 '],
    ['item', ' 7'],
  ])('and 8 MiB, of large values of %s', async (name, size) => {
    const { call } = simulate([elementOf(hoard)]);
    const body = { [name]: '.'.repeat(550_000) };
    for (let count = 0; count < 20; count++) await call({ body });
    expect((await call({ body })).headers.sizes).toContain(size);
  });

  test('a text that doubles ends its call with an error, which is counted', async () => {
    const { call, counters } = simulate([elementOf(`state:\n  text: string\n${inReq("text = text + text + 'x'")}`)]);
    for (let count = 0; count < 19; count++) await call();
    expect((await call()).body).toContain('past the limit of 64 KiB');
    expect(counters().test!.errors).toBe(4);
  });

  test('nested loops stop', async () => {
    const loop = (depth: number): string[] =>
      depth ? ['foreach(list, lambda(item):', ...loop(depth - 1).map((line) => `  ${line}`), ')'] : ['pass'];
    const list = Array.from({ length: 100 }, (_, index): [number, number] => [index, index]);
    const { call } = simulate([elementOf(`state:\n  list: Vec<int>\n${inReq(...loop(10))}`, [['list', list]])]);
    expect((await call()).body).toContain('limit of 100000 turns');
  });
});

test('mutated elements give an error with a place, or code that runs', async () => {
  const parameters = { perSecond: 1, bytesPerSecond: 1, deny: 'a', set: { a: 'b' } };
  const builtIns = [...BUILT_INS.values()].map(
    (builtIn) =>
      [{}, ...Object.entries(parameters).map((entry) => Object.fromEntries([entry]))]
        .map((given) => builtIn.safeParse(given).data)
        .find(Boolean)!.source,
  );
  const texts = [QUOTA, ...builtIns].map((source) => source.match(/\w+|'[^']*'|\n\s*|[^]/g)!);
  const piece = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom(...new Set(texts.flat())) },
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const edit = fc.record({
    at: fc.nat(),
    remove: fc.nat(2),
    insert: fc.array(piece, { maxLength: 2 }),
    times: fc.constantFrom(1, 1, 1, 1, 300),
  });
  let compiled = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...texts),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    async (text, edits) => {
      const source = edits
        .reduce(
          (pieces, { at, remove, insert, times }) =>
            pieces.toSpliced(at % pieces.length, remove, insert.join('').repeat(times)),
          text,
        )
        .join('');
      let element;
      try {
        element = elementOf(source);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        expect((error as Error).message).toMatch(/^test\.appnet:[1-9]\d*:[1-9]\d*: /);
        return;
      }
      compiled++;
      const { call, logs } = simulate([element]);
      await call({ method: 'GET' });
      // Only a stated limit may stop checked code, never a fault of JavaScript's.
      expect(String(logs.test)).not.toMatch(/is not|Cannot/);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 4000 });
  expect(compiled).toBeGreaterThan(100);
});
