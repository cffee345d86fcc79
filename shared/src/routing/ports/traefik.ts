import { serviceFor } from '../backends.ts';
import { servedType } from '../kinds.ts';
import type { Driver } from './driver.ts';
import { slotOf } from './ledger.ts';

export const traefik: Driver = {
  isUnrouted: (reply) =>
    reply.startsWith('HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close'),
  route(port, backend, exposure) {
    const name = `slipway-${slotOf(port)}`;
    const services = [{ name: backend.isListed ? backend.service : name, port: backend.port }];
    const isTcp = port.protocol === 'tcp';
    return [
      ...(backend.isListed ? [] : [serviceFor(name, backend)]),
      {
        ...servedType(exposure, isTcp ? 'IngressRouteTCP' : 'IngressRouteUDP')!,
        metadata: { name },
        spec: { entryPoints: [slotOf(port)], routes: [{ ...(isTcp && { match: 'HostSNI(`*`)' }), services }] },
      },
    ];
  },
};
