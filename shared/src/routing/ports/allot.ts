import { ConflictError, InputError, LimitError } from '../../model/errors.ts';
import { NAMESPACE_PREFIX, type Target } from '../../kube/names.ts';
import type { Transport } from '../../config/expose.ts';
import type { L4Settings } from '../../config/exposure-settings.ts';
import { describePort, type Holding, type Occupied, type Port, slotOf } from './ledger.ts';

export interface Wish {
  endpoint: string;
  protocol: Transport;
  /** Asked for by number. */
  port?: number;
}

type Pool = Pick<L4Settings, 'from' | 'to'>;

/** A port for each wish: the one asked for, else the one it has, else a free one. */
export function allot(
  wishes: Wish[],
  { id }: Pick<Target, 'id'>,
  pool: Pool,
  holdings: Holding[],
  occupied: Occupied[],
): (Port & { endpoint: string })[] {
  const own = holdings.filter((holding) => holding.id === id);
  const others = [...occupied, ...holdings.filter((holding) => holding.id !== id).map(asOccupied)];
  const taken = new Map(others.map((other) => [slotOf(other), other.by]));
  const given = new Map<Wish, number>();
  const give = (wish: Wish, port: number): void => {
    given.set(wish, port);
    taken.set(slotOf({ ...wish, port }), `expose.${wish.endpoint}`);
  };
  const isFree = (port: Port): boolean => port.port >= pool.from && port.port <= pool.to && !taken.has(slotOf(port));

  for (const wish of wishes) {
    const { port } = wish;
    if (port === undefined) continue;
    if (!isFree({ ...wish, port })) throw unavailable({ ...wish, port }, pool, taken);
    give(wish, port);
  }
  for (const wish of wishes.filter((one) => !given.has(one))) {
    const held = own.find((one) => one.endpoint === wish.endpoint && one.protocol === wish.protocol && isFree(one));
    if (held) give(wish, held.port);
  }
  // The running revision still uses its other ports, so those come last.
  const running = new Set(own.map(slotOf));
  for (const wish of wishes.filter((one) => !given.has(one))) {
    const free = numbersFrom(id, pool)
      .map((port) => ({ ...wish, port }))
      .filter(isFree);
    const choice = free.find((port) => !running.has(slotOf(port))) ?? free[0];
    if (!choice) throw full(wish, pool, taken);
    give(wish, choice.port);
  }
  return wishes.map((wish) => ({ ...wish, port: given.get(wish)! }));
}

/** Each environment starts at a place of its own, so a freed port seldom goes straight to a stranger. */
function numbersFrom(id: string, { from, to }: Pool): number[] {
  const length = to - from + 1;
  const start = parseInt(id.slice(0, 8), 16);
  return Array.from({ length }, (_, step) => from + ((start + step) % length));
}

function asOccupied(holding: Holding): Occupied {
  return { ...holding, by: `${holding.namespace.slice(NAMESPACE_PREFIX.length)} (endpoint ${holding.endpoint})` };
}

function unavailable(wish: Wish & Port, { from, to }: Pool, taken: Map<string, string>): Error {
  const asks = `expose.${wish.endpoint} asks for port ${describePort(wish)}`;
  const advice = 'Choose another, or leave "externalPort" out to get a free one.';
  const holder = taken.get(slotOf(wish));
  if (!holder) return new InputError(`${asks}, which is outside this cluster's pool, ${from}-${to}. ${advice}`);
  return new (holder.startsWith('expose.') ? InputError : ConflictError)(
    `${asks}, which is held by ${holder}. ${advice}`,
  );
}

function full({ endpoint, protocol }: Wish, pool: Pool, taken: Map<string, string>): Error {
  const holders = numbersFrom('0', pool).map((port) => `  ${port}: ${taken.get(slotOf({ protocol, port }))}`);
  return new LimitError(
    [
      `expose.${endpoint} needs a ${protocol.toUpperCase()} port, and the pool ${pool.from}-${pool.to} is full. It is held by:`,
      ...holders.slice(0, 20),
      ...(holders.length > 20 ? [`  and ${holders.length - 20} more`] : []),
      'Take an environment down, run "slipway gc", or widen the pool with "slipway install --l4-ports".',
    ].join('\n'),
  );
}
