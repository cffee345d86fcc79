import type { EngineState, OnProgress } from '../model/environment.ts';
import { DiagnosedError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { diagnose } from './diagnose.ts';
import { Judge } from './judge.ts';
import { type Pod, readySince, statusesOf, timeOf } from '../kube/pods.ts';
import type { Informer } from './informer.ts';
import { type Symptom, symptomOf } from './symptoms.ts';
import { assess, isReconciled } from './workload-state.ts';

/** A container without a check is "ready" the moment it starts, so it has to stay up this long to count. */
const UNCHECKED_STAY = 2_000;
/** Only for the deadlines above and in symptoms: every change in the cluster comes by a watch. */
const TICK = 250;

interface Tracked {
  /** As planned, and later as applied. */
  workload: KubeObject;
  isApplied: boolean;
  isNew: boolean;
  isSkipped?: boolean;
  state?: EngineState;
  detail?: string;
  symptom?: Symptom;
  /** When it became ready or complete, by the cluster's clock. */
  doneAt: number;
}

const isDone = ({ state }: Tracked): boolean =>
  state !== undefined && ['ready', 'completed', 'sleeping'].includes(state);

/** Follows a rollout's workloads until all are ready at once, or one of them can't be. */
export class Readiness {
  readonly #informer: Informer;
  readonly #judge: Judge;
  readonly #onProgress: OnProgress;
  readonly #tracked: Map<string, Tracked>;
  readonly #seenReady = new Map<string, number>();
  readonly #waiters = new Set<() => void>();
  #fail: (error: unknown) => void = () => {};
  /** Rejects with the cause of the first failure that can't heal, or when the client's signal aborts. */
  readonly failure = new Promise<never>((_, reject) => (this.#fail = reject));

  constructor(client: KubeClient, informer: Informer, workloads: KubeObject[], onProgress: OnProgress) {
    this.#informer = informer;
    this.#judge = new Judge(client, informer);
    this.#onProgress = onProgress;
    this.#tracked = new Map(
      workloads.map((workload) => [keyOf(workload), { workload, isApplied: false, isNew: true, doneAt: 0 }]),
    );

    let pending: NodeJS.Immediate | undefined;
    const look = (): void => {
      pending ??= setImmediate(() => {
        pending = undefined;
        if (!client.signal?.aborted) this.#look();
      });
    };
    const timer = setInterval(look, TICK);
    void informer.on('change', look).failure.then(this.#fail);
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
    const pending = [...this.#tracked.values()].filter((tracked) => !isDone(tracked));
    const culprit = pending.find(({ symptom }) => symptom) ?? pending.find(({ isApplied }) => isApplied);
    if (!culprit)
      return new DiagnosedError({
        cause: 'cluster',
        summary: 'The time ran out before the cluster had accepted every object.',
      });
    const { workload, detail = 'waiting for a pod' } = culprit;
    const [pod] = assess(workload, this.#informer.podsOf(workload)).current;
    const symptom = culprit.symptom ?? {
      cause: 'not-ready',
      summary: `${workload.metadata.name} is still ${detail}.`,
      advice: 'If it only needs longer, raise the timeout.',
      patience: 0,
      pod,
      container: pod && statusesOf(pod).find(({ state }) => state?.running),
    };
    return new DiagnosedError(
      await diagnose(client, workload, { ...symptom, summary: `The time ran out. ${symptom.summary}` }),
    );
  }

  #when(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => void (condition() && (this.#waiters.delete(check), resolve()));
      this.#waiters.add(check);
      check();
    });
  }

  #look(): void {
    const all = [...this.#tracked.values()];
    const warnings = this.#informer.warnings();
    for (const tracked of all) {
      const [state, detail] = this.#update(tracked, warnings);
      if (state !== tracked.state || detail !== tracked.detail)
        this.#onProgress({ type: 'engine', engine: tracked.workload.metadata.name, state, detail });
      Object.assign(tracked, { state, detail });
    }
    for (const check of this.#waiters) check();

    const isSettling = all.some((other) => other.isApplied && !isDone(other) && !other.symptom?.crash);
    const settledAt = Math.max(0, ...all.map(({ doneAt }) => doneAt));
    // When several crash, the one that the others rely on is the likelier cause.
    const sick = all.filter(({ symptom }) => symptom).sort((a, b) => reliance(b.workload) - reliance(a.workload));
    const firstCrash = sick.find(({ symptom }) => symptom?.crash);
    for (const tracked of sick.filter((each) => !each.symptom?.crash || each === firstCrash)) {
      this.#judge.verdict(tracked.workload, tracked.symptom!, { isSettling, settledAt }).then((diagnosis) => {
        if (!diagnosis) return;
        this.#onProgress({
          type: 'engine',
          engine: tracked.workload.metadata.name,
          state: 'failed',
          detail: tracked.detail,
        });
        this.#fail(new DiagnosedError(diagnosis));
      }, this.#fail);
    }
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
    // After an edit by hand, the wrong pods bear the right template's hash: only the controller can tell them apart.
    const isTrusted = tracked.isNew || isReconciled(workload);
    if (state === 'ready' && !(current.every((pod) => this.#hasStayedUp(pod)) && isTrusted))
      return ['starting', 'running'];
    if (state !== 'starting') tracked.doneAt = Math.max(0, ...current.map(doneAt));
    return [state, detail];
  }

  #hasStayedUp(pod: Pod): boolean {
    if (pod.spec?.containers[0]?.readinessProbe) return true;
    const key = [pod.metadata.uid, ...statusesOf(pod).map(({ restartCount }) => restartCount)].join(' ');
    if (!this.#seenReady.has(key)) this.#seenReady.set(key, Date.now());
    const startedAt = Math.max(...statusesOf(pod).map(({ state }) => timeOf(state?.running?.startedAt)));
    return Date.now() - this.#seenReady.get(key)! >= UNCHECKED_STAY || Date.now() - startedAt > 5 * UNCHECKED_STAY;
  }
}

function doneAt(pod: Pod): number {
  return readySince(pod) || Math.max(0, ...statusesOf(pod).map(({ state }) => timeOf(state?.terminated?.finishedAt)));
}

function reliance({ kind }: KubeObject): number {
  return ['Job', 'StatefulSet'].indexOf(kind);
}
