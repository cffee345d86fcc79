/** For work that starts now and is awaited later, or never: its failure is then no unhandled rejection. */
export function inBackground<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}
