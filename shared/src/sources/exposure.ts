import type { V1ServicePort, V1ServiceSpec } from '@kubernetes/client-node';
import { slugOf } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { isHeadless } from '../kube/services.ts';
import { podSpecOf } from '../kube/workloads.ts';
import { datastoreOf } from '../images/datastores.ts';
import { isExposable, routesIn, selectedBy, type SourceRoute } from './routes.ts';

const WEB_PORTS = [80, 3000, 4200, 5000, 5173, 8000, 8080];
const WEB_PORT_NAME = /^(https?-)?(http|web|ui|www)(-(web|ui|api))?$/;
const NOT_FOR_VISITORS = /metrics|exporter|headless|internal|webhook|monitor/;

/** An entry of the config's `expose`, as it would be written. */
export interface SuggestedEndpoint {
  service: string;
  port: number | string;
  protocol?: 'grpc';
  host?: string;
  path?: string;
  access?: 'token';
}

export interface SuggestedExposure {
  expose: Record<string, SuggestedEndpoint>;
  /** What `expose` can't do as the source does. */
  caveats: string[];
}

/** What the sources themselves open to the outside: their routes, or else their NodePort and LoadBalancer Services. */
export function suggestExposure(objects: KubeObject[]): SuggestedExposure {
  const routes = routesIn(objects);
  if (routes.length) {
    const { expose, caveats } = fromRoutes(
      routes.filter(({ isEncrypted }) => !isEncrypted),
      objects,
    );
    const encrypted = new Set(routes.filter(({ isEncrypted }) => isEncrypted).map(({ service }) => service));
    for (const service of encrypted)
      caveats.push(`${service} speaks TLS itself, and "expose" needs plain HTTP. Turn its TLS off.`);
    return { expose, caveats };
  }
  const isPublished = ({ spec }: KubeObject): boolean =>
    /^(NodePort|LoadBalancer)$/.test((spec as V1ServiceSpec).type ?? '');
  return { expose: webServicesIn(objects.filter((object) => isExposable(object) && isPublished(object))), caveats: [] };
}

/** Whether a Service leads to a well-known database or broker. */
export function servesDatastore(service: KubeObject, objects: KubeObject[]): boolean {
  return selectedBy(service, objects).some((workload) => datastoreOf(podSpecOf(workload)!.containers[0]?.image ?? ''));
}

/** A guess from the ports' names and numbers, for sources that open nothing. */
export function webServicesIn(objects: KubeObject[]): Record<string, SuggestedEndpoint> {
  const isWeb = ({ name = '', port, targetPort, protocol = 'TCP' }: V1ServicePort): boolean =>
    protocol === 'TCP' &&
    !NOT_FOR_VISITORS.test(name) &&
    (WEB_PORT_NAME.test(name) || WEB_PORTS.includes(port) || targetPort === 80);
  return Object.fromEntries(
    objects
      .filter(isExposable)
      .filter((service) => !isHeadless(service))
      .flatMap(({ metadata: { name }, spec }) => {
        const port = NOT_FOR_VISITORS.test(name) ? undefined : (spec as V1ServiceSpec).ports?.find(isWeb)?.port;
        return port ? [[slugOf(name, 40), { service: name, port }]] : [];
      }),
  );
}

/** Each host of the sources becomes one of the preview's, with the same paths. */
function fromRoutes(routes: SourceRoute[], objects: KubeObject[]): SuggestedExposure {
  const result: SuggestedExposure = { expose: {}, caveats: [] };
  const seenHosts = new Set<string>();
  for (const host of new Set(routes.map((route) => route.host))) {
    // Of two rules for one path, the first counts. The root comes first, since it names the host.
    const byPath = new Map(
      routes
        .filter((route) => route.host === host)
        .reverse()
        .map((route) => [route.path ?? '', route]),
    );
    const rules = [...byPath].sort(([a], [b]) => a.localeCompare(b)).map(([, route]) => route);
    // A host with the same rules as another, such as www, is only a second name.
    const signature = JSON.stringify(rules.map(({ path, service, port }) => [path, service, port]));
    const isFallback =
      !host &&
      seenHosts.size > 0 &&
      rules.every(({ object }) => object.kind === 'Ingress') &&
      rules.every(({ service }) => Object.values(result.expose).some((endpoint) => endpoint.service === service));
    if (seenHosts.has(signature) || isFallback) continue;
    seenHosts.add(signature);

    let hostName: string | undefined;
    for (const { object, service, port, path, isGrpc, rewritesPath } of rules) {
      const name = freeName(slugOf(service, 40), path, result.expose);
      result.expose[name] = {
        service,
        port: port ?? firstPortOf(service, objects),
        ...(isGrpc && { protocol: 'grpc' }),
        ...(hostName && { host: hostName }),
        ...(path && !isGrpc && { path }),
        ...(isGuarded(object) && { access: 'token' }),
      };
      hostName ??= name;
      if (path && rewritesPath)
        result.caveats.push(
          `${object.kind} ${object.metadata.name} rewrites ${path}, but in a preview ${service} sees the whole path.`,
        );
    }
  }
  return result;
}

/** A route that asks for a sign-in, or admits only some addresses, must not become an open one. */
function isGuarded({ metadata }: KubeObject): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) =>
    /\/(auth-(url|type)|(white|allow)list-source-range)$/.test(key),
  );
}

function freeName(service: string, path: string | undefined, taken: object): string {
  const names = [service, slugOf(`${service}-${path ?? ''}`, 50), `${service}-${Object.keys(taken).length + 1}`];
  return names.find((name) => !Object.hasOwn(taken, name))!;
}

function firstPortOf(service: string, objects: KubeObject[]): number {
  const found = objects.find((object) => isExposable(object) && object.metadata.name === service);
  return (found?.spec as V1ServiceSpec).ports?.[0]?.port ?? 80;
}
