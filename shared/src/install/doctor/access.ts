import type { V1PolicyRule, V1ResourceAttributes } from '@kubernetes/client-node';
import pMap from 'p-map';
import { isConfined } from '../confinement.ts';
import { listInstalled } from '../inventory.ts';
import { resolveKinds } from '../kinds.ts';
import { deployerName } from '../../kube/installation.ts';
import { policyObjects } from '../policies.ts';
import { clusterRules, roleObjects } from '../roles.ts';
import { routingRights } from '../../routing/credential.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ignoring } from '../../kube/errors.ts';
import { keyOf } from '../../kube/object.ts';
import type { Settings } from '../../config/settings.ts';
import { ok, problem, type Verdict, warning } from './finding.ts';

const OLDEST_MINOR = 30;
const REPAIR = 'Have an administrator run `slipway install` again; it keeps the settings.';

export async function checkAccess(client: KubeClient, user: string): Promise<Verdict> {
  const { minor, gitVersion } = await client.request<{ minor: string; gitVersion: string }>({
    method: 'GET',
    path: '/version',
  });
  return parseInt(minor) < OLDEST_MINOR
    ? problem(`Kubernetes ${gitVersion} has no admission policies.`, `Upgrade it to 1.${OLDEST_MINOR} or later.`)
    : ok(`Signed in to Kubernetes ${gitVersion} as ${user}.`);
}

export async function checkRights({ client, systemNamespace }: Cluster, settings: Settings): Promise<Verdict> {
  const { l4 } = routingRights(settings.exposure);
  const needed = [
    ...clusterRules(settings, systemNamespace, []).flatMap((rule) => rightsOf(rule)),
    ...(l4?.rules.flatMap((rule) => rightsOf(rule, l4.namespace)) ?? []),
  ];
  const lacking = await pMap(needed, async (right) => ((await may(client, right)) ? [] : [right]));
  const words = lacking
    .flat()
    .map(({ verb, resource, namespace }) => `${verb} ${resource}${namespace ? ` in ${namespace}` : ''}`);
  return words.length
    ? problem(`This credential may not ${[...new Set(words)].join(', ')}.`, REPAIR)
    : ok('This credential may make and remove previews.');
}

/** As the confined credential it tries the policies; as an administrator it sees that they are all there. */
export async function checkConfinement(cluster: Cluster, settings: Settings, user: string): Promise<Verdict> {
  const { client, systemNamespace } = cluster;
  if (user === deployerName(systemNamespace)) {
    return (await isConfined(cluster))
      ? ok('The cluster keeps this credential to previews.')
      : problem('The cluster lets this credential write outside previews.', REPAIR);
  }
  const installed = await listInstalled(cluster, settings).catch(ignoring(403));
  if (!installed) {
    return warning("This is not Slipway's confined credential.", 'Give CI what `slipway kubeconfig` prints.');
  }
  const kinds = await resolveKinds(client, settings);
  const hasGate = Boolean(settings.gate);
  const present = new Set(installed.map(keyOf));
  const missing = [
    ...policyObjects(settings, systemNamespace, kinds, hasGate),
    ...roleObjects(settings, systemNamespace, kinds, hasGate),
  ]
    .filter((object) => !present.has(keyOf(object)))
    .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  return missing.length
    ? problem(`The installation lacks ${missing.join(', ')}.`, REPAIR)
    : ok('The roles and policies are in place. Give CI what `slipway kubeconfig` prints, never this kubeconfig.');
}

function rightsOf(
  { apiGroups, resources, verbs, resourceNames }: V1PolicyRule,
  namespace?: string,
): V1ResourceAttributes[] {
  return verbs.map((verb) => ({
    verb,
    group: apiGroups?.[0],
    resource: resources?.[0],
    name: resourceNames?.[0],
    namespace,
  }));
}

async function may(client: KubeClient, resourceAttributes: V1ResourceAttributes): Promise<boolean> {
  const { status } = await client.request<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: { spec: { resourceAttributes } },
  });
  return status.allowed;
}
