import { setImmediate as nextTurn } from 'node:timers/promises';
import type { V1Service } from '@kubernetes/client-node';
import type { PlannedObject } from '../config/context.ts';
import type { Settings } from '../config/settings.ts';
import type { KubeClient } from '../kube/client.ts';
import { isTimeout } from '../kube/deadline.ts';
import { KubeError } from '../kube/errors.ts';
import { type KubeObject, keyOf, type Raw } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { ADDRESS_OF, isWorkload, podSpecOf, templateOf } from '../kube/workloads.ts';
import type { OnProgress } from '../model/environment.ts';
import { DiagnosedError } from '../model/errors.ts';
import { retainingClaims } from '../plan/data/stateful-sets.ts';
import type { Revision } from '../plan/draft.ts';
import { waveOf } from '../plan/order.ts';
import { applyWorkload, type RolloutContext, type WorkloadOptions } from './apply-workload.ts';
import { applyObject } from './apply.ts';
import { applyClaim } from './claims.ts';
import { EmptyStores } from './empty-stores.ts';
import { Informer } from './informer.ts';
import { Readiness } from './readiness.ts';
import { Traffic } from './traffic/traffic.ts';
import { LAST_WRITES, Writes } from './writes.ts';

export interface RolloutOptions extends WorkloadOptions {
  settings: Settings;
  /** The revision that served before this rollout. */
  previous?: Revision;
  /** Keys of objects known to be in place already. They are applied all the same, but nothing waits for them. */
  unchanged: Set<string>;
  /** What must be stored before any pod starts. */
  groundwork?: Promise<unknown>;
  /** Whether the namespace is known to hold no workload. */
  isEmpty?: boolean;
  /** One that began to load while the lock was being claimed. */
  informer?: Informer;
  onProgress: OnProgress;
}

interface Rollout extends Omit<RolloutOptions, 'informer'>, RolloutContext {
  /** Each object's apply by its key, and the objects that the cluster has returned so far. */
  applied: Map<string, Promise<KubeObject | undefined>>;
  live: Map<string, KubeObject>;
  note(message: string): void;
}

/** Applies a revision, and waits until its workloads are ready and the next request will reach them. */
export async function rollOut(outer: KubeClient, revision: Revision, options: RolloutOptions): Promise<void> {
  const ended = new AbortController();
  const client = outer.under(ended.signal);
  const writes = new Writes(outer, client.signal);
  const steps = revision.objects.filter(({ inPlace }) => !inPlace);
  const rollout = startWatching(client, revision, steps, { ...options, write: writes.write });
  const { readiness, traffic, emptyStores } = rollout;
  try {
    const ready = Promise.all([applyInOrder(steps, rollout), readiness.whenAllReady(), emptyStores.announce()]);
    await Promise.race([ready, readiness.failure]).catch(async (error: unknown) => {
      throw isTimeout(outer.signal) ? await readiness.explainTimeout(outer) : error;
    });
    await Promise.race([traffic.whenSwitched(), readiness.failure]);
  } catch (error) {
    ended.abort();
    await Promise.all([writes.whenSettled(), traffic.removeMarkers(outer.with(AbortSignal.timeout(LAST_WRITES)))]);
    throw error;
  }
  ended.abort();
  // Nothing depends on this, so it goes beside the deploy's closing requests.
  void traffic.removeMarkers(outer);
}

function startWatching(
  client: KubeClient,
  revision: Revision,
  steps: PlannedObject[],
  options: RolloutOptions & Pick<RolloutContext, 'write'>,
): Rollout {
  const { settings, namespace, onProgress } = options;
  const objects = steps.map(({ object }) => object);
  const applied: Rollout['applied'] = new Map();
  const live: Rollout['live'] = new Map();
  const note = (message: string): void => onProgress({ type: 'note', message });
  const informer = options.informer ?? new Informer(client, namespace.metadata.name, revision, options.isEmpty);
  const readiness = new Readiness(client, informer, objects.filter(isWorkload), {
    isAutoscaled: settings.autoscaled,
    onProgress,
  });
  const traffic = new Traffic(client, { ...options, revision, exposure: settings.exposure, informer, live });
  const emptyStores = new EmptyStores(revision, options.previous, {
    client,
    informer,
    whenApplied: (key) => applied.get(key),
    whenReady: (key) => readiness.whenReady(key),
    note,
  });
  const engines = new Set(objects.filter(templateOf).map(({ metadata }) => metadata.name));
  return { ...options, informer, readiness, traffic, emptyStores, engines, applied, live, note };
}

