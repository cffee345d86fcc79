// How an environment's routes lead to the shared gate, which runs in another namespace.
import { isIPv6 } from 'node:net';
import type { PlanContext } from '../config/context.ts';
import type { ExposureSettings } from '../config/exposure-settings.ts';
import { gateSelector } from '../kube/installation.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { GATE, GATE_PORT, type GatePlan, type GateRoute } from '../model/shared-gate.ts';
import { planAccess } from './access.ts';
import { type ServiceBackend, servicePortOf } from './backends.ts';
import type { ExposeSpec, HostEndpoint, VirtualHost } from './hosts.ts';
import { routerOf } from './routers/index.ts';

export type GateRoutes = Pick<GatePlan, 'access' | 'routes' | 'usesFallback' | 'unseen'>;

/** Where the gate is to send each host's requests. Nothing, if the installation has no shared gate. */
export function planGateRoutes(
  spec: ExposeSpec,
  hosts: VirtualHost[],
  backends: Record<string, ServiceBackend>,
  context: PlanContext,
): GateRoutes | undefined {
  if (!context.gateAddress) return undefined;
  const passing = hosts.filter((host) => passesGate(host, context));
  const routeOf = ({ name, matches }: HostEndpoint): GateRoute => {
    const { selector, targetPort } = backends[name]!;
    return { matches, selector, targetPort };
  };
  const seen = new Set(passing.flatMap(({ members }) => members.map(({ name }) => name)));
  return {
    access: planAccess(spec, hosts, context),
    routes: Object.fromEntries(passing.map(({ hostname, members }) => [hostname, members.map(routeOf)])),
    usesFallback: usesFallback(context.settings.exposure),
    unseen: Object.keys(spec.expose).filter((name) => !seen.has(name)),
  };
}

/**
 * Whether the host's requests pass the shared gate. Where only the fallback route can lead there, a host that needs
 * more of the router than that route gives keeps a route of its own, straight to its pods.
 */
export function passesGate({ members }: VirtualHost, { gateAddress, settings }: PlanContext): boolean {
  const isPlain = members.every(({ config }) => config.protocol === 'http' && !config.cors);
  return gateAddress !== undefined && (isPlain || !usesFallback(settings.exposure));
}

export function usesFallback(exposure: ExposureSettings): boolean {
  return Boolean(routerOf(exposure).reachesOnlyOwnPods);
}

export function gateServiceName(isGrpc: boolean): string {
  return isGrpc ? `${GATE}-grpc` : GATE;
}

/**
 * A route can name only a Service of its own namespace, and most routers refuse an ExternalName. So this one lists the
 * address of the gate's Service as its endpoint, which stays the same when the gate's pod is replaced.
 */
export function serviceToGate(isGrpc: boolean, annotations: Record<string, string>, address: string): KubeObject[] {
  const name = gateServiceName(isGrpc);
  const port = servicePortOf({ port: GATE_PORT.routed, targetPort: GATE_PORT.routed }, isGrpc);
  const labels = { 'kubernetes.io/service-name': name, 'endpointslice.kubernetes.io/managed-by': 'slipway.dev' };
  return [
    { ...TYPES.service, metadata: { name, annotations }, spec: { ports: [port] } },
    {
      ...TYPES.endpointSlice,
      metadata: { name, labels },
      addressType: isIPv6(address) ? 'IPv6' : 'IPv4',
      endpoints: [{ addresses: [address], conditions: { ready: true, serving: true } }],
      ports: [{ ...port, targetPort: undefined }],
    },
  ];
}

/** The gate's pods, as a NetworkPolicy names them. */
export function gatePeer(systemNamespace: string): object {
  return {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': systemNamespace } },
    podSelector: { matchLabels: gateSelector() },
  };
}
