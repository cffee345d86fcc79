import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import type { LaunchStore } from './store.ts';

const FOLDER = /^slipway-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\.(\d+))?$/;
/** Longer than a launch with a build can take. */
const OLDEST_IN_USE = 3 * 60 * 60_000;

/** Names one attempt at a launch, in the cluster's Lease and on disk. */
export function runIdOf(launchId: string, attempt: number): string {
  return `${launchId}.${attempt}`;
}

/** The folders on this replica's disk into which repositories are unpacked. */
export class Checkouts {
  readonly #workingDirectory: string;

  constructor(workingDirectory: string) {
    this.#workingDirectory = workingDirectory;
  }

  /** The folder is there until `use` ends. */
  async withFolder<T>(runId: string, use: (directory: string) => Promise<T>): Promise<T> {
    const directory = path.join(this.#workingDirectory, `slipway-${runId}`);
    await mkdir(directory, { mode: 0o700 });
    try {
      return await use(directory);
    } finally {
      await remove(directory);
    }
  }

  /** Removes what a killed process left. A folder that no stored launch explains may be another portal's, so it gets time. */
  async removeAbandoned(launches: LaunchStore): Promise<void> {
    for (const name of await readdir(this.#workingDirectory)) {
      const [, id, attempt = '1'] = FOLDER.exec(name) ?? [];
      if (!id) continue;
      const directory = path.join(this.#workingDirectory, name);
      if ((await launches.isOver(id, Number(attempt))) ?? (await isOld(directory))) await remove(directory);
    }
  }
}

/** The folder may go at any moment, as its launch ends. */
async function isOld(directory: string): Promise<boolean> {
  const stats = await stat(directory).catch(() => undefined);
  return stats !== undefined && Date.now() - stats.ctimeMs > OLDEST_IN_USE;
}

function remove(directory: string): Promise<void> {
  return rm(directory, { recursive: true, force: true, maxRetries: 3 });
}
