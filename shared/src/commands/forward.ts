import type { V1Service } from '@kubernetes/client-node';
import type { EnvironmentRef, OnProgress } from '../model/environment.ts';
import { InputError, NotFoundError } from '../model/errors.ts';
import { inBackground } from '../model/promises.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL } from '../kube/labels.ts';
import { readSettings } from '../state/settings.ts';
import { checkEngine, locateExisting } from '../state/open.ts';
import { environmentOf } from '../state/record.ts';
import { type Destination, destinationOf } from '../kube/destination.ts';
import { serve, type Forwarding } from './forward/serve.ts';
import { keepAwake } from './keep-awake.ts';

export type { Forwarding };

export interface ForwardRequest {
  /** By number or name. Default: the first TCP port, or the router's for the installation's URLs. */
  port?: number | string;
  /** Default: any free one. */
  localPort?: number;
  onProgress?: OnProgress;
}

/** Leads a loopback port to an engine, or to a Service, until the cluster's signal aborts. */
export async function forward(
  cluster: Cluster,
  ref: EnvironmentRef,
  engine: string,
  request: ForwardRequest = {},
): Promise<Forwarding> {
  const [located, settings] = await Promise.all([locateExisting(cluster, ref), readSettings(cluster)]);
  const environment = environmentOf(located.namespace, settings);
  const { namespace } = environment;
  const summary = environment.engines.find(({ name }) => name === engine);
  const name = summary?.services.includes(engine) ? engine : (summary?.services[0] ?? engine);
  const service = await cluster.client.get<Raw<V1Service>>({ ...TYPES.service, namespace, name });
  if (!service) checkEngine(environment, engine);
  const implied = { ...TYPES.service, metadata: { namespace, name }, spec: { selector: { [LABEL.engine]: engine } } };
  const forwarding = await start(cluster, destinationOf(service ?? implied, request.port), request);
  const use = keepAwake(cluster.client, environment);
  return { ...forwarding, ended: inBackground(forwarding.ended.finally(() => use[Symbol.dispose]())) };
}

/** The same for the ingress controller, which serves every preview by its host. */
export async function forwardToRouter(cluster: Cluster, request: ForwardRequest = {}): Promise<Forwarding> {
  const { routerService, tls } = (await readSettings(cluster)).exposure;
  if (!routerService) {
    throw new InputError(
      'The router\'s Service is not known. Name it with "slipway install --router-service NAMESPACE/NAME".',
    );
  }
  const service = await cluster.client.get<Raw<V1Service>>({ ...TYPES.service, ...routerService });
  if (!service)
    throw new NotFoundError(`The router's Service ${routerService.namespace}/${routerService.name} is gone.`);
  return start(cluster, destinationOf(service, request.port ?? (tls.mode === 'none' ? 80 : 443)), request);
}

async function start(
  { client }: Cluster,
  destination: Destination,
  { localPort = 0, onProgress }: ForwardRequest,
): Promise<Forwarding> {
  return serve(client, destination, localPort, onProgress);
}
