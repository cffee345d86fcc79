import type { Duplex } from 'node:stream';
import type { V1Service } from '@kubernetes/client-node';
import { InputError, NotFoundError } from '../model/errors.ts';
import type { Raw } from './object.ts';
import type { KubeClient } from './client.ts';
import { isReady, type Pod, podsMatching } from './pods.ts';
import { TYPES } from './resources.ts';
import { openTunnel, type PodPort } from './port-forward.ts';

/** Some pods, and a port on each by number or name. */
export interface Destination {
  namespace: string;
  selector: Record<string, string>;
  targetPort: number | string;
  /** The number by which clients know it. */
  port: number;
}

/** Without `wanted`, the Service's first TCP port. A number that it doesn't list is taken for the pods' own. */
export function destinationOf({ metadata, spec }: Raw<V1Service>, wanted?: number | string): Destination {
  const { selector = {}, ports = [] } = spec ?? {};
  if (!Object.keys(selector).length) throw new InputError(`The Service ${metadata.name} selects no pods.`);
  const tcp = ports.filter(({ protocol = 'TCP' }) => protocol === 'TCP');
  const listed = tcp.find(({ port, name }) => wanted === undefined || wanted === port || wanted === name);
  const port = listed?.port ?? wanted;
  if (typeof port === 'number')
    return { namespace: metadata.namespace!, selector, port, targetPort: listed?.targetPort ?? port };
  const choice = tcp.length
    ? `It has: ${tcp.map((one) => one.name ?? one.port).join(', ')}.`
    : 'Give a number. UDP cannot be forwarded.';
  throw new InputError(`${metadata.name} has no TCP port${wanted ? ` named "${wanted}"` : ''}. ${choice}`);
}

/** The newest ready pod. Failing that, one that runs: forwarding is how people find out why it isn't ready. */
export function choosePod(pods: Pod[], { namespace, targetPort }: Destination): PodPort | undefined {
  const [pod] = pods
    .filter(({ metadata, status }) => !metadata.deletionTimestamp && status?.phase === 'Running')
    .sort(
      (a, b) =>
        Number(isReady(b)) - Number(isReady(a)) ||
        b.metadata.creationTimestamp!.localeCompare(a.metadata.creationTimestamp!),
    );
  const ports = [...(pod?.spec?.containers ?? []), ...(pod?.spec?.initContainers ?? [])].flatMap(
    (one) => one.ports ?? [],
  );
  const port =
    typeof targetPort === 'number' ? targetPort : ports.find(({ name }) => name === targetPort)?.containerPort;
  return pod && port ? { namespace, name: pod.metadata.name, port } : undefined;
}

/** One connection to a pod of a Service, past the router. */
export async function dialService(
  client: KubeClient,
  namespace: string,
  name: string,
  port?: number | string,
): Promise<Duplex> {
  const service = await client.get<Raw<V1Service>>({ ...TYPES.service, namespace, name });
  const destination = service && destinationOf(service, port);
  const pod = destination && choosePod(await podsMatching(client, namespace, destination.selector), destination);
  if (!pod) throw new NotFoundError(`${name} has no running pod.`);
  return openTunnel(client, pod);
}
