import type { V1Node, V1NodeSelectorRequirement, V1PodSpec, V1Taint } from '@kubernetes/client-node';
import { SlipwayError } from '../model/errors.ts';
import type { Raw } from '../kube/object.ts';
import type { Settings } from '../config/settings.ts';
import { amountOf, requestsOf } from '../kube/quantity.ts';
import { isWorkload, podSpecOf, replicasOf } from '../kube/workloads.ts';
import type { Pass } from './draft.ts';

type Node = Raw<V1Node>;

/** Taints that a node sheds by itself, as when it has just been added. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\/(?!unschedulable)/;
/** Karpenter, EKS Auto Mode and GKE Autopilot make whatever node a pod asks for. */
const MADE_ON_DEMAND = /^(karpenter\.sh\/|cloud\.google\.com\/gke-provisioning|autopilot\.gke\.io\/)/;

/** Such as `linux/amd64`, for the nodes that take previews' pods. */
export function platformsOf(nodes: Node[], settings?: Pick<Settings, 'pods'>): string[] {
  const { nodeSelector = {}, tolerations = [] } = settings?.pods ?? {};
  const open = nodes
    .filter(({ metadata }) => Object.entries(nodeSelector).every(([key, value]) => metadata.labels?.[key] === value))
    .filter((node) => !node.spec?.unschedulable && !blockingTaint(node, { containers: [], tolerations }));
  const platforms = (open.length ? open : nodes).map(
    ({ status }) => `${status?.nodeInfo?.operatingSystem}/${status?.nodeInfo?.architecture}`,
  );
  return [...new Set(platforms)].sort();
}

/** Refuses a workload that no node could take even if it were empty. */
export const checkNodes: Pass = (draft, { nodes, settings }) => {
  if (
    !nodes ||
    settings.autoscaled ||
    nodes.some(({ metadata }) => Object.keys(metadata.labels ?? {}).some((key) => MADE_ON_DEMAND.test(key)))
  )
    return;
  const hint = 'If the cluster adds nodes on demand, say so with `slipway install --autoscaled`.';
  if (!nodes.length) throw new SlipwayError(`The cluster has no node. ${hint}`);
  for (const { object } of draft.objects) {
    const pod = podSpecOf(object);
    if (!pod || !isWorkload(object) || object.kind === 'DaemonSet' || !replicasOf(object)) continue;
    if (nodes.some((node) => !obstacle(node, pod, settings))) continue;
    const reasons = nodes.slice(0, 5).map((node) => `  ${node.metadata.name} ${obstacle(node, pod, settings)}`);
    throw new SlipwayError(
      [`${object.metadata.name} is unschedulable: no node can take it.`, ...reasons, hint].join('\n'),
    );
  }
};

function obstacle(node: Node, pod: V1PodSpec, settings: Settings): string | undefined {
  const labels = node.metadata.labels ?? {};
  if (node.spec?.unschedulable) return 'is cordoned';
  const missing = Object.entries(pod.nodeSelector ?? {}).find(([key, value]) => labels[key] !== value);
  if (missing) return `lacks the label ${missing.join('=')}`;
  const terms = pod.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (terms && !terms.some(({ matchExpressions = [] }) => matchExpressions.every((rule) => fits(rule, labels)))) {
    return `is ${platformsOf([node])[0]}, and does not match its platforms or node affinity`;
  }
  const taint = blockingTaint(node, pod);
  if (taint) return `has the taint ${taint.key}, which it does not tolerate`;
  const wanted = requestsOf(pod, settings.requests);
  const allocatable = node.status?.allocatable ?? {};
  const short = (['cpu', 'memory'] as const).find(
    (resource) => allocatable[resource] && wanted[resource] > amountOf(allocatable[resource]),
  );
  return short && `has ${allocatable[short]} of ${short} in all, less than it requests`;
}

function fits({ key, operator, values = [] }: V1NodeSelectorRequirement, labels: Record<string, string>): boolean {
  if (operator === 'In' || operator === 'NotIn') return values.includes(labels[key]!) === (operator === 'In');
  return operator === 'DoesNotExist' ? !(key in labels) : key in labels;
}

export function blockingTaint(node: Node, { tolerations = [] }: V1PodSpec): V1Taint | undefined {
  return node.spec?.taints?.find(
    (taint) =>
      taint.effect !== 'PreferNoSchedule' &&
      !PASSING_TAINT.test(taint.key) &&
      !tolerations.some(
        ({ key, operator, value = '', effect }) =>
          (!effect || effect === taint.effect) &&
          (operator === 'Exists' ? !key || key === taint.key : key === taint.key && value === (taint.value ?? '')),
      ),
  );
}
