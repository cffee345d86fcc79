import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

/** A folder with these files, for as long as the test that asks for it runs. */
export function folderWith(files: Parameters<typeof writeFiles>[1]): string {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return writeFiles(folder, files);
}
