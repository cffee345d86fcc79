// The commands as front ends call them. One that acts on a cluster can come across secrets, so its output is masked.
import * as commands from './index.ts';
import { withMasking } from './masking.ts';

export const {
  abandon,
  build,
  doctor,
  down,
  dump,
  events,
  exec,
  extend,
  find,
  forward,
  forwardToRouter,
  gc,
  list,
  logs,
  pin,
  plan,
  platforms,
  reset,
  restart,
  run,
  sleep,
  status,
  up,
  wake,
  watchEnvironments,
} = withMasking(commands);
