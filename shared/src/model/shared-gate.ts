// What the core and the shared gate (proxy/src/shared-gate in the repository) agree on.
import type { PreviewAccess, SignInConfig } from './access.ts';
import type { ExpectedWorkload, Lifecycle } from './status.ts';

/** The name of its Deployment, Service, ServiceAccount and Secret, and of what a preview holds for it. */
export const GATE = 'slipway-gate';

/** A host's own route leads to the first port, and the route for all other hosts of the domain to the second. */
export const GATE_PORT = { routed: 8080, fallback: 8081 };

/** Slipway's own requests carry this User-Agent. They are no use of a preview, and wake none. */
export const CHECK_AGENT = 'slipway-check';
/** In a check: the gate is to answer 503 until it leads to this revision's pods and no others. */
export const REVISION_HEADER = 'x-slipway-revision';

/** The limits on requests that wait for a preview. */
export const HOLD = { seconds: 120, perPreview: 500, inAll: 1_000 };

export interface SharedGateConfig {
  systemNamespace: string;
  /** Opens what the Namespaces hold for the gate. The installation's salt can't be worked out from it. */
  key: string;
  /** The gate's own address. */
  url: string;
  /** For a preview that sets no time of its own. */
  sleepAfter?: string;
  signIn?: SignInConfig;
}

/** A path, and unless `exact` all that is below it. */
export interface PathMatch {
  path: string;
  exact: boolean;
}

/** Where the gate sends the requests for some paths of a host. */
export interface GateRoute {
  matches: PathMatch[];
  selector: Record<string, string>;
  targetPort: number | string;
}

/** A workload that the gate stops and starts. */
export interface Sleeper extends Required<ExpectedWorkload> {
  type: { apiVersion: string; kind: string };
  /** The other sleepers that must serve before it starts. */
  needs: string[];
  /** Whether its new pods must wait until the old ones are gone. */
  isSingle: boolean;
  /** The Services by which other engines reach it. A headless one has no `port`. */
  services: { name: string; port?: number }[];
}

/** What the gate has to know of a revision. */
export interface GatePlan {
  revision: string;
  access: PreviewAccess;
  /** By host name. A host that the router leads past the gate has none. */
  routes: Record<string, GateRoute[]>;
  /** Whether the hosts have no routes of their own, so that their requests come by the fallback route. */
  usesFallback: boolean;
  sleepers: Sleeper[];
  /** The CronJobs that are suspended during sleep. */
  schedules: string[];
  /** The workloads that run on during sleep, as the gate could not bring them or their data back. */
  keptRunning: string[];
  /** The endpoints whose traffic does not pass the gate. */
  unseen: string[];
  /** The config's own: a duration, or `never`. */
  sleepAfter?: string;
}

/** What a Namespace holds for the gate, sealed. */
export interface GatedPreview extends GatePlan {
  pinned: boolean;
  hasFailed: boolean;
  updatedAt: string;
}

/**
 * Who has a preview's workloads, in a plain annotation that is written only under the preview's lock. The gate goes
 * round `awake`, `stopping`, `asleep` and `waking`. It leaves alone a preview that is `deploying`, and one that is
 * `stopped`: asleep, and without something that only a deploy can bring back.
 */
export type GateState = 'awake' | 'stopping' | 'asleep' | 'waking' | 'deploying' | 'stopped';

/** The state that a run of the core leaves for the gate. */
export function gateStateOf({ lastDeploy, isAsleep, isResuming }: Lifecycle, canGateWake: boolean): GateState {
  if (lastDeploy.outcome === 'running' || isResuming) return 'deploying';
  if (!isAsleep) return 'awake';
  return canGateWake ? 'asleep' : 'stopped';
}

/** The gate can't write the sealed record, so what it has done since is read from the state. */
export function withGateState(lifecycle: Lifecycle, state: GateState | undefined): Lifecycle {
  if (state === 'awake' || state === 'waking') return { ...lifecycle, isAsleep: false, isResuming: state === 'waking' };
  if (state === 'stopping' || state === 'asleep') return { ...lifecycle, isAsleep: true, isResuming: false };
  return lifecycle;
}

/** How long a preview may go unused, or why it stays awake. `usual` is the installation's time. */
export function sleepRuleOf(
  { sleepAfter, pinned, hasFailed, unseen, routes }: Omit<GatedPreview, 'updatedAt'>,
  usual: string | undefined,
): { sleepAfter?: string; staysAwake?: string } {
  if (sleepAfter === 'never') return { staysAwake: 'Its config says so.' };
  if (hasFailed) return { staysAwake: 'Its last deploy failed.' };
  if (sleepAfter) return { sleepAfter };
  if (!usual) return { staysAwake: 'Neither its config nor the installation sets a time.' };
  if (pinned) return { staysAwake: 'It is pinned.' };
  if (unseen.length) return { staysAwake: `The gate can't see the use of ${unseen.join(', ')}.` };
  return Object.keys(routes).length ? { sleepAfter: usual } : { staysAwake: 'It has no URL by which to wake it.' };
}
