import { TestEnvironment } from 'jest-environment-node';

const BUILT_IN_CLASSES = ['Error', 'TypeError', 'RangeError', 'SyntaxError', 'AggregateError', 'Object', 'Array'];

/** Jest's Node environment, with a truthful `instanceof` and the clean-ups of `onTestFinished`. */
export default class Environment extends TestEnvironment {
  async setup() {
    await super.setup();
    this.global.cleanUpsByTest = new Map();
    for (const name of BUILT_IN_CLASSES) acceptInstancesOf(globalThis[name], this.global[name]);
  }

  // Jest runs no `afterEach` for concurrent tests, but it sends this event for every test.
  async handleTestEvent({ name, test }) {
    if (name !== 'test_done') return;
    const cleanUps = this.global.cleanUpsByTest.get(test) ?? [];
    for (const cleanUp of cleanUps.toReversed()) {
      try {
        await cleanUp();
      } catch (error) {
        test.errors.push(error);
      }
    }
  }
}

/**
 * Each test file gets its own copies of the built-in classes, while Node's modules keep the originals. Without this,
 * an error from `node:fs` would not be an `instanceof Error`, and code would behave differently under test.
 */
function acceptInstancesOf(original, copy) {
  const isInstance = Function.prototype[Symbol.hasInstance];
  Object.defineProperty(copy, Symbol.hasInstance, {
    value(candidate) {
      return isInstance.call(this, candidate) || (this === copy && candidate instanceof original);
    },
  });
}
