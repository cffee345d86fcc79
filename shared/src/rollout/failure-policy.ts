import type { V1PodSpec } from '@kubernetes/client-node';
import { datastoreOf } from '../images/datastores.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Pod } from '../kube/pods.ts';
import { containersOf, isScalable, podSpecOf } from '../kube/workloads.ts';
import type { Symptom } from './symptoms.ts';

/** How long after a pod is ready its Service may still turn callers away, and the cluster's DNS still deny its name. */
const NETWORK_LAG = 5_000;
/** A container that takes this long to crash is not worth a second pod. */
const LONG_RUN = 15_000;

/** One of a rollout's workloads, as it is now. */
export interface WorkloadProgress {
  workload: KubeObject;
  /** Applied, and not yet ready or complete. */
  isStarting: boolean;
  symptom?: Symptom;
  /** When it became ready or complete, by the cluster's clock. */
  doneAt: number;
}

export interface Verdict<T> {
  /** The workload that ends the rollout. */
  failed?: T;
  /** Pods to delete, because a new one starts at once where the kubelet would back off. */
  replace: Pod[];
}

/**
 * Decides whether a symptom ends the rollout or may yet heal. It goes by the state of the pods alone. What an
 * application logs when its database is missing differs with every driver and every network plugin.
 */
export class FailurePolicy {
  readonly #firstSeen = new Map<string, number>();
  /** The workloads that have had a second pod. */
  readonly #replaced = new Set<string>();
  /** Whether a node may be on its way, so that an unschedulable pod is only slow. */
  expectsNodes: boolean;

  constructor(expectsNodes: boolean) {
    this.expectsNodes = expectsNodes;
  }

  /** `isFreeingRoom` says that old pods are still stopping, and will give back their share of the quota and the node. */
  decide<T extends WorkloadProgress>(all: T[], isFreeingRoom: boolean, now: number): Verdict<T> {
    const stuck = all.find((one) => this.#isStuck(one, isFreeingRoom, now));
    if (stuck) return { failed: stuck, replace: [] };

    const crashed = all.filter((one) => one.symptom?.crash && !slowPeerOf(one, all));
    const steps = new Map(crashed.map((one) => [one, this.#afterCrash(one, all)]));
    const replaced = crashed.filter((one) => steps.get(one) === 'replace');
    for (const { workload } of replaced) this.#replaced.add(workload.metadata.name);

    // When several crash, each gets all its tries, and the one that the others rely on is the likelier cause.
    const isHopeless = (one: T): boolean => steps.get(one) === 'give up';
    const [failed] = crashed
      .filter((one) => isHopeless(one) && peersOf(one, all).every((peer) => !peer.isStarting || isHopeless(peer)))
      .sort((a, b) => peersOf(a, all).length - peersOf(b, all).length || reliance(b) - reliance(a));
    return { failed, replace: replaced.map(({ symptom }) => symptom!.pod!) };
  }

  /** Whether a symptom other than a crash has lasted longer than it takes to heal. */
  #isStuck({ workload, symptom }: WorkloadProgress, isFreeingRoom: boolean, now: number): boolean {
    if (!symptom || symptom.crash) return false;
    const { cause, pod, container, patience } = symptom;
    if (cause === 'unschedulable' && this.expectsNodes) return false;
    const key = [workload.metadata.name, cause, pod?.metadata.uid, container?.name].join(' ');
    const waitsForRoom = isFreeingRoom && (cause === 'quota' || cause === 'unschedulable');
    if (waitsForRoom || !this.#firstSeen.has(key)) this.#firstSeen.set(key, now);
    return now - this.#firstSeen.get(key)! >= patience;
  }

  /** The kubelet starts a container again at once, then after 10 s, and doubles that each time. */
  #afterCrash(one: WorkloadProgress, all: WorkloadProgress[]): 'wait' | 'replace' | 'give up' {
    const { workload, symptom } = one;
    const { count, startedAt, finishedAt } = symptom!.crash!;
    const pod = symptom!.pod!.spec!;
    if (count < 2) return 'wait';

    const peersDoneAt = Math.max(0, ...peersOf(one, all).map(({ doneAt }) => doneAt));
    const wasTooEarly = peersDoneAt > 0 && startedAt < peersDoneAt + NETWORK_LAG;
    if (wasTooEarly) return isScalable(workload) ? 'replace' : 'wait';
    if (finishedAt - startedAt >= LONG_RUN || pod.restartPolicy === 'Never') return 'give up';
    // A new pod would lose what the earlier runs left in a temporary volume.
    const canReplace = isScalable(workload) && !pod.volumes?.some(({ emptyDir }) => emptyDir);
    if (!canReplace) return count < 3 ? 'wait' : 'give up';
    return this.#replaced.has(workload.metadata.name) ? 'give up' : 'replace';
  }
}

/** The engine for which one that crashes may be waiting: it is on its way up, and doesn't crash itself. */
export function slowPeerOf<T extends WorkloadProgress>(one: T, all: T[]): T | undefined {
  return peersOf(one, all)
    .filter(({ isStarting, symptom }) => isStarting && !symptom?.crash)
    .sort((a, b) => reliance(b) - reliance(a))[0];
}

/** The workloads without which this one may be unable to start. Where nothing says otherwise, that is all of them. */
function peersOf<T extends WorkloadProgress>(one: T, all: T[]): T[] {
  if (isDatastore(one.workload)) return [];
  return all.filter((other) => other !== one && !isClientOf(other.workload, one.workload));
}

/** Whether the client's command or variables name the server, while the server's can't name the client. */
function isClientOf(client: KubeObject, server: KubeObject): boolean {
  const serverPod = podSpecOf(server)!;
  const readsOtherConfig = /"(secret|configMap)\w*":/.test(JSON.stringify(serverPod));
  return (
    !isDatastore(client) &&
    !readsOtherConfig &&
    containersOf(serverPod).some(({ ports }) => ports?.length) &&
    mentions(podSpecOf(client)!, server.metadata.name) &&
    !mentions(serverPod, client.metadata.name)
  );
}

function mentions(pod: V1PodSpec, name: string): boolean {
  return containersOf(pod)
    .flatMap(({ command = [], args = [], env = [] }) => [...command, ...args, ...env.map(({ value = '' }) => value)])
    .some((text) => text.split(/[^\w-]+/).includes(name));
}

function isDatastore(workload: KubeObject): boolean {
  return datastoreOf(podSpecOf(workload)?.containers[0]?.image ?? '') !== undefined;
}

/** Others are likelier to rely on a database than on a job, and on a job than on a plain service. */
function reliance({ workload }: WorkloadProgress): number {
  return isDatastore(workload) ? 2 : ['Job', 'StatefulSet'].indexOf(workload.kind);
}
