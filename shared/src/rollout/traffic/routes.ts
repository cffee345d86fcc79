import type { ExposureSettings } from '../../config/exposure-settings.ts';
import { isRaw } from '../../config/expose.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType } from '../../kube/resources.ts';
import { isService, type Service } from '../../kube/services.ts';
import type { Endpoint } from '../../model/environment.ts';
import type { Revision } from '../../plan/draft.ts';
import { routingKinds } from '../../routing/kinds.ts';
import { gateServiceName } from '../../routing/shared-gate.ts';
import { urlToTry } from '../endpoints/routed.ts';
import type { ServiceChange } from './service-changes.ts';

/** An endpoint, with the Service to which the router sends its traffic: the engine's, or one to the gate. */
export interface RoutedEndpoint {
  endpoint: Endpoint;
  service: Service;
}

/** What a revision asks of the router. Pure. */
export class Routes {
  readonly endpoints: RoutedEndpoint[];
  /** The router's own objects, and those among them that may be new or changed. */
  readonly objects: KubeObject[];
  readonly changed: KubeObject[];
  /** Routes of the last revision that would go on taking requests for one of this revision's hosts. */
  readonly superseded: KubeObject[];

  constructor(revision: Revision, previous: Revision | undefined, unchanged: Set<string>, exposure: ExposureSettings) {
    const objects = revision.objects.map(({ object }) => object);
    const services = new Map(objects.filter(isService).map((service) => [service.metadata.name, service]));
    this.endpoints = Object.entries(revision.summary.endpoints).flatMap(([name, endpoint]) => {
      // The shared gate follows the pods itself, so a change of them asks nothing of the router.
      const service =
        revision.gate && !revision.gate.unseen.includes(name)
          ? services.get(gateServiceName(endpoint.protocol === 'grpc'))
          : (services.get(`slipway-to-${name}`) ?? services.get(endpoint.service));
      return service ? [{ endpoint, service }] : [];
    });

    const kinds = routingKinds(exposure);
    const isRouters = (object: KubeObject): boolean => kinds.some((kind) => isType(object, kind));
    this.objects = objects.filter(isRouters);
    this.changed = this.objects.filter((object) => !unchanged.has(keyOf(object)));
    const kept = new Set(objects.map(keyOf));
    const hosts = this.endpoints.map(({ endpoint }) => JSON.stringify(endpoint.host));
    this.superseded = (previous?.objects ?? [])
      .map(({ object }) => object)
      .filter((object) => isRouters(object) && !kept.has(keyOf(object)))
      .filter(({ spec }) => hosts.some((host) => JSON.stringify(spec).includes(host)));
  }

  /**
   * The changes that an answer from a URL wouldn't show the router to have followed. A host's first answer does show
   * it, unless another endpoint on that host may give it in the meantime.
   */
  unseen(changes: ServiceChange[]): (RoutedEndpoint & { change: ServiceChange })[] {
    const sharesHost = (endpoint: Endpoint): boolean =>
      this.endpoints.some(
        ({ endpoint: other }) => other !== endpoint && other.host === endpoint.host && other.port === endpoint.port,
      );
    return this.endpoints.flatMap((routed) => {
      const change = changes.find(({ service }) => keyOf(service) === keyOf(routed.service));
      return change && (change.isSwitch || sharesHost(routed.endpoint)) ? [{ ...routed, change }] : [];
    });
  }

  /** An endpoint that a marker route can stand beside. */
  markerTarget(): { endpoint: Endpoint; url: URL; service: string; port: number } | undefined {
    const routed = this.endpoints.find(({ endpoint }) => !isRaw(endpoint.protocol));
    if (!routed) return undefined;
    const { endpoint, service } = routed;
    const ports = service.spec?.ports ?? [];
    const listed = ports.find(({ name, port }) => [name, port].includes(endpoint.servicePort)) ?? ports[0];
    return listed && { endpoint, url: urlToTry(endpoint), service: service.metadata.name, port: listed.port };
  }
}
