// The commands that act on a cluster. masked.ts masks the output of each one that is listed here.
export { doctor } from './doctor/doctor.ts';
export { abandon } from './abandon.ts';
export { build } from './build.ts';
export { platforms } from './cluster-facts.ts';
export { down } from './down.ts';
export { dump } from './dump.ts';
export { exec, run } from './exec.ts';
export { forward, forwardToRouter } from './forward.ts';
export { gc } from './gc.ts';
export { extend, pin } from './lifetime.ts';
export { list, find } from './list.ts';
export { logs } from './logs.ts';
export { plan } from './plan.ts';
export { reset } from './reset.ts';
export { sleep, wake, restart } from './sleep.ts';
export { status, events } from './status.ts';
export { up } from './up.ts';
export { watchEnvironments } from './watch-environments.ts';
