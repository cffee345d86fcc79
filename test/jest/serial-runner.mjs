import TestRunner from 'jest-runner';

/** Jest lets one runner finish before it starts the next, so this one's files have the cluster to themselves. */
export default class SerialRunner extends TestRunner {
  isSerial = true;
}
