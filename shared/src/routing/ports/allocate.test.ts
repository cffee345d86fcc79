import fc from 'fast-check';
import { expect, test } from '@jest/globals';
import { ConflictError, InputError, LimitError } from '../../model/errors.ts';
import { digest } from '../../kube/names.ts';
import { allocatePorts, type PortRequest } from './allocate.ts';
import { type Holding, portKey } from './shared-service.ts';

const pool = { from: 100, to: 103 };
const me = { id: digest('me') };
const sql: PortRequest = { endpoint: 'sql', protocol: 'tcp' };
const held = (owner: string, port: number, endpoint = 'sql'): Holding => ({
  id: digest(owner),
  namespace: `preview-${owner}`,
  endpoint,
  protocol: 'tcp',
  port,
});

test('an endpoint keeps its port when another is added before it', () => {
  for (const port of [100, 101, 102, 103]) {
    const [added, kept] = allocatePorts([{ ...sql, endpoint: 'new' }, sql], me, pool, [held('me', port)], []);
    expect(kept!.port).toBe(port);
    expect(added!.port).not.toBe(port);
  }
});

test('a taken port names its holder', () => {
  const asking = () => allocatePorts([{ ...sql, port: 101 }], me, pool, [held('shop-pr-12', 101, 'db')], []);
  expect(asking).toThrow(ConflictError);
  expect(asking).toThrow('expose.sql asks for port 101/tcp, which is held by shop-pr-12 (endpoint db).');
});

test('a port outside the pool, or asked for twice, is bad input', () => {
  expect(() => allocatePorts([{ ...sql, port: 80 }], me, pool, [], [])).toThrow("outside this cluster's pool, 100-103");
  const twice = () =>
    allocatePorts(
      [
        { ...sql, port: 100 },
        { ...sql, endpoint: 'again', port: 100 },
      ],
      me,
      pool,
      [],
      [],
    );
  expect(twice).toThrow(InputError);
  expect(twice).toThrow('held by expose.sql');
});

test('a full pool lists every holder, and leaves the other protocol free', () => {
  const holdings = [held('a', 100), held('b', 101), held('c', 102)];
  const occupied = [{ protocol: 'tcp' as const, port: 103, by: 'mail/smtp:25' }];
  expect(() => allocatePorts([sql], me, pool, holdings, occupied)).toThrow(LimitError);
  expect(() => allocatePorts([sql], me, pool, holdings, occupied)).toThrow(
    /100: a .*\n.*101: b .*\n.*102: c .*\n.*103: mail\/smtp:25/,
  );
  expect(allocatePorts([{ ...sql, protocol: 'udp' }], me, pool, holdings, occupied)).toHaveLength(1);
});

test('no order of claims and releases gives a port twice, or moves one', () => {
  const request = fc.record({
    endpoint: fc.constantFrom('a', 'b', 'c'),
    protocol: fc.constantFrom('tcp' as const, 'udp' as const),
  });
  const step = fc.tuple(
    fc.constantFrom('p', 'q', 'r', 's'),
    fc.uniqueArray(request, { selector: ({ endpoint }) => endpoint }),
  );
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      let holdings: Holding[] = [];
      for (const [namespace, requests] of steps) {
        const id = digest(namespace);
        const given = allocatePorts(requests, { id }, { from: 1, to: 12 }, holdings, []);
        for (const before of holdings.filter((one) => one.id === id)) {
          const after = given.find(
            ({ endpoint, protocol }) => endpoint === before.endpoint && protocol === before.protocol,
          );
          expect(after?.port ?? before.port).toBe(before.port);
        }
        holdings = [...holdings.filter((one) => one.id !== id), ...given.map((port) => ({ ...port, id, namespace }))];
        expect(new Set(holdings.map(portKey)).size).toBe(holdings.length);
      }
    }),
    { seed: 4 },
  );
});
