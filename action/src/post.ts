import { finishCancelled } from './commands/finish.ts';
import { sweepAfterJob } from './commands/gc.ts';
import { runStep } from './step.ts';

// The main step leaves these with `saveState`.
if (process.env.STATE_unfinished) await runStep(finishCancelled);
else if (process.env.STATE_sweep) await runStep(sweepAfterJob);
