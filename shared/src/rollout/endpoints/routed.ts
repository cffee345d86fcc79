import type { Endpoint } from '../../model/environment.ts';
import { DiagnosedError } from '../../model/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { dialService } from '../../kube/destination.ts';
import { addressesOf } from '../../routing/address.ts';
import { isLocalName } from '../../routing/hosts.ts';
import type { ExposureSettings } from '../../config/exposure-settings.ts';
import { attempts } from './attempts.ts';
import { type Outcome, probeHttp, type Reply } from './probes.ts';
import { routerOf } from '../../routing/routers/index.ts';

export interface Trial {
  client: KubeClient;
  exposure: ExposureSettings;
  namespace: string;
  name: string;
  endpoint: Endpoint;
  address: string;
  /** The revision that the shared gate must have seen, if the endpoint's requests pass it. */
  revision?: string;
}

/** In milliseconds. Traefik batches changes for 2 s, and a cloud's load balancer waits for its own health checks. */
const PATIENCE = {
  beforeAsking: 750,
  batch: 2_500,
  silence: 8_000,
  certificate: 10_000,
  issuer: 90_000,
  known: 45_000,
  other: 180_000,
};

const LOCAL_ADVICE = '"slipway forward --router" leads a local port to this cluster\'s router.';

/** Without `answeredAt`, the load balancer is out of reach. */
interface Detour {
  address?: string;
  answeredAt?: number;
}

/** Waits until the engine answers through the router. Returns what could not be checked, if anything. */
export async function checkRouted(trial: Trial): Promise<string | undefined> {
  const { client, exposure, namespace, name, endpoint, address, revision } = trial;
  const url = urlToTry(endpoint);
  const isLocal = isLocalName(endpoint.host);
  const router = routerOf(exposure);
  const patience = PATIENCE[router.isOwnNotFound ? 'known' : 'other'];
  let direct: Promise<Outcome | undefined> | undefined;
  let own: Outcome | undefined;
  let detouring: Promise<unknown> | undefined;
  let detour: Detour | undefined;
  let last!: Outcome;
  let silences = 0;
  for await (const waited of attempts(client.signal)) {
    last = await probeHttp(url, { address, port: endpoint.port }, { ca: exposure.ca, signal: client.signal, revision });
    client.signal?.throwIfAborted();
    if (last.kind === 'unreachable')
      return `Its engine is ready, but ${address} port ${endpoint.port} can't be reached from here (${last.reason}).${isLocal ? ` ${LOCAL_ADVICE}` : ''}`;
    if (last.kind !== 'reply') {
      if (++silences > 1 && waited > PATIENCE.silence)
        return `The router took the connection, but a GET got no answer (${last.reason}).`;
      continue;
    }
    const isEchoed =
      own?.kind === 'reply' && own.status === last.status && (!router.isOwnNotFound || own.body === last.body);
    if (!mayBeRouters(last, exposure) || (isEchoed && waited > PATIENCE.batch)) {
      const limit = PATIENCE[exposure.tls.mode === 'cert-manager' ? 'issuer' : 'certificate'];
      if (last.distrust?.isForAnotherHost && waited < limit) continue;
      return last.distrust && `It answers, but its certificate is not trusted here: ${last.distrust.reason}.`;
    }
    if (detour?.answeredAt && Date.now() - detour.answeredAt > PATIENCE.beforeAsking) {
      return `It answers at ${detour.address}, but this machine's port ${endpoint.port} leads to another router. ${LOCAL_ADVICE}`;
    }
    if (waited > patience) break;
    if (waited < PATIENCE.beforeAsking) continue;
    // Not awaited: the route is more likely to come up than this is to matter.
    direct ??= askEngine(trial, url).then((outcome) => (own = outcome));
    if (isLocal) detouring ??= tryLoadBalancer(trial, url).then((found) => (detour = found));
    const refusal = waited > PATIENCE.batch && (await router.whyRefused?.(client, exposure, namespace, name));
    if (refusal) throw refusedRoute(name, refusal);
  }
  const { status } = last as Reply;
  if (status === 404 && detour && !detour.answeredAt)
    return `It answers 404, but this machine's port ${endpoint.port} may lead to another router. ${LOCAL_ADVICE}`;
  if (status === 404 && (await direct)?.kind !== 'reply')
    return 'It answers 404, which may come from the router or from the engine.';
  const meaning =
    status === 404
      ? 'has no route for it'
      : `gets no ${endpoint.protocol === 'grpc' ? 'gRPC' : 'HTTP'} reply from ${endpoint.service}${revision ? ' by way of the shared gate' : ''}`;
  throw failure(`${endpoint.url} still answers ${status} after ${patience / 1000} s: the router ${meaning}.`);
}

export function refusedRoute(name: string, reason: string): DiagnosedError {
  return failure(`The router refused the route of ${name} (${reason}).`);
}

function failure(summary: string): DiagnosedError {
  const advice = 'Check the endpoint\'s "port" and "protocol". "slipway doctor" checks the router.';
  return new DiagnosedError({ cause: 'endpoint', summary, advice });
}

/** A gRPC server turns a GET down without calling anything, and that is an answer. */
export function urlToTry({ url, methods: [method] = [] }: Endpoint): URL {
  return method ? new URL(method.includes('/') ? method : `${method}/SlipwayCheck`, url) : new URL(url);
}

/** Whether the router may have given this reply itself, for want of a route or a pod. */
export function mayBeRouters({ status, body }: Reply, exposure: ExposureSettings): boolean {
  if (status !== 404) return [502, 503, 504].includes(status);
  return routerOf(exposure).isOwnNotFound?.(body) ?? true;
}

/** A name under localhost leads to whichever cluster has this machine's port, and that may be another. */
async function tryLoadBalancer({ client, exposure, namespace, revision }: Trial, url: URL): Promise<Detour> {
  try {
    const [address] = addressesOf(await routerOf(exposure).addressBearer(client, exposure, namespace));
    if (!address) return {};
    for await (const _ of attempts(client.signal)) {
      const outcome = await probeHttp(
        url,
        { address, port: url.protocol === 'https:' ? 443 : 80 },
        { ...client, revision },
      );
      if (outcome.kind !== 'reply') break;
      if (!mayBeRouters(outcome, exposure)) return { address, answeredAt: Date.now() };
    }
  } catch {
    // The check has ended, or the address can't be read.
  }
  return {};
}

/** An engine may itself answer 503, or 404 in the router's very words, as Go's servers do. */
async function askEngine({ client, namespace, endpoint }: Trial, url: URL): Promise<Outcome | undefined> {
  try {
    return await probeHttp(url, await dialService(client, namespace, endpoint.service, endpoint.servicePort), client);
  } catch {
    // Without this second opinion the router's answers decide.
    return undefined;
  }
}
