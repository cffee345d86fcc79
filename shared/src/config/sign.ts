import { createHmac } from 'node:crypto';

/** A hash that only a reader of the installation's salt can make, so it gives away nothing about `data`. */
export function sign({ salt }: { salt: string }, purpose: string, data: string | Uint8Array, length = 64): string {
  return createHmac('sha256', salt).update(`${purpose}\0`).update(data).digest('hex').slice(0, length);
}
