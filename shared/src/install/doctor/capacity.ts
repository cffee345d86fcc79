import type { V1Node, V1PodSpec } from '@kubernetes/client-node';
import type { KubeClient } from '../../kube/client.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { Raw } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import type { Settings } from '../../config/settings.ts';
import { environmentOf, environmentSelector, isEnvironment, type Namespace } from '../../state/record.ts';
import { blockingTaint } from '../../plan/nodes.ts';
import { recognisePlatforms } from '../platforms.ts';
import { type Finding, ok, problem, type Verdict, warning } from './finding.ts';

const STUCK_AFTER = 5 * 60_000;
/** Twice the period of a daily sweep. */
const OVERDUE_AFTER = 48 * 3_600_000;

/** Compares the settings with what the platforms that are here now need. */
export async function checkPlatforms(client: KubeClient, settings: Settings): Promise<Finding[]> {
  return (await recognisePlatforms(client)).map(({ name, needs }) => ({
    check: 'platform',
    ...(needs && !settings[needs.setting]
      ? warning(`Found ${name}, where ${needs.because}.`, `Run \`slipway install ${needs.flag}\`.`)
      : ok(`Found ${name}.`)),
  }));
}

export async function checkNodes(client: KubeClient, settings: Settings | undefined): Promise<Verdict> {
  const { items } = await client.list<Raw<V1Node>>(TYPES.node);
  const pod = { containers: [], nodeSelector: settings?.pods.nodeSelector, tolerations: settings?.pods.tolerations };
  const obstacles = items.flatMap((node) => obstacleOf(node, pod) ?? []);
  const usable = items.length - obstacles.length;
  if (usable) return ok(`${usable} of ${items.length} can run previews.`);
  if (settings?.autoscaled) return ok('None can run previews now; the autoscaler is trusted to add one.');
  const taint = items.map((node) => blockingTaint(node, pod)).find((one) => one && !one.key.includes('kubernetes.io/'));
  const tolerate =
    taint &&
    `Run \`slipway install --toleration ${taint.key}${taint.value ? `=${taint.value}` : ''}:${taint.effect}\`.`;
  return problem(
    `No node can run previews${obstacles.length ? `: ${obstacles.slice(0, 5).join('; ')}` : ''}.`,
    `${tolerate ?? 'Add or repair a node.'} If nodes come with demand, run \`slipway install --autoscaled\`.`,
  );
}

function obstacleOf(node: Raw<V1Node>, pod: V1PodSpec): string | undefined {
  const { name, labels = {} } = node.metadata;
  if (node.spec?.unschedulable) return `${name} is cordoned`;
  if (node.status?.conditions?.find(({ type }) => type === 'Ready')?.status !== 'True') return `${name} is not ready`;
  const missing = Object.entries(pod.nodeSelector ?? {}).find(([key, value]) => labels[key] !== value);
  if (missing) return `${name} lacks the label ${missing.join('=')} of --node-selector`;
  const taint = blockingTaint(node, pod);
  return taint && `${name} has the taint ${taint.key}`;
}

export async function checkStorage(client: KubeClient, settings: Settings | undefined): Promise<Verdict> {
  const { items } = await client.list(TYPES.storageClass);
  const key = 'storageclass.kubernetes.io/is-default-class';
  const named = settings?.storageClass;
  const chosen = items.find(({ metadata }) =>
    named ? metadata.name === named : metadata.annotations?.[key] === 'true',
  );
  if (chosen) return ok(`Volumes come from the storage class ${chosen.metadata.name}.`);
  const other = items[0]?.metadata.name;
  if (named)
    return problem(
      `The storage class ${named} is gone.`,
      `Run \`slipway install --storage-class ${other ?? 'NAME'}\`.`,
    );
  return warning(
    'There is no default storage class, so no data outlives its pod.',
    other
      ? `Run \`slipway install --storage-class ${other}\`, or for the whole cluster \`kubectl annotate storageclass ${other} ${key}=true\`.`
      : 'Install a volume provisioner, and make its class the default.',
  );
}

export async function checkEnvironments({ client, systemNamespace }: Cluster): Promise<Verdict> {
  const labelSelector = environmentSelector(systemNamespace);
  const { items } = await client.list<Namespace>({ ...TYPES.namespace, labelSelector });
  const namespaces = items.filter((namespace) => isEnvironment(namespace, systemNamespace));
  const isPast = (time: string | null | undefined, by: number): boolean => Date.parse(time ?? '') + by < Date.now();
  const stuck = namespaces.find(({ metadata }) => isPast(metadata.deletionTimestamp, STUCK_AFTER));
  if (stuck) {
    const { name, heldBy = [] } = environmentOf(stuck, undefined);
    return warning(
      `${name} has been terminating since ${stuck.metadata.deletionTimestamp}. ${heldBy.join(' ')}`,
      'Repair the controller or API that holds it, or remove the finalizer.',
    );
  }
  const overdue = namespaces
    .map((namespace) => environmentOf(namespace, undefined))
    .filter(({ expiresAt }) => isPast(expiresAt, OVERDUE_AFTER));
  if (!overdue.length) return ok(`${namespaces.length} in all, and none is overdue.`);
  return warning(
    `${overdue.length} of ${namespaces.length} expired days ago, such as ${overdue[0]!.name}. No sweep seems to run.`,
    'Run `slipway gc`, and add the daily workflow of examples/daily-sweep.',
  );
}
