import type { Diagnosis } from '../model/environment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject } from '../kube/object.ts';
import { isScalable } from '../kube/workloads.ts';
import { datastoreOf } from '../images/datastores.ts';
import { diagnose } from './diagnose.ts';
import type { Informer } from './informer.ts';
import type { Symptom } from './symptoms.ts';

/** An autoscaler has promised a node. */
const NODE_COMING = /^(TriggeredScaleUp|Nominated):/;
const PEER_NOT_UP =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|refused|could not (connect|translate|resolve)|can't connect|no such host|host not found|bad address|starting up/i;
/** How long after a pod is ready its Service may still turn callers away, and cluster DNS still deny its name. */
const NETWORK_LAG = 10_000;
/** With the kubelet's back-off, a little over a minute. */
const CRASHES_WHILE_SETTLING = 5;

/** The rest of the environment, as far as it bears on a crash. */
export interface Surroundings {
  /** Whether another engine is on its way up. */
  isSettling: boolean;
  /** When the last other engine became ready, by the cluster's clock. */
  settledAt: number;
}

/** Decides whether a symptom ends the rollout, or may yet heal. */
export class Judge {
  readonly #client: KubeClient;
  readonly #informer: Informer;
  readonly #firstSeen = new Map<string, number>();
  readonly #heard = new Set<string>();
  readonly #retriedFor = new Map<string, number>();

  constructor(client: KubeClient, informer: Informer) {
    this.#client = client;
    this.#informer = informer;
  }

  /** The diagnosis, once there is no reason left to wait. */
  async verdict(
    workload: KubeObject,
    symptom: Symptom,
    { isSettling, settledAt }: Surroundings,
  ): Promise<Diagnosis | undefined> {
    const { name } = workload.metadata;
    const { cause, crash, pod, container } = symptom;
    const key = [name, cause, pod?.metadata.uid, container?.name, crash?.count].join(' ');
    if (!this.#firstSeen.has(key)) this.#firstSeen.set(key, Date.now());
    if (this.#heard.has(key) || Date.now() - this.#firstSeen.get(key)! < symptom.patience) return undefined;
    // An application may crash until its database is up. But those that seem to be starting may be waiting for it.
    const needsNobody = Boolean(container && datastoreOf(container.image));
    if (crash && crash.count < (isSettling && !needsNobody ? CRASHES_WHILE_SETTLING : 2)) return undefined;
    this.#heard.add(key);

    if (crash && crash.startedAt <= settledAt && this.#retriedFor.get(name) !== settledAt) {
      // Its last try was too early. A new pod tries at once, where the kubelet would back off for ten seconds or more.
      this.#retriedFor.set(name, settledAt);
      if (isScalable(workload)) await this.#informer.evict([pod!]);
      return undefined;
    }
    const diagnosis = await diagnose(this.#client, workload, symptom);
    if (cause === 'unschedulable' && diagnosis.events.some((event) => NODE_COMING.test(event))) return undefined;
    const isEarly = crash && (isSettling || crash.startedAt - settledAt < NETWORK_LAG);
    return isEarly && diagnosis.logs.some((line) => PEER_NOT_UP.test(line)) ? undefined : diagnosis;
  }
}
