import { type Cluster, SlipwayError } from '@slipway/core';
import { readEvent, type WorkflowEvent } from './event.ts';
import { type Inputs, readInputs } from './inputs.ts';
import { Log } from './log.ts';
import { signIn } from './sign-in.ts';

/** What every command works with. */
export interface Step {
  inputs: Inputs;
  event: WorkflowEvent;
  cluster: Cluster;
  log: Log;
  /** Aborted when the run is cancelled. */
  signal: AbortSignal;
}

/** The Action's one failure boundary. */
export async function runStep(work: (step: Step) => Promise<void>): Promise<void> {
  const log = new Log();
  const cancellation = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.on(name, () => cancellation.abort(new SlipwayError('The run was cancelled.')));
  }
  let inputs: Inputs | undefined;
  try {
    inputs = readInputs();
    log.mask(Object.values(inputs.secrets));
    const event = await readEvent(inputs);
    inputs.name ??= event.environmentName;
    await work({ inputs, event, log, cluster: signIn(inputs, log), signal: cancellation.signal });
  } catch (error) {
    log.fail(error, inputs?.directory);
  }
  // @actions/exec can't stop a program, and a Helm that hangs would keep a cancelled step alive.
  process.stdout.write('', () => process.exit());
}
