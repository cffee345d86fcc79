import { isRaw } from '../../config/expose.ts';
import { type ExposureSettings, routerDelayOf } from '../../config/exposure-settings.ts';
import type { KubeClient } from '../../kube/client.ts';
import { LABEL } from '../../kube/labels.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { isLeaving, isReady, isRunning, makerOf, type Pod } from '../../kube/pods.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { isHeadless, isService, selects, type Service } from '../../kube/services.ts';
import { isWorkload, templateOf } from '../../kube/workloads.ts';
import type { OnProgress } from '../../model/environment.ts';
import { inBackground } from '../../model/promises.ts';
import type { Revision } from '../../plan/draft.ts';
import { addressesOf } from '../../routing/address.ts';
import { isLocalName } from '../../routing/hosts.ts';
import type { Namespace } from '../../state/record.ts';
import type { Write } from '../writes.ts';
import type { Informer } from '../informer.ts';
import { waitForDisconnects } from './connections.ts';
import { waitForDns } from './dns.ts';
import { EndpointSlices } from './endpoint-slices.ts';
import { type ClusterAddress, KUBE_PROXY_DELAY, provenPortOf, waitForKubeProxy } from './kube-proxy.ts';
import {
  closedMarkerService,
  MARKER_PORT,
  markerRoute,
  Markers,
  openMarkerService,
  takesMarkerRoutes,
} from './markers.ts';
import { type RouteMarker, waitForRouter } from './router.ts';
import { Routes } from './routes.ts';
import { type Before, changeOf, type ServiceChange } from './service-changes.ts';
import { lookUntil } from './waiting.ts';

/** A Service that publishes pods whatever their state lists an old one until it has stopped. */
const MAX_PUBLISHING = 60_000;
/** A change that is this much older than its usual delay needs no evidence. */
const LONG_AGO = 5_000;
/** From this delay on, a router's batches are long enough to be worth starting early. */
const LONG_BATCH = 1_000;

export interface TrafficOptions {
  revision: Revision;
  previous?: Revision;
  unchanged: Set<string>;
  exposure: ExposureSettings;
  namespace: Namespace;
  informer: Informer;
  /** The objects that have been applied so far, by key, as the cluster returned them. */
  live: Map<string, KubeObject>;
  write: Write;
  onProgress: OnProgress;
}

/** Follows a rollout's traffic from the old pods to the new. docs/ready.md has the steps and their reasons. */
export class Traffic {
  readonly #client: KubeClient;
  readonly #options: TrafficOptions;
  readonly #objects: KubeObject[];
  readonly #routes: Routes;
  readonly #markers: Markers;
  readonly #before: Promise<Before>;
  readonly #reachable = new Map<string, Promise<void>>();
  #slices?: EndpointSlices;
  #isRouterStarted = false;

