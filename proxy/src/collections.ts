import { MAX_ENTRIES, type Scalar } from '../../shared/src/model/proxy.ts';
import { Message } from './message.ts';

const MAX_STATE_BYTES = 8 * 1024 * 1024;

/** The bytes that one element's collections hold together. */
export interface Budget {
  used: number;
}

/** About the memory that a value keeps alive. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return 16 + 2 * value.length;
  if (Array.isArray(value)) return 32 + sizeOf(value[0]) + sizeOf(value[1]);
  if (value instanceof Message)
    return 512 + sizeOf(JSON.stringify(value.headers)) + ((value.body as Buffer)?.length ?? 0);
  return 16;
}

/** The language's Map. When it is full, the entry that was written longest ago goes. */
export class Table {
  readonly #entries = new Map<Scalar, unknown>();

  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: Scalar): unknown {
    return this.#entries.get(key);
  }

  set(key: Scalar, value: unknown): void {
    this.delete(key);
    const weight = sizeOf(key) + sizeOf(value);
    if (weight > MAX_STATE_BYTES) return;
    const isOver = (): boolean => this.#budget.used + weight > MAX_STATE_BYTES;
    while (this.size && (this.size >= MAX_ENTRIES || isOver())) this.delete(this.#entries.keys().next().value!);
    if (isOver()) return;
    this.#entries.set(key, value);
    this.#budget.used += weight;
  }

  delete(key: Scalar): void {
    const value = this.#entries.get(key);
    if (value === undefined) return;
    this.#entries.delete(key);
    this.#budget.used -= sizeOf(key) + sizeOf(value);
  }

  fill(entries: [Scalar, Scalar][]): void {
    for (const [key, value] of entries) this.set(key, value);
  }
}

/** The language's Vec. When it is full, its first item goes. */
export class List {
  readonly items: unknown[] = [];
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get size(): number {
    return this.items.length;
  }

  get(index: number): unknown {
    return this.items[index];
  }

  /** An index that holds nothing appends. */
  set(index: number, value: unknown): void {
    const old = this.items[index];
    if (old === undefined) this.items.push(value);
    else this.items[index] = value;
    this.#budget.used += sizeOf(value) - (old === undefined ? 0 : sizeOf(old));
    while (this.size > MAX_ENTRIES || (this.size && this.#budget.used > MAX_STATE_BYTES))
      this.#budget.used -= sizeOf(this.items.shift());
  }

  delete(index: number): void {
    if (this.items[index] !== undefined) this.#budget.used -= sizeOf(this.items.splice(index, 1)[0]);
  }

  fill(entries: [Scalar, Scalar][]): void {
    for (const [, value] of entries) this.set(this.size, value);
  }
}
