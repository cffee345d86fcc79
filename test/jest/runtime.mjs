import Runtime from 'jest-runtime';

/**
 * Jest refuses `import()` between tests, and takes the end of any one test for that moment. Concurrent tests that are
 * still running would then fail.
 */
export default class ConcurrentRuntime extends Runtime {
  leaveTestCode() {}
}
