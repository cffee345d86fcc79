// The commands as front ends call them.
import type * as Commands from './all.ts';
import { masked } from './masking.ts';
import { onFirstUse } from './on-first-use.ts';

const load = (): Promise<typeof Commands> => import('./all.ts');

// These can come across an environment's secrets, so their output is masked.
export const abandon = masked(onFirstUse(load, 'abandon'));
export const build = masked(onFirstUse(load, 'build'));
export const doctor = masked(onFirstUse(load, 'doctor'));
export const down = masked(onFirstUse(load, 'down'));
export const dump = masked(onFirstUse(load, 'dump'));
export const events = masked(onFirstUse(load, 'events'));
export const exec = masked(onFirstUse(load, 'exec'));
export const extend = masked(onFirstUse(load, 'extend'));
export const find = masked(onFirstUse(load, 'find'));
export const forward = masked(onFirstUse(load, 'forward'));
export const forwardToRouter = masked(onFirstUse(load, 'forwardToRouter'));
export const gc = masked(onFirstUse(load, 'gc'));
export const list = masked(onFirstUse(load, 'list'));
export const pin = masked(onFirstUse(load, 'pin'));
export const plan = masked(onFirstUse(load, 'plan'));
export const platforms = masked(onFirstUse(load, 'platforms'));
export const reset = masked(onFirstUse(load, 'reset'));
export const restart = masked(onFirstUse(load, 'restart'));
export const run = masked(onFirstUse(load, 'run'));
export const sleep = masked(onFirstUse(load, 'sleep'));
export const status = masked(onFirstUse(load, 'status'));
export const up = masked(onFirstUse(load, 'up'));
export const wake = masked(onFirstUse(load, 'wake'));
export const watchEnvironments = masked(onFirstUse(load, 'watchEnvironments'));
export const logs: typeof Commands.logs = masked(async function* (...args) {
  yield* await onFirstUse(load, 'logs')(...args);
});

// These read no environment's secrets, or their result is one.
export const accessToken = onFirstUse(load, 'accessToken');
export const guestLink = onFirstUse(load, 'guestLink');
export const givenVariables = onFirstUse(load, 'givenVariables');
export const install = onFirstUse(load, 'install');
export const issueCredential = onFirstUse(load, 'issueCredential');
export const planInstallation = onFirstUse(load, 'planInstallation');
export const uninstall = onFirstUse(load, 'uninstall');

// These need no cluster.
export const checkElement: typeof Commands.checkElement = async (file) => (await load()).checkElement(file);
export const offeredVariables: typeof Commands.offeredVariables = async (...args) =>
  (await load()).offeredVariables(...args);
export const init: typeof Commands.writeStarterFiles = async (request) => (await load()).writeStarterFiles(request);