  /** To be made before the first workload is applied. */
  constructor(client: KubeClient, options: TrafficOptions) {
    const { revision, previous, unchanged, informer } = options;
    this.#client = client;
    this.#options = options;
    this.#objects = revision.objects.map(({ object }) => object);
    this.#routes = new Routes(revision, previous, unchanged, options.exposure);
    this.#markers = new Markers(options.namespace, options.write);
    const services = (previous?.objects ?? []).map(({ object }) => object).filter(isService);
    this.#before = informer.loaded.then(() => ({ pods: informer.pods(), services, unchanged }));
    // Begun now, the watch costs no time. A deploy that changes nothing has no use for it.
    if (this.#objects.some((object) => !unchanged.has(keyOf(object)))) this.#watchSlices();
  }

  /** To be called when a workload is about to replace its pods. It does what can be done while the new ones start. */
  prepare(oldPods: Pod[]): void {
    this.#watchSlices();
    const switching = (service: Service): boolean =>
      oldPods.some((pod) => isReady(pod) && selects(service, pod.metadata.labels));
    const hasCallers = this.#objects.filter(isWorkload).length > 1;
    const closed = closedMarkerService();
    if (hasCallers && !this.#markers.has(closed) && this.#services.some((one) => switching(one) && !isHeadless(one))) {
      inBackground(this.#markers.apply(closed));
    }
    // Traefik acts on a change at once, and then sits out its delay. If it were idle, the new pods' arrival would
    // start that delay, and the old pods' departure would wait for all of it. This starts it while the pods do.
    const isRouted = this.#routes.endpoints.some(({ service }) => switching(service));
    if (isRouted && !this.#isRouterStarted && routerDelayOf(this.#options.exposure) >= LONG_BATCH) {
      this.#isRouterStarted = true;
      this.#applyMarkerRoute([]);
    }
  }

  /** Resolves when a pod that starts now will reach this workload's new pods, which must be ready. */
  whenReachable(key: string): Promise<void> {
    const workload = this.#objects.find((object) => keyOf(object) === key);
    const labels = workload && templateOf(workload)?.metadata?.labels;
    const wait = async (): Promise<void> => {
      const changes = await this.#whenPublished(this.#services.filter((service) => selects(service, labels)));
      await this.#waitInCluster(changes, { canMark: false });
    };
    if (!this.#reachable.has(key)) this.#reachable.set(key, wait());
    return this.#reachable.get(key)!;
  }

  /** Resolves when the next request, from outside or from an engine, will reach this revision. All must be ready. */
  async whenSwitched(): Promise<void> {
    await this.#removeSuperseded();
    const changes = await this.#whenPublished(this.#services);
    const called = changes.filter(({ service }) =>
      this.#callers().some((pod) => !selects(service, pod.metadata.labels)),
    );
    const inCluster = async (): Promise<void> => {
      await this.#waitInCluster(called, { canMark: true });
      const oldPods = called.flatMap((change) => change.oldPods);
      await waitForDisconnects(this.#client, { ...this.#options, oldPods, callers: this.#callers() });
    };
    await Promise.all([this.#waitForRouter(changes), inCluster()]);
  }

  removeMarkers(client: KubeClient): Promise<void> {
    return this.#markers.removeAll(client);
  }

  get #services(): Service[] {
    return this.#objects.filter(isService);
  }

  #watchSlices(): EndpointSlices {
    return (this.#slices ??= new EndpointSlices(this.#client, this.#options.namespace.metadata.name));
  }

  #changedAt(changes: ServiceChange[]): number {
    return Math.max(0, ...changes.map(({ service }) => this.#watchSlices().changedAt(service)));
  }

  /** Whether it is of a Deployment that the revision no longer has, but would still get a Service's requests. */
  #isSuperseded(pod: Pod): boolean {
    const { labels = {} } = pod.metadata;
    const engine = labels[LABEL.engine];
    return (
      engine !== undefined &&
      isType(makerOf(pod), TYPES.deployment) &&
      !this.#objects.some((object) => isWorkload(object) && object.metadata.name === engine) &&
      this.#services.some((service) => selects(service, labels))
    );
  }

  #pods(): Pod[] {
    return this.#options.informer.pods().filter((pod) => !this.#isSuperseded(pod));
  }

  #callers(): Pod[] {
    return this.#pods().filter((pod) => isRunning(pod) && !isLeaving(pod));
  }

  /** Pruning comes only after the revision is recorded as ready, which is too late for what still takes requests. */
  async #removeSuperseded(): Promise<void> {
    const { informer, namespace, write } = this.#options;
    const pods = informer.pods().filter((pod) => this.#isSuperseded(pod));
    const names = new Set(pods.map(({ metadata }) => metadata.labels![LABEL.engine]!));
    const deployments = [...names].map((name) => ({ ...TYPES.deployment, name, namespace: namespace.metadata.name }));
    const refs = [...deployments, ...this.#routes.superseded.map(refOf)];
    await Promise.all(refs.map((ref) => write((client) => client.delete(ref))));
  }

  async #whenPublished(planned: Service[]): Promise<ServiceChange[]> {
    const before = await this.#before;
    // A chart's Service may itself be waiting for the hook whose pods it selects.
    const services = planned.flatMap((service) => this.#options.live.get(keyOf(service)) ?? []).filter(isService);
    const changes = (): ServiceChange[] => {
      const pods = this.#pods();
      return services.flatMap((service) => changeOf(service, pods, before) ?? []);
    };
    if (!changes().length) return [];
    const slices = this.#watchSlices();
    await lookUntil(this.#client, Date.now() + MAX_PUBLISHING, (looker) => slices.whenPublished(looker, changes));
    return changes();
  }

  async #waitInCluster(changes: ServiceChange[], { canMark }: { canMark: boolean }): Promise<void> {
    const callers = this.#callers();
    const headless = changes.filter(({ service }) => isHeadless(service));
    const forwarded = changes.filter(({ service }) => !isHeadless(service));
    const kubeProxy = async (): Promise<void> => {
      const changedAt = this.#changedAt(forwarded);
      if (Date.now() > changedAt + KUBE_PROXY_DELAY + LONG_AGO) return;
      // kube-proxy takes changes in order, so only the last ones can still be on their way.
      const last = forwarded.filter((change) => this.#changedAt([change]) > changedAt - KUBE_PROXY_DELAY);
      const addresses = addressesOpenedBy(last) ?? (canMark ? await this.#openMarkerService(forwarded) : undefined);
      await waitForKubeProxy(this.#client, { addresses, callers, changedAt });
    };
    const dns =
      headless.length && waitForDns(this.#client, { changes: headless, callers, changedAt: this.#changedAt(headless) });
    await Promise.all([kubeProxy(), dns]);
  }

  async #openMarkerService(changes: ServiceChange[]): Promise<ClusterAddress[] | undefined> {
    const marker = openMarkerService(changes);
    const applied = marker && ((await this.#markers.apply(marker).catch(() => undefined)) as Service | undefined);
    return applied && [{ ip: applied.spec!.clusterIP!, port: MARKER_PORT }];
  }

  async #waitForRouter(changes: ServiceChange[]): Promise<void> {
    const { exposure, live } = this.#options;
    const unseen = this.#routes.unseen(changes);
    // Where no pod has served, no old route can answer in place of a new one.
    const hasServed = (await this.#before).pods.length > 0;
    const rerouted = [...(hasServed ? this.#routes.changed : []), ...this.#routes.superseded];
    const changedAt = rerouted.length ? Date.now() : this.#changedAt(unseen.map(({ change }) => change));
    if (Date.now() > changedAt + routerDelayOf(exposure) + LONG_AGO) return;

    // Ports, and objects of other kinds than the marker's, reach the router by ways of their own.
    const marker = unseen.some(({ endpoint }) => isRaw(endpoint.protocol))
      ? undefined
      : this.#applyMarkerRoute(rerouted);
    // A name may lead to another cluster from here, or to none, while the load balancer's own address works.
    const routes = this.#routes.objects.map((route) => live.get(keyOf(route)));
    marker?.addresses.push(...new Set(routes.flatMap(addressesOf)));
    await waitForRouter(this.#client, exposure, changedAt, marker);
  }

  #applyMarkerRoute(standsFor: KubeObject[]): RouteMarker | undefined {
    const { exposure, namespace } = this.#options;
    const target = takesMarkerRoutes(exposure) && this.#routes.markerTarget();
    if (!target) return undefined;
    const { url, objects } = markerRoute(target, { exposure, namespace: namespace.metadata.name });
    if (!standsFor.every((route) => objects.some((object) => isType(route, object)))) return undefined;
    const { host, port } = target.endpoint;
    const written = inBackground(Promise.all(objects.map((object) => this.#markers.apply(object))));
    return { url: target.url, markerUrl: url, addresses: [isLocalName(host) ? '127.0.0.1' : host], port, written };
  }
}

/** The Services' own addresses, if each refused connections before its change and is sure to take them after it. */
function addressesOpenedBy(changes: ServiceChange[]): ClusterAddress[] | undefined {
  const addresses = changes.flatMap((change) => {
    const port = !change.isSwitch && provenPortOf(change);
    const ip = change.service.spec?.clusterIP;
    return port && ip ? [{ ip, port: port.port }] : [];
  });
  return addresses.length === changes.length ? addresses : undefined;
}
