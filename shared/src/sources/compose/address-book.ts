import type { Expose } from '../../config/expose.ts';
import { endpointFor } from './endpoints.ts';
import type { Service } from './model.ts';
import { placeholderHostsIn } from './own-address.ts';
import type { ProxyRoute } from './proxy-routes.ts';
import { roleOf } from './roles.ts';
import type { Translation } from './translation.ts';

export const LOCALHOST = /^(localhost|127\.0\.0\.1|\[::1\])$/;

/** What the developer's addresses lead to in the preview. */
export interface AddressBook {
  expose: Expose;
  /** Endpoints by the port of localhost. */
  byPort: Map<number, string>;
  /** Endpoints by the names that the project gives them. */
  byHost: Map<string, string>;
  /** `SERVICE:PORT` by the port of localhost, for all that are published. */
  published: Map<number, string>;
  /** The endpoint that people open first. */
  main?: string;
}

/** `proxies` are the project's own that the preview does without. */
export function addressBookOf(
  services: Translation[],
  expose: Expose,
  routes: ProxyRoute[],
  proxies: Service[],
): AddressBook {
  const web = Object.fromEntries(Object.entries(expose).filter(([, { protocol }]) => protocol === 'http'));
  const behind = services.filter((each) => roleOf(each) === 'backOffice').map(({ name }) => endpointFor(web, name));
  const names = Object.keys(web).sort((a, b) => Number(behind.includes(a)) - Number(behind.includes(b)));
  const main =
    names.find((name) => /(^|-)(front(end)?|web|www|site|client|ui|proxy|nginx|gateway)$/.test(name)) ?? names[0];
  const book: AddressBook = { expose: web, byPort: new Map(), byHost: new Map(), published: new Map(), main };

  for (const { name, service } of services) {
    for (const { published, target, protocol } of service.ports ?? []) {
      if (protocol !== 'tcp' || !Number(published)) continue;
      book.published.set(Number(published), `${name}:${target}`);
      // Its TLS port serves the same pages, and the preview has TLS of its own.
      const endpoint = endpointFor(web, name, [443, 8443].includes(target) ? undefined : target);
      if (endpoint) book.byPort.set(Number(published), endpoint);
    }
  }
  const proxyPorts = proxies.flatMap(({ ports = [] }) => ports).filter(({ target }) => target !== 8080);
  for (const { service, port, hosts } of routes) {
    const endpoint = endpointFor(web, service, port);
    for (const host of endpoint ? (hosts.length ? hosts : ['localhost']) : []) {
      if (!LOCALHOST.test(host)) book.byHost.set(host.toLowerCase(), book.byHost.get(host.toLowerCase()) ?? endpoint!);
      else
        for (const { published } of proxyPorts)
          book.byPort.set(Number(published), book.byPort.get(Number(published)) ?? endpoint!);
    }
  }
  const placeholders = placeholderHostsIn(services.flatMap(({ env, values }) => [...Object.entries(env), ...values]));
  for (const host of placeholders) if (main && !book.byHost.has(host)) book.byHost.set(host, main);
  // A name by which the services reach each other must stay as it is.
  for (const { service } of services)
    for (const alias of Object.values(service.networks ?? {}).flatMap(({ aliases = [] }) => aliases))
      book.byHost.delete(alias);
  for (const { name } of services) book.byHost.delete(name);
  return book;
}
