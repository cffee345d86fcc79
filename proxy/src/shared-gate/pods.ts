import type { KubeClient } from '../../../shared/src/kube/client.ts';
import type { Pod } from '../../../shared/src/kube/pods.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import { containersOf } from '../../../shared/src/kube/workloads.ts';
import type { GateRoute } from '../../../shared/src/model/shared-gate.ts';
import { type PodSummary, summarisePod } from '../../../shared/src/rollout/health.ts';
import { Upstream } from '../upstream.ts';
import { follow } from './follow.ts';

interface KnownPod extends PodSummary {
  labels: Record<string, string>;
  address?: string;
  /** By name. */
  ports: Map<string | undefined, number>;
  /** By port. They outlast changes of the pod's status, and with them their connections. */
  upstreams: Map<number, Upstream>;
}

/**
 * One preview's pods. The gate sends requests to them and not to their Services, so a pod gets them the moment that it
 * is ready, and no more once it is leaving.
 */
export class Pods {
  readonly #pods = new Map<string | undefined, KnownPod>();
  #backends = new WeakMap<GateRoute, Upstream[]>();
  readonly #closed = new AbortController();
  #turn = 0;
  isLoaded = false;

  constructor(client: KubeClient, namespace: string, onChange: () => void) {
    const changed = (): void => {
      this.#backends = new WeakMap();
      onChange();
    };
    void follow<Pod>(
      client.with(this.#closed.signal),
      { ...TYPES.pod, namespace },
      {
        onList: (pods) => {
          const uids = new Set(pods.map(({ metadata }) => metadata.uid));
          for (const uid of this.#pods.keys()) if (!uids.has(uid)) this.#pods.delete(uid);
          for (const pod of pods) this.#set(pod);
          this.isLoaded = true;
          changed();
        },
        onChange: (pod, isDeleted) => {
          if (isDeleted) this.#pods.delete(pod.metadata.uid);
          else this.#set(pod);
          changed();
        },
      },
    );
  }

  get all(): PodSummary[] {
    return [...this.#pods.values()];
  }

  /** Those that a route selects, ready or not. */
  behind({ selector }: GateRoute): KnownPod[] {
    const required = Object.entries(selector);
    return [...this.#pods.values()].filter(({ labels }) => required.every(([key, value]) => labels[key] === value));
  }

  /** Each of the route's ready pods in turn. */
  next(route: GateRoute): Upstream | undefined {
    let backends = this.#backends.get(route);
    if (!backends) this.#backends.set(route, (backends = this.behind(route).flatMap((pod) => upstreamOf(pod, route))));
    return backends[this.#turn++ % backends.length];
  }

  close(): void {
    this.#closed.abort();
  }

  #set(pod: Pod): void {
    const { uid, labels = {} } = pod.metadata;
    const address = pod.status?.podIP;
    const ports = containersOf(pod.spec!).flatMap((container) => container.ports ?? []);
    const earlier = this.#pods.get(uid);
    this.#pods.set(uid, {
      ...summarisePod(pod),
      labels,
      address,
      ports: new Map(ports.map(({ name, containerPort }) => [name, containerPort])),
      upstreams: earlier && earlier.address === address ? earlier.upstreams : new Map(),
    });
  }
}

function upstreamOf({ state, address, ports, upstreams }: KnownPod, { targetPort }: GateRoute): Upstream[] {
  const port = typeof targetPort === 'number' ? targetPort : ports.get(targetPort);
  if (state !== 'ready' || !address || !port) return [];
  if (!upstreams.has(port)) upstreams.set(port, new Upstream({ port }, address));
  return [upstreams.get(port)!];
}
