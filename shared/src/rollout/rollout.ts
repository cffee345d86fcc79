import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { V1Service } from '@kubernetes/client-node';
import type { OnProgress } from '../model/environment.ts';
import { DiagnosedError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { KubeError } from '../kube/errors.ts';
import { type KubeObject, keyOf, type Raw } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { Traffic } from './traffic.ts';
import { Readiness } from './readiness.ts';
import { Informer } from './informer.ts';
import type { PlannedObject } from '../config/context.ts';
import type { Settings } from '../config/settings.ts';
import { lagOf } from './lag.ts';
import { waveOf } from '../plan/order.ts';
import type { Revision } from '../plan/draft.ts';
import { ADDRESS_OF, isWorkload, podSpecOf, templateOf } from '../kube/workloads.ts';
import { applyObject } from './apply.ts';
import { applyClaim } from './claims.ts';
import { EmptyStores } from './empty-stores.ts';
import { retainingClaims } from '../plan/data/stateful-sets.ts';
import { applyWorkload, type RolloutContext, type WorkloadOptions } from './apply-workload.ts';

/** How long a rollout that has ended waits for its writes in flight. */
const LAST_WRITES = 3_000;

export interface RolloutOptions extends Omit<WorkloadOptions, 'lag'> {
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

/** Applies a revision, each object as early as its order allows, and waits until its workloads are ready. */
export async function rollOut(outer: KubeClient, revision: Revision, options: RolloutOptions): Promise<void> {
  const stop = new AbortController();
  const client = outer.under(stop.signal);
  const namespace = options.namespace.metadata.name;
  const steps = revision.objects.filter(({ inPlace }) => !inPlace);
  const workloads = steps.map(({ object }) => object).filter(isWorkload);
  const informer = options.informer ?? new Informer(client, namespace, revision, options.isEmpty);
  const readiness = new Readiness(client, informer, workloads, {
    isAutoscaled: options.settings.autoscaled,
    onProgress: options.onProgress,
  });
  const lag = lagOf(options.settings.exposure, revision, options.previous);
  const isUnchanged = steps.every(({ object }) => options.unchanged.has(keyOf(object)));
  const traffic = new Traffic(client, namespace, isUnchanged ? 0 : lag.ofRoutes);

  const writes: Promise<unknown>[] = [];
  // A write is never cut short by a failure elsewhere: it could land after the undo that follows.
  const write: RolloutContext['write'] = (start) => {
    client.signal?.throwIfAborted();
    const writing = start(outer);
    writes.push(writing);
    return writing;
  };
  const applied = new Map<string, Promise<KubeObject | undefined>>();
  const note = (message: string): void => options.onProgress({ type: 'note', message });
  const emptyStores = new EmptyStores(revision, options.previous, {
    client,
    informer,
    whenApplied: (key) => applied.get(key),
    whenReady: (key) => readiness.whenReady(key),
    note,
  });
  const engines = new Set(steps.flatMap(({ object }) => (templateOf(object) ? [object.metadata.name] : [])));
  const context = { ...options, lag, informer, readiness, traffic, emptyStores, engines, write };

  // What changed goes first, so that its pods start while the rest is being put right.
  const secondTurn = nextTurn();
  const put = async (
    { object, after = [] }: PlannedObject,
    earlier: Promise<unknown>[],
  ): Promise<KubeObject | undefined> => {
    const whenNeedsAreMet = (): Promise<unknown> =>
      Promise.all(after.map((key) => Promise.resolve(applied.get(key)).then(() => readiness.whenReady(key))));
    if (options.unchanged.has(keyOf(object))) await secondTurn;
    await Promise.all(earlier);
    if (isWorkload(object))
      return applyWorkload(retainingClaims(await withAddresses(object, applied)), whenNeedsAreMet, context);
    await whenNeedsAreMet();
    if (isType(object, TYPES.volumeClaim)) return write((writer) => applyClaim(writer, object, note));
    return write((writer) => applyObject(writer, object, options.namespace));
  };
  const waves: Promise<unknown>[][] = [[options.groundwork ?? Promise.resolve()], []];
  for (const step of steps) {
    const [key, wave] = [keyOf(step.object), waveOf(step.object)];
    const earlier = wave === 3 ? waves.flat() : wave === 1 ? waves[0]! : [];
    const putting = put(step, earlier).catch((error: unknown) => Promise.reject(rejection(step, error)));
    applied.set(key, putting);
    if (!options.unchanged.has(key) && !step.after?.length) waves[wave]?.push(putting);
  }

  try {
    await Promise.race([
      Promise.all([...applied.values(), options.groundwork, readiness.whenAllReady(), emptyStores.announce()]),
      readiness.failure,
    ]).catch(async (error: unknown) => {
      throw outer.signal?.reason?.name === 'TimeoutError' ? await readiness.explainTimeout(outer) : error;
    });
    await traffic.whenDone();
  } finally {
    stop.abort();
    await Promise.race([Promise.allSettled(writes), sleep(LAST_WRITES, undefined, { ref: false })]);
  }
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
