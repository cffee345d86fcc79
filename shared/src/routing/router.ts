import type { V1PolicyRule } from '@kubernetes/client-node';
import type { ExposureSettings, L4Settings, RouterSettings } from '../config/exposure-settings.ts';
import type { ResourceRule, Validation } from '../kube/admission.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject, ObjectRef, ObjectType } from '../kube/object.ts';
import type { PathMatch } from '../model/shared-gate.ts';
import type { ServiceBackend } from './backends.ts';
import type { Cors } from './cors.ts';
import type { RoutingFacts } from './facts.ts';
import type { Flags } from './flags.ts';
import type { OccupiedPort, Port } from './ports/shared-service.ts';

/** All that Slipway knows of one kind of router. The modules are under routers/, and routers/index.ts lists them. */
export interface Router {
  /** The API in which routes are written, and the controller whose features they use. The settings store both. */
  kind: string;
  dialect: string;

  // Detection, by `install`.

  /** The flags that ask for this kind. */
  flags?: string[];
  /** Objects to list for `isPresent` and `detect`. */
  looksAt?(served: Record<string, string>): ObjectType[];
  /** Whether to take this kind where neither a flag nor an earlier installation names one. */
  isPresent?(facts: RoutingFacts): boolean;
  /** The settings to store, or nothing if the cluster's controller is another router's of this kind. */
  detect(request: DetectionRequest): RouterSettings | undefined;
  /** Part of the name of the Service in front of the controller's pods. */
  serviceName?: string;
  /** The milliseconds that the controller may take to act on a change, given the arguments of its pods. */
  delay?(args: string[]): number;
  /** Objects that it needs in the system namespace. With the shared gate, it must serve routes there too. */
  installationObjects?(exposure: ExposureSettings, hasGate?: boolean): KubeObject[];
  /** What `install` tells the operator: where routes go, and what is left to do. */
  notes(exposure: ExposureSettings, systemNamespace: string): string[];

  // Routes.

  /** Why an endpoint can't use a feature here, as the end of a sentence about that key of the config. */
  lacks?(exposure: Pick<ExposureSettings, 'tls' | 'served'>): { cors?: string; grpc?: string };
  routes(hosts: RoutedHost[], context: RouteContext): KubeObject[];
  /** For the Service that a route leads to. If there are any, that Service is Slipway's own. */
  serviceAnnotations?(route: Omit<Route, 'service'>): Record<string, string>;
  ports?: PortDriver;
  /** Whether a route can lead only to pods of its own namespace, as a cloud's load balancer's can. */
  reachesOnlyOwnPods?: boolean;
  /** Whether it turns down a route for `*.DOMAIN`. */
  refusesWildcardHosts?: boolean;

  // The confined credential.

  /** The kinds that it writes into an environment. The credential may write those that the cluster serves. */
  writes: RoutingKind[];
  /** What the credential needs across the cluster. */
  clusterRights?(exposure: ExposureSettings): V1PolicyRule[];
  /** Patterns for the keys of annotations that steer the controller, and for those among them that `routes` writes. */
  annotationKeys?: { steering: string; written?: string };
  /** Annotations of its routes that the credential may write only with these values. */
  fixedAnnotations?(exposure: ExposureSettings): Record<string, string>;

  // Checks, by `up` and `doctor`.

  /** The object that must exist, and be accepted, for routes to be served, if there is one. */
  entrance(exposure: ExposureSettings): ObjectRef | undefined;
  /** The object in whose status the controller publishes its address. */
  addressBearer(client: KubeClient, exposure: ExposureSettings, namespace?: string): Promise<KubeObject | undefined>;
  /** Whether the body of a 404 may be the controller's own. Absent where its 404 can't be told from an engine's. */
  isOwnNotFound?(body: string): boolean;
  /** Whether a new route that answers shows that it has also acted on every earlier change of routes and pods. */
  appliesChangesInOrder?: boolean;
  /** Why the controller turned an endpoint's route down, if it did. */
  whyRefused?(
    client: KubeClient,
    exposure: ExposureSettings,
    namespace: string,
    endpoint: string,
  ): Promise<string | undefined>;
}

export interface DetectionRequest extends Pick<ExposureSettings, 'domain' | 'tls'> {
  facts: RoutingFacts;
  flags: Flags;
  systemNamespace: string;
  /** What the last `install` stored, if it chose this kind. */
  previous?: RouterSettings;
}

export interface RoutingKind {
  kind: string;
  group: string;
  plural: string;
  /** Of a kind that every cluster serves. The version of any other is found by `install`. */
  apiVersion?: string;
  /** Whether it leads traffic in, and so is deleted first when an environment ends. */
  isRoute?: boolean;
  /** Whether the installation has a use for it. If not, the credential may only remove what is left. Default: yes. */
  isUsed?(exposure: ExposureSettings): boolean;
  /** What the credential's objects of this kind must satisfy, as the router is shared with the rest of the cluster. */
  policy?: { name: string; validations(exposure: ExposureSettings): Validation[] };
}

/** One endpoint, as a router needs to know it. */
export interface Route {
  name: string;
  isGrpc: boolean;
  /** Whether its Service leads to the gate, and not to the engine. */
  isGated?: boolean;
  /** Whether every other route must come before it. */
  isFallback?: boolean;
  matches: PathMatch[];
  service: string;
  port: number;
  cors?: Cors;
}

export interface RoutedHost {
  /** As the config names it. */
  name: string;
  hostname: string;
  routes: Route[];
  /** Where the host's own certificate is, or will be put by `issuer`. */
  certificate?: { secret: string; issuer?: string };
}

export interface RouteContext {
  exposure: ExposureSettings;
  namespace: string;
}

/** An admission policy for the confined credential's creations and updates. */
export interface RoutingPolicy {
  name: string;
  resources: ResourceRule[];
  /** Default: every environment's. */
  namespace?: string;
  validations: Validation[];
}

/** How a controller learns where a port of the shared Service leads. */
export interface PortDriver {
  /** The value of `--l4`, which is also part of the name of the Service in front of the controller's pods. */
  name: string;
  /** Settings of its own, to store with the pool's. Throws if the cluster can't carry ports this way. */
  detect(request: { facts: RoutingFacts; flags: Flags; args: string[]; previous?: L4Settings }): object;
  /** The pool that the arguments of the controller's pods offer. */
  rangeIn?(args: string[]): Pick<L4Settings, 'from' | 'to'> | undefined;
  /** What keeps the controller from serving the pool, as far as those arguments show. */
  fault(l4: L4Settings, args: string[]): { message: string; fix: string } | undefined;
  /** Objects in the environment's namespace. */
  route(port: Port, backend: ServiceBackend, exposure: ExposureSettings): KubeObject[];
  /** What the credential needs in the controller's namespace, and the policies that narrow it. */
  rights?(l4: L4Settings): V1PolicyRule[];
  policies?(l4: L4Settings): RoutingPolicy[];
  /** Ports that the controller's own configuration gives to others. */
  occupied?(client: KubeClient, l4: L4Settings): Promise<OccupiedPort[]>;
  /** Brings the controller's own configuration in line with the shared Service. */
  sync?(client: KubeClient, l4: L4Settings): Promise<void>;
  /** Whether this reply to an empty line is the controller's own, on a port that has no route yet. */
  isUnrouted?(reply: string): boolean;
}