/** Applies each object as early as its wave and its needs allow. */
function applyInOrder(steps: PlannedObject[], rollout: Rollout): Promise<unknown> {
  const { applied, live, unchanged, groundwork = Promise.resolve() } = rollout;
  // What changed goes first, so that its pods start while the rest is being put right.
  const secondTurn = nextTurn();
  const applyAfter = async (earlier: Promise<unknown>[], step: PlannedObject): Promise<KubeObject | undefined> => {
    if (unchanged.has(keyOf(step.object))) await secondTurn;
    await Promise.all(earlier);
    const result = await applyStep(step, rollout);
    if (result) live.set(keyOf(step.object), result);
    return result;
  };
  const waves: Promise<unknown>[][] = [[groundwork], []];
  for (const step of steps) {
    const [key, wave] = [keyOf(step.object), waveOf(step.object)];
    const earlier = wave === 3 ? waves.flat() : wave === 1 ? waves[0]! : [];
    const applying = applyAfter(earlier, step).catch((error: unknown) => Promise.reject(rejection(step, error)));
    applied.set(key, applying);
    if (!unchanged.has(key) && !step.after?.length) waves[wave]?.push(applying);
  }
  return Promise.all([...applied.values(), groundwork]);
}

async function applyStep({ object, after = [] }: PlannedObject, rollout: Rollout): Promise<KubeObject | undefined> {
  const { applied, readiness, traffic, write } = rollout;
  const whenServing = async (key: string): Promise<void> => {
    await applied.get(key);
    await readiness.whenReady(key);
    await traffic.whenReachable(key);
  };
  const whenNeedsAreMet = (): Promise<unknown> => Promise.all(after.map(whenServing));
  if (isWorkload(object))
    return applyWorkload(retainingClaims(await withAddresses(object, applied)), whenNeedsAreMet, rollout);
  await whenNeedsAreMet();
  if (isType(object, TYPES.volumeClaim)) return write((client) => applyClaim(client, object, rollout.note));
  return write((client) => applyObject(client, object, rollout.namespace));
}

async function withAddresses(
  workload: KubeObject,
  applied: Map<string, Promise<KubeObject | undefined>>,
): Promise<KubeObject> {
  if (!podSpecOf(workload)?.hostAliases) return workload;
  const resolved = structuredClone(workload);
  for (const alias of podSpecOf(resolved)!.hostAliases!.filter(({ ip }) => ip?.startsWith(ADDRESS_OF))) {
    const service = (await applied.get(keyOf({ ...TYPES.service, name: alias.ip.slice(ADDRESS_OF.length) }))) as
      Raw<V1Service> | undefined;
    alias.ip = service?.spec?.clusterIP ?? alias.ip;
  }
  return resolved;
}

function rejection({ object, origin }: PlannedObject, error: unknown): unknown {
  if (!(error instanceof KubeError)) return error;
  const place = origin ? `${origin.file}${origin.line ? `:${origin.line}` : ''}: ` : '';
  return new DiagnosedError({
    cause: error.message.includes('exceeded quota') ? 'quota' : 'rejected',
    engine: isWorkload(object) ? object.metadata.name : undefined,
    advice: /exceeded quota.*requests\.storage/.test(error.message)
      ? 'Volumes that nothing uses any more count too. `slipway reset` drops them, and empties the others.'
      : undefined,
    summary: `${place}The cluster refused the ${object.kind} ${object.metadata.name}: ${error.message}`,
  });
}
