import type { EngineState, OnProgress } from '../model/environment.ts';
import { DiagnosedError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { diagnose } from './diagnose.ts';
import { isNodeComing } from './autoscaling.ts';
import { FailurePolicy, slowPeerOf, type WorkloadProgress } from './failure-policy.ts';
import { isLeaving, type Pod, readySince, statusesOf, timeOf } from '../kube/pods.ts';
import type { Informer } from './informer.ts';
import { type Symptom, symptomOf } from './symptoms.ts';
import { assess, isReconciled } from './workload-state.ts';

/** A container without a check is "ready" the moment it starts, so it has to stay up this long to count. */
const UNCHECKED_STAY = 2_000;
/** Only for the deadlines above and in symptoms: every change in the cluster comes by a watch. */
const TICK = 250;

interface Tracked extends WorkloadProgress {
  isApplied: boolean;
  isNew: boolean;
  isSkipped?: boolean;
  state?: EngineState;
  detail?: string;
  /** Its latest crash, which says more than that it is running again. */
  lastCrash?: Symptom;
}

interface ReadinessOptions {
  /** Whether the cluster adds nodes on demand. */
  isAutoscaled: boolean;
  onProgress: OnProgress;
}

const isDone = ({ state }: Tracked): boolean =>
  state !== undefined && ['ready', 'completed', 'sleeping'].includes(state);

/** Follows a rollout's workloads until all are ready at once, or one of them can't be. */
export class Readiness {
  readonly #client: KubeClient;
  readonly #informer: Informer;
  readonly #policy: FailurePolicy;
  readonly #onProgress: OnProgress;
  readonly #tracked: Map<string, Tracked>;
  readonly #seenReady = new Map<string, number>();
  readonly #waiters = new Set<() => void>();
  #isFailing = false;
  #fail: (error: unknown) => void = () => {};
  /** Rejects with the cause of the first failure that can't heal, or when the client's signal aborts. */
  readonly failure = new Promise<never>((_, reject) => (this.#fail = reject));

  constructor(
    client: KubeClient,
    informer: Informer,
    workloads: KubeObject[],
    { isAutoscaled, onProgress }: ReadinessOptions,
  ) {
    this.#client = client;
    this.#informer = informer;
    this.#policy = new FailurePolicy(isAutoscaled);
    this.#onProgress = onProgress;
    this.#tracked = new Map(
      workloads.map((workload) => [
        keyOf(workload),
        { workload, isApplied: false, isStarting: false, isNew: true, doneAt: 0 },
      ]),
    );

    let pending: NodeJS.Immediate | undefined;
    const evaluateSoon = (): void => {
      pending ??= setImmediate(() => {
        pending = undefined;
        if (!client.signal?.aborted) this.#evaluate();
      });
    };
    const timer = setInterval(evaluateSoon, TICK);
    void informer.on('change', evaluateSoon).failure.then(this.#fail);
    const stop = (): void => (clearInterval(timer), this.#fail(client.signal?.reason));
    if (client.signal?.aborted) stop();
    client.signal?.addEventListener('abort', stop);
  }

  /** `isNew` says that its pod template is not the one that ran before. */
  track(applied: KubeObject, isNew: boolean): void {
    Object.assign(this.#tracked.get(keyOf(applied))!, { workload: applied, isApplied: true, isNew });
    this.#informer.emit('change');
  }

  skip(job: KubeObject): void {
    Object.assign(this.#tracked.get(keyOf(job))!, { isSkipped: true });
    this.#informer.emit('change');
  }

  /** At once for what is no workload. */
  whenReady(key: string): Promise<void> {
    const tracked = this.#tracked.get(key);
    return this.#when(() => !tracked || isDone(tracked));
  }

  whenAllReady(): Promise<void> {
    return this.#when(() => [...this.#tracked.values()].every(isDone));
  }

  async explainTimeout(client: KubeClient): Promise<DiagnosedError> {
    const starting = [...this.#tracked.values()].filter(({ isStarting }) => isStarting);
    const crashed = starting.find(({ lastCrash }) => lastCrash);
    const steady = starting.filter(({ lastCrash }) => !lastCrash);
    const slow = crashed && slowPeerOf(crashed, [crashed, ...steady]);
    const culprit = slow ?? crashed ?? starting.find(({ symptom }) => symptom) ?? starting[0];
    if (!culprit)
      return new DiagnosedError({
        cause: 'cluster',
        summary: 'The time ran out before the cluster had accepted every object.',
      });
    const { workload, detail = 'waiting for a pod' } = culprit;
    const [pod] = assess(workload, this.#informer.podsOf(workload)).current;
    const symptom = culprit.lastCrash ??
      culprit.symptom ?? {
        cause: 'not-ready',
        summary: `${workload.metadata.name} is still ${detail}.`,
        advice: 'If it only needs longer, raise the timeout.',
        patience: 0,
        pod,
        container: pod && statusesOf(pod).find(({ state }) => state?.running),
      };
    const effect = slow ? ` ${crashed.lastCrash!.summary} It may be waiting for ${workload.metadata.name}.` : '';
    const summary = `The time ran out. ${symptom.summary}${effect}`;
    return new DiagnosedError(await diagnose(client, workload, { ...symptom, summary }));
  }

  #when(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => void (condition() && (this.#waiters.delete(check), resolve()));
      this.#waiters.add(check);
      check();
    });
  }

  #evaluate(): void {
    const all = [...this.#tracked.values()];
    const warnings = this.#informer.warnings();
    const states = all.map((tracked) => this.#update(tracked, warnings));
    for (const [index, tracked] of all.entries()) tracked.isStarting = states[index]![0] === 'starting';
    for (const [index, tracked] of all.entries()) {
      const [state, own] = states[index]!;
      const peer = tracked.symptom?.crash && slowPeerOf(tracked, all);
      const detail = peer ? `${own}, waiting for ${peer.workload.metadata.name}` : own;
      if (state !== tracked.state || detail !== tracked.detail)
        this.#onProgress({ type: 'engine', engine: tracked.workload.metadata.name, state, detail });
      Object.assign(tracked, { state, detail });
    }
    for (const check of this.#waiters) check();

    if (this.#isFailing) return;
    const { failed, replace } = this.#policy.decide(all, this.#informer.pods().some(isLeaving), Date.now());
    if (failed) this.#giveUp(failed).catch(this.#fail);
    else this.#informer.evict(replace).catch(this.#fail);
  }

  async #giveUp({ workload, symptom, detail }: Tracked): Promise<void> {
    const { name, namespace } = workload.metadata;
    this.#isFailing = true;
    if (symptom!.cause === 'unschedulable' && (await isNodeComing(this.#client, namespace!))) {
      this.#policy.expectsNodes = true;
      this.#isFailing = false;
      return;
    }
    const diagnosis = await diagnose(this.#client, workload, symptom!);
    this.#onProgress({ type: 'engine', engine: name, state: 'failed', detail });
    this.#fail(new DiagnosedError(diagnosis));
  }

  #update(tracked: Tracked, warnings: ReturnType<Informer['warnings']>): [EngineState, string?] {
    if (tracked.isSkipped) return ['completed'];
    if (!tracked.isApplied) return ['waiting'];
    const seen = this.#informer.workload(keyOf(tracked.workload));
    const { uid, generation = 0 } = tracked.workload.metadata;
    const workload =
      seen && seen.metadata.uid === uid && (seen.metadata.generation ?? 0) >= generation ? seen : tracked.workload;
    const { state, detail, current } = assess(workload, this.#informer.podsOf(workload));
    tracked.symptom = state === 'starting' ? symptomOf(workload, current, warnings) : undefined;
    if (tracked.symptom?.crash) tracked.lastCrash = tracked.symptom;
    // After an edit by hand, the wrong pods bear the right template's hash: only the controller can tell them apart.
    const isTrusted = tracked.isNew || isReconciled(workload);
    if (state === 'ready' && !(current.every((pod) => this.#hasStayedUp(pod)) && isTrusted))
      return ['starting', 'running'];
    if (state !== 'starting')
      Object.assign(tracked, { doneAt: Math.max(0, ...current.map(doneAt)), lastCrash: undefined });
    return [state, detail];
  }

  #hasStayedUp(pod: Pod): boolean {
    const [main] = pod.spec!.containers;
    if (main?.readinessProbe || main?.startupProbe) return true;
    const key = [pod.metadata.uid, ...statusesOf(pod).map(({ restartCount }) => restartCount)].join(' ');
    if (!this.#seenReady.has(key)) this.#seenReady.set(key, Date.now());
    const startedAt = Math.max(...statusesOf(pod).map(({ state }) => timeOf(state?.running?.startedAt)));
    return Date.now() - this.#seenReady.get(key)! >= UNCHECKED_STAY || Date.now() - startedAt > 5 * UNCHECKED_STAY;
  }
}

function doneAt(pod: Pod): number {
  return readySince(pod) || Math.max(0, ...statusesOf(pod).map(({ state }) => timeOf(state?.terminated?.finishedAt)));
}
