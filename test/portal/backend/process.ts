import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { paths } from '../../cluster/layout.ts';
import { mirrorEnv, toolsPath } from '../../harness/cluster.ts';

export interface Backend {
  /** Polls until the check passes, and fails with the backend's log if it dies first. */
  until(what: string, check: () => Promise<boolean>): Promise<void>;
  end(signal: NodeJS.Signals): Promise<void>;
}

/** Runs the backend and the plugin from their sources. */
export function spawnBackend(configs: string[], servesApp: boolean, onOutput: (text: string) => void): Backend {
  const args = ['--conditions=slipway-source', '--no-node-snapshot', 'src/index.ts'];
  const child = spawn(process.execPath, [...args, ...configs.flatMap((file) => ['--config', file])], {
    cwd: import.meta.dirname,
    env: {
      PATH: toolsPath,
      ...mirrorEnv,
      NODE_ENV: 'production',
      NODE_COMPILE_CACHE: join(paths.cache, 'compile-cache'),
      PORTAL_SERVES_APP: servesApp ? 'true' : '',
    },
  });
  let tail = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      tail = (tail + text).slice(-6000);
      onOutput(text);
    });
  }
  let hasEnded = false;
  const ended = once(child, 'close').then(() => (hasEnded = true));
  return {
    async until(what, check) {
      const deadline = Date.now() + 200_000;
      while (!(await check().catch(() => false))) {
        if (hasEnded || Date.now() > deadline) throw new Error(`Backstage never came to ${what}. It said:\n${tail}`);
        await sleep(200);
      }
    },
    async end(signal) {
      if (hasEnded) return;
      child.kill(signal);
      const overdue = setTimeout(() => child.kill('SIGKILL'), 60_000);
      await ended;
      clearTimeout(overdue);
      if (child.signalCode === 'SIGKILL' && signal !== 'SIGKILL')
        throw new Error(`Backstage did not stop. It said:\n${tail}`);
    },
  };
}
