import type { Duplex } from 'node:stream';
import type { V1Service } from '@kubernetes/client-node';
import { NotFoundError } from '../../model/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Raw } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { podsOf } from '../install/survey.ts';
import { choosePod, destinationOf } from './destination.ts';
import { openTunnel } from '../../kube/port-forward.ts';

/** One connection to a pod of a Service, past the router. */
export async function dialService(
  client: KubeClient,
  namespace: string,
  name: string,
  port?: number | string,
): Promise<Duplex> {
  const service = await client.get<Raw<V1Service>>({ ...TYPES.service, namespace, name });
  const destination = service && destinationOf(service, port);
  const pod = destination && choosePod(await podsOf(client, namespace, destination.selector), destination);
  if (!pod) throw new NotFoundError(`${name} has no running pod.`);
  return openTunnel(client, pod);
}
