import { LimitError } from '@slipway/core';
import { answer } from './commands/answer.ts';
import { takeDown } from './commands/down.ts';
import { requestSweep, sweep } from './commands/gc.ts';
import { reportPlatforms } from './commands/platforms.ts';
import { skip } from './commands/skip.ts';
import { bringUp } from './commands/up.ts';
import { decide } from './decide.ts';
import { runStep } from './step.ts';

const COMMANDS = { up: bringUp, down: takeDown, gc: sweep, platforms: reportPlatforms, answer };

await runStep(async (step) => {
  const { inputs, event, log } = step;
  const decision = decide(inputs, event);
  if (decision.command === 'skip') return skip(log, decision.reason);
  // A misspelt secret's name gives an empty input, and no other sign.
  if (!inputs.kubeconfig) log.info(`The input "kubeconfig" is empty, so the runner's own is used.`);
  const maySweep = decision.command === 'up' || decision.command === 'down';
  try {
    await COMMANDS[decision.command](step);
    if (maySweep) requestSweep(step, { needsRoom: false });
  } catch (error) {
    if (maySweep && !step.signal.aborted) requestSweep(step, { needsRoom: error instanceof LimitError });
    throw error;
  }
});
