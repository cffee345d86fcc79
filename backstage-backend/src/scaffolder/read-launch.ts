import { setTimeout as sleep } from 'node:timers/promises';
import type { Launch } from '@slipway/core/browser';

/** Long enough for a backend to restart. */
const PATIENCE = 3 * 60_000;
const ASK_EVERY = 1_000;
const REFUSALS = ['InputError', 'NotAllowedError', 'NotFoundError'];

/** Waits out a restart of the backend, after which the launch tells its true state. */
export async function readLaunch(ask: () => Promise<Response>, link: string): Promise<Launch> {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      return (await (await ask()).json()) as Launch;
    } catch (cause) {
      if ((cause as Error).name === 'AuthenticationError')
        throw new Error(`Your sign-in expired while this task waited. The launch goes on: see ${link}`, { cause });
      if (REFUSALS.includes((cause as Error).name)) throw cause;
      if (Date.now() > deadline)
        throw new Error(`The portal's backend does not answer. See ${link} for how the launch ended.`, { cause });
    }
    await sleep(ASK_EVERY);
  }
}
