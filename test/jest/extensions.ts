import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';

type CleanUp = () => unknown;
type Matchers = ReturnType<typeof expect>;
type AsyncMatchers = Matchers['resolves'];

/** test/jest/environment.mjs provides this, and runs the clean-ups. */
declare const cleanUpsByTest: Map<unknown, CleanUp[]>;

/** Runs `cleanUp` when the current test ends, whether it passes or not. Clean-ups run in reverse order. */
export function onTestFinished(cleanUp: CleanUp): void {
  const test = expect.getState().currentTestIdentity?.();
  if (!test) throw new Error('onTestFinished() works only while a test runs. Use afterAll().');
  cleanUpsByTest.set(test, [...(cleanUpsByTest.get(test) ?? []), cleanUp]);
}

/** Sets environment variables until the current test ends. `undefined` removes one. */
export function stubEnv(variables: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(variables)) {
    const previous = process.env[name];
    onTestFinished(() => setVariable(name, previous));
    setVariable(name, value);
  }
}

function setVariable(name: string, value: string | undefined): void {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}

/** Like `expect(actual)`, but a failure also prints `note`, such as the log of the command under test. */
export function expectWithNote(actual: unknown, note: unknown): Matchers {
  return interceptMatchers((assert) => {
    try {
      assert(actual);
    } catch (error) {
      throw new Error(`${String(note)}\n\n${(error as Error).message}`, { cause: error });
    }
  });
}

/** `await eventually(read).toBe(3)` calls `read` until the matcher passes, and fails as it does after `timeout` ms. */
export function eventually(read: () => unknown, { timeout = 60_000, interval = 50 } = {}): AsyncMatchers {
  return interceptMatchers(async (assert) => {
    const deadline = Date.now() + timeout;
    for (;;) {
      try {
        return assert(await read());
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
      await sleep(interval);
    }
  });
}

/** An object with the matchers of `expect`, and `.not`. `run` decides when, and on what, the chosen one is tried. */
function interceptMatchers<T>(run: (assert: (actual: unknown) => void) => unknown, isNegated = false): T {
  const get = (_: object, name: string): unknown => {
    if (name === 'not') return interceptMatchers(run, !isNegated);
    return (...expected: unknown[]) =>
      run((actual) => {
        const matchers = isNegated ? expect(actual).not : expect(actual);
        Reflect.get(matchers, name)(...expected);
      });
  };
  return new Proxy({}, { get }) as T;
}
