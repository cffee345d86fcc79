// A reply doesn't say which revision gave it. A marker is an object that is written after a switch of pods, and whose
// own effect can be seen: since changes are taken in order, whoever has acted on the marker has acted on the switch.
import { randomBytes } from 'node:crypto';
import { type ExposureSettings, hasHostCertificates } from '../../config/exposure-settings.ts';
import type { KubeClient } from '../../kube/client.ts';
import { LABEL } from '../../kube/labels.ts';
import { ownerLabels } from '../../kube/names.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import type { Service } from '../../kube/services.ts';
import { routerOf } from '../../routing/routers/index.ts';
import type { Namespace } from '../../state/record.ts';
import type { Write } from '../writes.ts';
import { provenPortOf } from './kube-proxy.ts';
import type { ServiceChange } from './service-changes.ts';

const NAME = 'rollout-marker';
export const MARKER_PORT = 80;

/** The markers of one rollout. They carry the environment's labels, so the next run prunes those of a killed one. */
export class Markers {
  readonly #namespace: Namespace;
  readonly #write: Write;
  readonly #written = new Map<string, { object: KubeObject; writing: Promise<unknown> }>();

  constructor(namespace: Namespace, write: Write) {
    this.#namespace = namespace;
    this.#write = write;
  }

  has(marker: KubeObject): boolean {
    return this.#written.has(keyOf(marker));
  }

  /** Writes of one marker go in the order in which they are asked for. */
  apply(marker: KubeObject): Promise<KubeObject> {
    const { name: namespace, labels } = this.#namespace.metadata;
    const metadata = { ...marker.metadata, namespace, labels: ownerLabels({ id: labels![LABEL.environment]! }) };
    const object = { ...marker, metadata };
    const earlier = this.#written.get(keyOf(object))?.writing;
    const applying = Promise.resolve(earlier).then(() => this.#write((client) => client.apply(object)));
    this.#written.set(keyOf(object), { object, writing: applying.catch(() => {}) });
    return applying;
  }

  async removeAll(client: KubeClient): Promise<void> {
    await Promise.allSettled(
      [...this.#written.values()].map(({ object, writing }) => writing.then(() => client.delete(refOf(object)))),
    );
  }
}

/** It selects no pod. Written early, it starts kube-proxy's pause between two changes while the new pods start. */
export function closedMarkerService(): Service {
  return markerService({ [LABEL.proxy]: NAME }, MARKER_PORT);
}

/** Nothing, if no pod is known to listen on any port. */
export function openMarkerService(changes: ServiceChange[]): Service | undefined {
  for (const change of changes) {
    const port = provenPortOf(change);
    if (port) return markerService(change.service.spec!.selector!, port.targetPort ?? port.port);
  }
  return undefined;
}

function markerService(selector: Record<string, string>, targetPort: number | string): Service {
  const spec = { selector, ports: [{ port: MARKER_PORT, targetPort }] };
  return { ...TYPES.service, metadata: { name: `slipway-${NAME}` }, spec };
}

/**
 * A marker route needs a host that costs no DNS record or certificate. An operator who has stated the router's delay
 * knows of something that a marker can't show, such as a cache in front of it.
 */
export function takesMarkerRoutes(exposure: ExposureSettings): boolean {
  return (
    Boolean(routerOf(exposure).appliesChangesInOrder) &&
    exposure.dns === 'wildcard' &&
    !hasHostCertificates(exposure) &&
    exposure.routerDelay.chosen === undefined
  );
}

/** A route that leads one URL of an endpoint to its Service, on a host that has never been used. */
export function markerRoute(
  target: { url: URL; service: string; port: number },
  context: { exposure: ExposureSettings; namespace: string },
): { url: URL; objects: KubeObject[] } {
  const url = new URL(target.url);
  url.hostname = `marker-${randomBytes(8).toString('hex')}.${context.exposure.domain}`;
  const { service, port } = target;
  const route = { name: NAME, isGrpc: false, matches: [{ path: url.pathname, exact: true }], service, port };
  const objects = routerOf(context.exposure).routes([{ name: NAME, hostname: url.hostname, routes: [route] }], context);
  // The others are a redirect to HTTPS, and what it shares with the environment's own routes.
  const isNeeded = ({ metadata }: KubeObject): boolean =>
    metadata.name.includes(NAME) && !metadata.name.includes('redirect');
  return { url, objects: objects.filter(isNeeded) };
}
