import { expect, test } from '@jest/globals';
import { withoutProbeOutput } from './application-output.ts';

test.each([
  ['Unhealthy: Readiness probe failed: user alice\nis locked (3 times)', 'Unhealthy: Readiness probe failed'],
  ['Liveness probe errored and resulted in unknown state: x', 'Liveness probe errored and resulted in unknown state'],
  ['BackOff: Back-off restarting failed container web', 'BackOff: Back-off restarting failed container web'],
])('%j is shown to others as %j', (event, shown) => {
  expect(withoutProbeOutput(event)).toBe(shown);
});
