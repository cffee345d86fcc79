import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readEvent } from './event.ts';
import { onTestFinished, stubEnv } from '../../test/jest/extensions.ts';

test('of two pushes within one second, the later run counts as the newer', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(
    join(folder, 'event'),
    JSON.stringify({ pull_request: { number: 1, updated_at: '2027-01-01T00:00:00Z' } }),
  );
  stubEnv({ GITHUB_REPOSITORY: 'acme/shop', GITHUB_EVENT_PATH: join(folder, 'event') });
  const timeOfRun = async (number) => (stubEnv({ GITHUB_RUN_NUMBER: number }), (await readEvent({})).at);
  expect(await timeOfRun('41')).toBeLessThan(await timeOfRun('42'));
});
