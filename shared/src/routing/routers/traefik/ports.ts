import type { ExposureSettings } from '../../../config/exposure-settings.ts';
import type { Validation } from '../../../kube/admission.ts';
import { InputError } from '../../../model/errors.ts';
import { serviceFor } from '../../backends.ts';
import { portKey } from '../../ports/shared-service.ts';
import type { PortDriver, RoutingKind } from '../../router.ts';
import { isInPool } from '../../validations.ts';

const policy = { name: 'port-routes', validations };

export const PORT_ROUTES: RoutingKind[] = [
  { kind: 'IngressRouteTCP', group: 'traefik.io', plural: 'ingressroutetcps', isRoute: true, policy },
  { kind: 'IngressRouteUDP', group: 'traefik.io', plural: 'ingressrouteudps', isRoute: true, policy },
];

/** Each port of the pool has an entry point of its own, named `tcp-PORT` or `udp-PORT`. */
export const ports: PortDriver = {
  name: 'traefik',

  detect({ facts }) {
    if (PORT_ROUTES.every(({ kind }) => facts.served[kind])) return {};
    throw new InputError(
      "--l4 traefik needs Traefik's definitions IngressRouteTCP and IngressRouteUDP, which this cluster lacks.",
    );
  },

  rangeIn(args) {
    const numbers = entryPointsIn(args);
    const [from] = numbers;
    return from ? { from, to: numbers.findLast((port, index) => port === from + index)! } : undefined;
  },

  fault({ from, to }, args) {
    // Entry points may also be set in a file, which can't be seen from here.
    if (!args.some((arg) => /^--entrypoints\./i.test(arg))) return undefined;
    const present = new Set(entryPointsIn(args));
    const missing = Array.from({ length: to - from + 1 }, (_, step) => from + step).find((port) => !present.has(port));
    if (!missing) return undefined;
    const fix = `Start it with --entrypoints.tcp-${missing}.address=:${missing} and --entrypoints.udp-${missing}.address=:${missing}/udp, and so for each port.`;
    return { message: `Traefik has no entry point tcp-${missing}.`, fix };
  },

  route(port, backend, { served }) {
    const name = `slipway-${portKey(port)}`;
    const services = [{ name: backend.isListed ? backend.service : name, port: backend.port }];
    const isTcp = port.protocol === 'tcp';
    const kind = isTcp ? 'IngressRouteTCP' : 'IngressRouteUDP';
    return [
      ...(backend.isListed ? [] : [serviceFor(name, backend)]),
      {
        apiVersion: served[kind]!,
        kind,
        metadata: { name },
        spec: { entryPoints: [portKey(port)], routes: [{ ...(isTcp && { match: 'HostSNI(`*`)' }), services }] },
      },
    ];
  },

  // An entry point without a TCP route takes every connection for HTTP.
  isUnrouted: (reply) =>
    reply.startsWith('HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close'),
};

/** The ports of the entry points `tcp-PORT`, in order. */
function entryPointsIn(args: string[]): number[] {
  const pattern = /^--entrypoints\.tcp-(\d+)\.address/i;
  return args.flatMap((arg) => Number(pattern.exec(arg)?.[1]) || []).sort((a, b) => a - b);
}

function validations({ l4 }: ExposureSettings): Validation[] {
  if (l4?.driver !== ports.name)
    return [{ expression: 'false', message: 'This installation has no pool of ports on Traefik.' }];
  const isPooled = `name.matches('^(tcp|udp)-[0-9]{1,5}$') && ${isInPool('int(name.substring(4))', l4)}`;
  return [
    {
      expression: `has(object.spec.entryPoints) && size(object.spec.entryPoints) == 1 && object.spec.entryPoints.all(name, ${isPooled})`,
      message: `A preview may only use one entry point of the pool ${l4.from}-${l4.to}.`,
    },
    {
      expression:
        "!has(object.spec.tls) && object.spec.routes.all(route, route.services.all(one, !('namespace' in one)))",
      message: "A preview's port may only lead to its own Services.",
    },
  ];
}
