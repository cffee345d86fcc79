import { groupOf, type KubeObject } from '../../kube/object.ts';

const ROUTERS =
  /^(gateway\.networking\.(x-)?k8s\.io|traefik\.(io|containo\.us)|route\.openshift\.io|projectcontour\.io|getambassador\.io|k8s\.nginx\.org|externaldns\.k8s\.io|networking\.gke\.io)$/;
const CLAIMS_A_HOST = 'a preview never claims a host of the source. Name its Service under "expose"';

const OMITTED = new Map([
  ['Namespace', 'the environment has its own'],
  ['ResourceQuota', "the installation's quota applies"],
  ['LimitRange', "the installation's defaults apply"],
  ['Ingress.networking.k8s.io', CLAIMS_A_HOST],
  ['Ingress.extensions', CLAIMS_A_HOST],
  ['Gateway.networking.istio.io', CLAIMS_A_HOST],
  ['HorizontalPodAutoscaler.autoscaling', 'a preview keeps a fixed number of pods, so that it can sleep'],
  ['PodDisruptionBudget.policy', "a preview must not hold up a node's maintenance"],
]);

/** Why a preview does without an object, if it does. */
export function reasonToOmit(object: KubeObject): string | undefined {
  const group = groupOf(object);
  const spec = (object.spec ?? {}) as { gateways?: unknown; issuerRef?: { kind?: string }; acme?: unknown };
  if (ROUTERS.test(group) || (object.kind === 'VirtualService' && spec.gateways)) return CLAIMS_A_HOST;
  if (
    group === 'cert-manager.io' &&
    (spec.acme ?? spec.issuerRef?.kind === 'ClusterIssuer') &&
    object.kind !== 'ClusterIssuer'
  ) {
    return "a preview never asks the cluster's issuers for the source's hosts";
  }
  return OMITTED.get(group ? `${object.kind}.${group}` : object.kind);
}
