import type { V1Namespace } from '@kubernetes/client-node';
import type { Environment, Identity } from '../model/environment.ts';
import { digest, NAMESPACE_PREFIX, ownerLabels, repoLabel, type Target } from '../kube/names.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { KubeObject, ObjectType, Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { ANNOTATION, FORMAT, LABEL, MANAGER } from '../kube/labels.ts';
import { isNewerFormat } from './format.ts';

export type Namespace = Raw<V1Namespace>;

/** What the Namespace says of its environment. No engine can change it, and it holds no secret value. */
export interface EnvironmentRecord extends Omit<Environment, 'name' | 'namespace' | 'heldBy'> {
  /** The hash of the last good revision. */
  revision?: string;
  /** Every kind that it may hold. Written before the objects, so that a killed run's can be found and pruned. */
  types: ObjectType[];
  order?: number;
  /** The run that last began a rollout, or created the Namespace. */
  runId?: string;
}

const POD_SECURITY = { 'pod-security.kubernetes.io/enforce': 'baseline' };

export function environmentSelector(
  systemNamespace: string,
  { repo, owner }: { repo?: string; owner?: string } = {},
): string {
  return [
    `${LABEL.managedBy}=${MANAGER}`,
    `${LABEL.installation}=${systemNamespace}`,
    LABEL.environment,
    ...(repo ? [`${LABEL.repo}=${repoLabel(repo)}`] : []),
    ...(owner ? [`${LABEL.owner}=${digest(owner)}`] : []),
  ].join(',');
}

/** Whether Slipway made this Namespace for this installation. Its name ends in the start of its id. */
export function isEnvironment({ metadata: { name, labels = {} } }: Namespace, systemNamespace: string): boolean {
  const id = labels[LABEL.environment] ?? '';
  const isLabelled = labels[LABEL.managedBy] === MANAGER && labels[LABEL.installation] === systemNamespace;
  return isLabelled && name.startsWith(NAMESPACE_PREFIX) && id.startsWith(name.slice(name.lastIndexOf('-') + 1));
}

export function namespaceObject({ systemNamespace }: Cluster, target: Target, record: EnvironmentRecord): KubeObject {
  const labels = {
    ...ownerLabels(target),
    ...POD_SECURITY,
    [LABEL.format]: String(FORMAT),
    [LABEL.installation]: systemNamespace,
    [LABEL.repo]: repoLabel(target.identity.repo),
    [LABEL.expires]: record.expiresAt ? String(Math.floor(Date.parse(record.expiresAt) / 1000)) : 'never',
    ...(record.owner && { [LABEL.owner]: digest(record.owner) }),
  };
  return {
    ...TYPES.namespace,
    metadata: { name: target.namespace, labels, annotations: { [ANNOTATION.record]: JSON.stringify(record) } },
  };
}

export function recordOf(namespace: Namespace): EnvironmentRecord {
  if (isNewerFormat(namespace))
    return unreadable(namespace, 'A newer version of Slipway stored this environment. Upgrade Slipway.');
  try {
    const record = JSON.parse(namespace.metadata.annotations?.[ANNOTATION.record] ?? '') as EnvironmentRecord;
    if (record.identity.repo && record.types.length >= 0) return record;
  } catch {
    // One damaged record must not hide the other environments.
  }
  return unreadable(
    namespace,
    `The annotation ${ANNOTATION.record} of its Namespace is damaged. Deploy it again, or take it down.`,
  );
}

/** As much as the labels tell, so that it is still listed and still expires. */
function unreadable({ metadata }: Namespace, summary: string): EnvironmentRecord {
  const seconds = Number(metadata.labels?.[LABEL.expires]);
  const identity: Identity = { repo: 'unknown/unknown', name: metadata.name };
  return {
    ...blankRecord(identity, metadata.creationTimestamp!),
    status: 'failed',
    expiresAt: seconds ? new Date(seconds * 1000).toISOString() : null,
    pinned: !seconds,
    // It may hold data, so a failed deploy must not take it for a first one and remove it.
    revision: 'unknown',
    diagnosis: { cause: 'cluster', summary, events: [], logs: [] },
  };
}

export function blankRecord(identity: Identity, now: string): EnvironmentRecord {
  return {
    identity,
    status: 'deploying',
    commit: {},
    createdAt: now,
    updatedAt: now,
    expiresAt: null,
    pinned: false,
    endpoints: {},
    engines: [],
    chains: [],
    requests: { cpu: 0, memory: 0 },
    types: [],
  };
}

export function describeRecord(namespace: string, record: EnvironmentRecord): Environment {
  const { revision: _revision, types: _types, order: _order, runId: _runId, ...shown } = record;
  return { name: namespace.slice(NAMESPACE_PREFIX.length), namespace, ...shown };
}

export function isExpired({ expiresAt }: Pick<Environment, 'expiresAt'>): boolean {
  return expiresAt !== null && Date.parse(expiresAt) <= Date.now();
}

export function environmentOf(namespace: Namespace): Environment {
  const environment = describeRecord(namespace.metadata.name, recordOf(namespace));
  if (!namespace.metadata.deletionTimestamp) return environment;
  return { ...environment, status: 'terminating', heldBy: holdsOn(namespace) };
}

/** The finalizers and unavailable APIs that keep a terminating namespace. */
export function holdsOn({ metadata, status }: Namespace): string[] {
  const conditions = (status?.conditions ?? []).filter((condition) => condition.status === 'True');
  return [
    ...conditions.map(({ message, type }) => message ?? type),
    ...(metadata.finalizers ?? []).map((name) => `The Namespace has the finalizer ${name}.`),
  ];
}
