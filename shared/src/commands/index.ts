// The commands that act on a cluster. Each can come across secrets, so its output is masked.
import { masked } from './masking.ts';
import { onFirstUse } from './on-first-use.ts';

export const abandon = masked(onFirstUse(async () => (await import('./abandon.ts')).abandon));
export const build = masked(onFirstUse(async () => (await import('./build.ts')).build));
export const doctor = masked(onFirstUse(async () => (await import('./doctor/doctor.ts')).doctor));
export const down = masked(onFirstUse(async () => (await import('./down.ts')).down));
export const dump = masked(onFirstUse(async () => (await import('./dump.ts')).dump));
export const events = masked(onFirstUse(async () => (await import('./status.ts')).events));
export const exec = masked(onFirstUse(async () => (await import('./exec.ts')).exec));
export const extend = masked(onFirstUse(async () => (await import('./lifetime.ts')).extend));
export const find = masked(onFirstUse(async () => (await import('./list.ts')).find));
export const forward = masked(onFirstUse(async () => (await import('./forward.ts')).forward));
export const forwardToRouter = masked(onFirstUse(async () => (await import('./forward.ts')).forwardToRouter));
export const gc = masked(onFirstUse(async () => (await import('./gc.ts')).gc));
export const list = masked(onFirstUse(async () => (await import('./list.ts')).list));
export const pin = masked(onFirstUse(async () => (await import('./lifetime.ts')).pin));
export const plan = masked(onFirstUse(async () => (await import('./plan.ts')).plan));
export const platforms = masked(onFirstUse(async () => (await import('./cluster-facts.ts')).platforms));
export const reset = masked(onFirstUse(async () => (await import('./reset.ts')).reset));
export const restart = masked(onFirstUse(async () => (await import('./sleep.ts')).restart));
export const run = masked(onFirstUse(async () => (await import('./exec.ts')).run));
export const sleep = masked(onFirstUse(async () => (await import('./sleep.ts')).sleep));
export const status = masked(onFirstUse(async () => (await import('./status.ts')).status));
export const up = masked(onFirstUse(async () => (await import('./up.ts')).up));
export const wake = masked(onFirstUse(async () => (await import('./sleep.ts')).wake));
export const watchEnvironments = masked(
  onFirstUse(async () => (await import('./watch-environments.ts')).watchEnvironments),
);

export const logs: typeof import('./logs.ts').logs = masked(async function* (...args) {
  yield* await onFirstUse(async () => (await import('./logs.ts')).logs)(...args);
});
