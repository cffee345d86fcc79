import { type Expose, exposeSchema } from '../../config/expose.ts';
import type { ClosedPort } from '../../config/spec.ts';
import { engineName } from './network.ts';
import type { ProxyRoute } from './proxy-routes.ts';
import { isPagePort, judgePorts, LOOKS_LIKE_BACK_OFFICE, type PortVerdict } from './published-ports.ts';
import { roleOf } from './roles.ts';
import type { Translation } from './translation.ts';

const GUARDED = "the project's own proxy guards it";
const ONLY_LISTED = '"expose" does not list it';

export interface ChosenEndpoints {
  /** The config's own, and those that are added to them. */
  expose: Expose;
  closedPorts: ClosedPort[];
}

export interface EndpointRequest {
  services: Translation[];
  /** What the project's own proxies would route. */
  routes: ProxyRoute[];
  /** The config's `expose`. */
  written: Expose;
  /** Whether to add endpoints that nobody asked for by name. */
  isAutomatic: boolean;
}

/** Gives an endpoint to what a browser would open on the developer's machine, and reports each choice. */
export function chooseEndpoints({ services, routes, written, isAutomatic }: EndpointRequest): ChosenEndpoints {
  const expose = { ...written };
  const closedPorts: ClosedPort[] = [];
  const add = (translation: Translation, port: number, more: { host?: string; path?: string } = {}): void => {
    const service = engineName(translation.name);
    const names = [service, `${service}-${port}`, `${service}-${Object.keys(expose).length + 1}`];
    const name = names.find((one) => !Object.hasOwn(expose, one))!;
    Object.assign(expose, exposeSchema.parse({ [name]: { ...(name !== service && { service }), port, ...more } }));
  };

  if (isAutomatic) {
    for (const { translation, route, host } of openRoutes(routes, services, closedPorts)) {
      if (endpointFor(written, translation.name, route.port)) continue;
      add(translation, route.port, { host, path: route.path });
      translation.note(
        `port ${route.port} is exposed${route.path ? ` at ${route.path}` : ''}, as ${route.reason ?? "the project's own proxy would route to it"}.`,
      );
    }
  }
  const hasRoutes = Object.keys(expose).length > Object.keys(written).length;
  for (const verdict of judgePorts(services, mentionedPorts(services), hasRoutes)) {
    const { translation, port, isHttp } = verdict;
    if (endpointFor(expose, translation.name, port.target)) continue;
    const reason = reasonToClose(verdict, isAutomatic, routes);
    if (reason)
      closedPorts.push({
        service: engineName(translation.name),
        port: port.target,
        reason,
        isHttp,
        isLikelyPage: isPagePort(port.target),
      });
    else {
      add(translation, port.target);
      translation.note(`port ${port.target} is exposed. To close it, give the service "x-slipway: { expose: false }".`);
    }
  }
  const stillClosed = closedPorts.filter(({ service, port }) => !endpointFor(expose, service, port));
  for (const translation of services) reportClosed(translation, stillClosed, isAutomatic);
  return { expose, closedPorts: stillClosed };
}

/** The name of the endpoint that leads to a port of a service. */
export function endpointFor(expose: Expose, service: string, target?: number): string | undefined {
  const isIt = ([name, { service: answering = name, port }]: [string, Expose[string]]): boolean =>
    answering === engineName(service) &&
    (target === undefined || [target, `tcp-${target}`, `udp-${target}`].includes(port));
  return Object.entries(expose).find(isIt)?.[0];
}

function reasonToClose(
  { translation, closedBecause }: PortVerdict,
  isAutomatic: boolean,
  routes: ProxyRoute[],
): string | undefined {
  if (closedBecause || translation.service['x-slipway']?.expose) return closedBecause;
  const own = routes.filter(({ service }) => service === translation.name);
  if (own.length && own.every(({ isGuarded }) => isGuarded)) return GUARDED;
  return isAutomatic ? undefined : ONLY_LISTED;
}

/** Routes that share a name in the project share a host in the preview, so that a page can call `/api`. */
function openRoutes(
  routes: ProxyRoute[],
  services: Translation[],
  closedPorts: ClosedPort[],
): { translation: Translation; route: ProxyRoute; host?: string }[] {
  const place = ({ hosts, path }: ProxyRoute): string => `${hosts[0] ?? ''}${path ?? '/'}`;
  const open = new Map<string, { translation: Translation; route: ProxyRoute }>();
  for (const route of routes.toSorted((a, b) => (a.path ?? '').length - (b.path ?? '').length)) {
    const translation = services.find(({ name }) => name === route.service);
    if (!translation || translation.service['x-slipway']?.expose !== undefined) continue;
    // A router for plain HTTP often only redirects to a twin, which has the guard.
    const isGuarded = routes.some((other) => other.isGuarded && place(other) === place(route));
    const reason = isGuarded ? GUARDED : roleOf(translation) === 'backOffice' && LOOKS_LIKE_BACK_OFFICE;
    if (reason) closedPorts.push({ service: engineName(route.service), port: route.port, reason, isHttp: true });
    else if (!open.has(place(route))) open.set(place(route), { translation, route });
  }
  const all = [...open.values()];
  const beside = ({ hosts }: ProxyRoute): typeof all => all.filter(({ route }) => route.hosts[0] === hosts[0]);
  const isAnotherName = ({ route }: (typeof all)[number], index: number): boolean =>
    beside(route).length === 1 &&
    all
      .slice(0, index)
      .some(
        ({ route: earlier }) =>
          earlier.service === route.service && earlier.port === route.port && earlier.path === route.path,
      );
  return all
    .filter((each, index) => !isAnotherName(each, index))
    .map((each) => ({
      ...each,
      host: beside(each.route).length > 1 ? engineName(beside(each.route)[0]!.route.service) : undefined,
    }));
}

/** The ports of localhost that the application's variables and build arguments give as URLs. */
function mentionedPorts(services: Translation[]): Set<string> {
  const texts = services
    .filter((translation) => roleOf(translation) !== 'backOffice')
    .flatMap(({ env, defaults, build }) => [
      ...Object.values({ ...defaults, ...env }),
      ...Object.values(build?.args ?? {}),
    ]);
  const urls = texts.join('\n').matchAll(/\b(?:https?|wss?):\/\/(?:localhost|127\.0\.0\.1):(\d+)/g);
  return new Set([...urls].map(([, port]) => port!));
}

function reportClosed({ name, note }: Translation, closedPorts: ClosedPort[], isAutomatic: boolean): void {
  const own = closedPorts.filter(
    ({ service, reason }) => service === engineName(name) && (isAutomatic || reason === ONLY_LISTED),
  );
  for (const reason of new Set(own.map((each) => each.reason))) {
    const closed = own.filter((each) => each.reason === reason);
    const numbers = [...new Set(closed.map(({ port }) => port))];
    const ports = numbers.length > 1 ? `ports ${numbers.slice(0, 10).join(', ')} are` : `port ${numbers[0]} is`;
    const page = closed.find(({ isHttp }) => isHttp);
    const advice =
      reason === ONLY_LISTED
        ? ' To keep such ports exposed beside those that it lists, give the source "autoExpose: true".'
        : page && ` For a URL, give the service "x-slipway: { expose: ${page.port} }".`;
    note(`${ports} not exposed: ${reason}.${advice ?? ''}`);
  }
}
