import { TOKEN_HEADER } from '../model/proxy.ts';
import { type Endpoint, isGated } from '../model/environment.ts';
import type { Target } from '../kube/names.ts';
import type { Settings } from '../config/settings.ts';
import { clientLine } from '../config/clients.ts';
import type { Claims } from './ports.ts';
import { isRaw } from '../config/expose.ts';
import type { ExposureSettings } from '../config/exposure-settings.ts';
import {
  authority,
  type ExposeSpec,
  type HostEndpoint,
  originOf,
  refusal,
  type VirtualHost,
  hostsOf,
} from './hosts.ts';

/** Where each endpoint will be, in the config's order. */
export function planEndpoints(
  spec: ExposeSpec,
  target: Target,
  settings: Settings,
  claims: Claims,
): Record<string, Endpoint> {
  const routed = new Map(
    hostsOf(spec, target, settings).flatMap((host) =>
      host.members.map((member) => [member.name, routedEndpoint(host, member, settings.exposure)] as const),
    ),
  );
  return Object.fromEntries(
    Object.entries(spec.expose).map(([name, config]): [string, Endpoint] => {
      const { protocol, service = name } = config;
      if (!isRaw(protocol)) return [name, routed.get(name)!];
      if (!settings.exposure.l4) {
        throw refusal(
          spec,
          [name, 'protocol'],
          `is ${protocol}, and this cluster has no pool of ports. Its operator adds one with ` +
            '"slipway install --l4 DRIVER --l4-ports FROM-TO". Until then, "slipway forward" reaches any TCP port.',
        );
      }
      const { host, port } = claims[name]!;
      const command = clientLine(name, config, { host, port });
      const url = `${protocol}://${authority(host, port)}`;
      return [name, { protocol, url, host, port, service, servicePort: config.port, ...(command && { command }) }];
    }),
  );
}

function routedEndpoint(
  { hostname: host, access }: VirtualHost,
  { name, config }: HostEndpoint,
  exposure: ExposureSettings,
): Endpoint {
  const { protocol, service = name, path = '/', methods } = config;
  const isSecure = exposure.tls.mode !== 'none';
  const port = isSecure ? exposure.httpsPort : exposure.httpPort;
  const url = originOf(host, exposure) + (path === '/' ? '' : path);
  const endpoint = {
    protocol,
    url,
    host,
    port,
    service,
    servicePort: config.port,
    access,
    ...(methods && { methods }),
  };
  const header = isGated({ access }) ? [`-H "${TOKEN_HEADER}: $SLIPWAY_TOKEN"`] : [];
  if (protocol === 'http') return header.length ? { ...endpoint, command: `curl ${header[0]} ${url}` } : endpoint;
  // Reflection is a service like any other, so `list` works only where every method is routed.
  const [first] = methods ?? [];
  const call = first ? `${first}${first.includes('/') ? '' : '/METHOD'}` : 'list';
  const words = ['grpcurl', ...(isSecure ? [] : ['-plaintext']), ...header, ...(first ? ['-proto FILE'] : [])];
  return { ...endpoint, command: [...words, `${host}:${port}`, call].join(' ') };
}
