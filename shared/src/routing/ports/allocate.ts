import { ConflictError, InputError, LimitError } from '../../model/errors.ts';
import { NAMESPACE_PREFIX, type Target } from '../../kube/names.ts';
import type { Transport } from '../../config/expose.ts';
import type { L4Settings } from '../../config/exposure-settings.ts';
import { describePort, type Holding, type OccupiedPort, type Port, portKey } from './shared-service.ts';

export interface PortRequest {
  endpoint: string;
  protocol: Transport;
  /** Asked for by number. */
  port?: number;
}

export type AllocatedPort = Port & { endpoint: string };

type Pool = Pick<L4Settings, 'from' | 'to'>;

/** A port for each request: the one asked for, else the one it has, else a free one. */
export function allocatePorts(
  requests: PortRequest[],
  { id }: Pick<Target, 'id'>,
  pool: Pool,
  holdings: Holding[],
  occupied: OccupiedPort[],
): AllocatedPort[] {
  const own = holdings.filter((holding) => holding.id === id);
  const others = [...occupied, ...holdings.filter((holding) => holding.id !== id).map(asOccupied)];
  const taken = new Map(others.map((other) => [portKey(other), other.by]));
  const given = new Map<PortRequest, number>();
  const give = (request: PortRequest, port: number): void => {
    given.set(request, port);
    taken.set(portKey({ ...request, port }), `expose.${request.endpoint}`);
  };
  const isFree = (port: Port): boolean => port.port >= pool.from && port.port <= pool.to && !taken.has(portKey(port));

  for (const request of requests) {
    const { port } = request;
    if (port === undefined) continue;
    if (!isFree({ ...request, port })) throw unavailable({ ...request, port }, pool, taken);
    give(request, port);
  }
  for (const request of requests.filter((one) => !given.has(one))) {
    const held = own.find(
      (one) => one.endpoint === request.endpoint && one.protocol === request.protocol && isFree(one),
    );
    if (held) give(request, held.port);
  }
  // The running revision still uses its other ports, so those come last.
  const running = new Set(own.map(portKey));
  for (const request of requests.filter((one) => !given.has(one))) {
    const free = numbersFrom(id, pool)
      .map((port) => ({ ...request, port }))
      .filter(isFree);
    const choice = free.find((port) => !running.has(portKey(port))) ?? free[0];
    if (!choice) throw full(request, pool, taken);
    give(request, choice.port);
  }
  return requests.map((request) => ({ ...request, port: given.get(request)! }));
}

/** Each environment searches the pool from a different port, so one that was just freed is seldom reused at once. */
function numbersFrom(id: string, { from, to }: Pool): number[] {
  const length = to - from + 1;
  const start = parseInt(id.slice(0, 8), 16);
  return Array.from({ length }, (_, step) => from + ((start + step) % length));
}

function asOccupied(holding: Holding): OccupiedPort {
  return { ...holding, by: `${holding.namespace.slice(NAMESPACE_PREFIX.length)} (endpoint ${holding.endpoint})` };
}

function unavailable(request: PortRequest & Port, { from, to }: Pool, taken: Map<string, string>): Error {
  const asks = `expose.${request.endpoint} asks for port ${describePort(request)}`;
  const advice = 'Choose another, or leave "externalPort" out to get a free one.';
  const holder = taken.get(portKey(request));
  if (!holder) return new InputError(`${asks}, which is outside this cluster's pool, ${from}-${to}. ${advice}`);
  return new (holder.startsWith('expose.') ? InputError : ConflictError)(
    `${asks}, which is held by ${holder}. ${advice}`,
  );
}

function full({ endpoint, protocol }: PortRequest, pool: Pool, taken: Map<string, string>): Error {
  const holders = numbersFrom('0', pool).map((port) => `  ${port}: ${taken.get(portKey({ protocol, port }))}`);
  return new LimitError(
    [
      `expose.${endpoint} needs a ${protocol.toUpperCase()} port, and the pool ${pool.from}-${pool.to} is full. It is held by:`,
      ...holders.slice(0, 20),
      ...(holders.length > 20 ? [`  and ${holders.length - 20} more`] : []),
      'Take an environment down, run "slipway gc", or widen the pool with "slipway install --l4-ports".',
    ].join('\n'),
  );
}
