import type { V1Namespace } from '@kubernetes/client-node';
import type { Settings } from '../config/settings.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ANNOTATION, FORMAT, LABEL, MANAGER } from '../kube/labels.ts';
import { digest, NAMESPACE_PREFIX, ownerLabels, repoLabel, type Target } from '../kube/names.ts';
import type { KubeObject, ObjectType, Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Environment, GateStatus, Identity } from '../model/environment.ts';
import { type GatedPreview, type GatePlan, gateStateOf, sleepRuleOf, withGateState } from '../model/shared-gate.ts';
import { deriveStatus, type ExpectedWorkload, FIRST_DEPLOY, type Health, type Lifecycle } from '../model/status.ts';
import { isNewerFormat } from './format.ts';
import { gateKeyOf, type GateNotes, gateNotesOf, sealForGate } from './gate-notes.ts';
import { migrateFormat1, type RecordOfFormat1 } from './record-format-1.ts';
import { seal, unseal } from './seal.ts';

export type Namespace = Raw<V1Namespace>;

/**
 * The part of a record that is stored as plain text: what it takes to remove an environment without the installation's
 * settings. Whoever may list namespaces can read it.
 */
export interface PlainRecord extends Pick<Environment, 'identity' | 'createdAt' | 'updatedAt' | 'pinned'> {
  /** Kept while the environment is pinned, so that unpinning gives it back. */
  expiresAt: string | null;
  /** Every kind that it may hold. Written before the objects, so that a killed run's can be found and pruned. */
  types: ObjectType[];
  /** The run that last began a rollout, or created the Namespace. */
  runId?: string;
}

/** What the Namespace says of its environment. No engine can change it. All but the plain part is sealed. */
export interface EnvironmentRecord
  extends
    PlainRecord,
    Omit<Environment, 'name' | 'namespace' | 'status' | 'lastDeploy' | 'diagnosis' | 'heldBy' | 'gate'> {
  lifecycle: Lifecycle;
  /** Those of the revision that the last run began to put in place. */
  workloads: ExpectedWorkload[];
  /** That revision's hash, and how many objects it has beside its workloads. */
  attempted?: { hash: string; otherObjects: number };
  /** The hash of the last good revision. */
  revision?: string;
  /** A failed deploy was left where it could heal. People may have used it since, so no later failure removes it. */
  mayHaveServed?: boolean;
  order?: number;
  /** That of the revision that the last run began to put in place. */
  gate?: GatePlan;
  /** `sleep` has stopped it, and so also what the gate would have kept running. */
  isStoppedWhole?: boolean;
  /** Read from the gate's annotations and the settings, and not stored here. */
  gateNotes?: GateNotes & { usualSleepAfter?: string };
  /** The annotation could not be read, and this record stands in for it. */
  isUnreadable?: boolean;
}

export interface StoredEnvironment {
  namespace: Namespace;
  record: EnvironmentRecord;
}

type SealKey = Pick<Settings, 'salt' | 'gate'>;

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

export function namespaceObject(
  { systemNamespace }: Pick<Cluster, 'systemNamespace'>,
  target: Target,
  record: EnvironmentRecord,
  settings: SealKey,
): KubeObject {
  const { identity, createdAt, updatedAt, expiresAt, pinned, types, runId, ...rest } = record;
  const plain: PlainRecord = { identity, createdAt, updatedAt, expiresAt, pinned, types, runId };
  const sealed = seal({ ...rest, isUnreadable: undefined, gateNotes: undefined }, settings, target.namespace);
  const labels = {
    ...ownerLabels(target),
    ...POD_SECURITY,
    [LABEL.format]: String(FORMAT),
    [LABEL.installation]: systemNamespace,
    [LABEL.repo]: repoLabel(target.identity.repo),
    [LABEL.expires]: expiresAt && !pinned ? String(Math.floor(Date.parse(expiresAt) / 1000)) : 'never',
    ...(record.owner && { [LABEL.owner]: digest(record.owner) }),
  };
  const annotations: Record<string, string> = { [ANNOTATION.record]: JSON.stringify({ ...plain, sealed }) };
  if (record.gate) {
    annotations[ANNOTATION.gate] = sealForGate(gatedPreviewOf(record), gateKeyOf(settings), target.namespace);
    annotations[ANNOTATION.state] = record.gateNotes?.state ?? gateStateOf(record.lifecycle, canGateWake(record));
  }
  return { ...TYPES.namespace, metadata: { name: target.namespace, labels, annotations } };
}

/** Never throws, since one damaged record must not hide the other environments. */
export function recordOf(namespace: Namespace, settings: SealKey | undefined): EnvironmentRecord {
  if (isNewerFormat(namespace))
    return unreadable(namespace, 'A newer version of Slipway stored this environment. Upgrade Slipway.');
  const stored = parseAnnotation(namespace);
  try {
    if (stored && 'status' in stored) return migrateFormat1(stored);
    if (stored && settings) {
      const { sealed, ...plain } = stored;
      const record = { ...unseal(sealed, settings, namespace.metadata.name), ...plain } as EnvironmentRecord;
      if (!record.gate) return record;
      const gateNotes = { ...gateNotesOf(namespace), usualSleepAfter: settings.gate?.sleepAfter };
      return { ...record, gateNotes, lifecycle: withGateState(record.lifecycle, gateNotes.state) };
    }
  } catch {
    // It is reported below.
  }
  const problem = `The annotation ${ANNOTATION.record} of its Namespace is damaged, or its installation's settings were lost`;
  return unreadable(namespace, `${problem}. Deploy it again, or take it down.`, stored);
}

export function plainRecordOf(namespace: Namespace): PlainRecord {
  return recordOf(namespace, undefined);
}

type Annotation =
  (RecordOfFormat1 & Omit<EnvironmentRecord, 'lifecycle' | 'workloads'>) | (PlainRecord & { sealed: string });

function parseAnnotation({ metadata }: Namespace): Annotation | undefined {
  try {
    const stored = JSON.parse(metadata.annotations?.[ANNOTATION.record] ?? '') as Annotation;
    return stored.identity.repo && Array.isArray(stored.types) ? stored : undefined;
  } catch {
    return undefined;
  }
}

/** As much as the plain part or the labels tell, so that the environment is still listed and still expires. */
function unreadable({ metadata }: Namespace, summary: string, plain?: PlainRecord): EnvironmentRecord {
  const seconds = Number(metadata.labels?.[LABEL.expires]);
  const identity = plain?.identity ?? { repo: 'unknown/unknown', name: metadata.name };
  const diagnosis = { cause: 'cluster' as const, summary, events: [], logs: [] };
  return {
    ...blankRecord(identity, metadata.creationTimestamp!),
    lifecycle: { ...FIRST_DEPLOY, lastDeploy: { outcome: 'failed', diagnosis } },
    expiresAt: plain?.expiresAt ?? (seconds ? new Date(seconds * 1000).toISOString() : null),
    pinned: !seconds,
    types: plain?.types ?? [],
    runId: plain?.runId,
    // It may hold data, so a failed deploy must not take it for a first one and remove it.
    revision: 'unknown',
    isUnreadable: true,
  };
}

export function blankRecord(identity: Identity, now: string): EnvironmentRecord {
  return {
    identity,
    lifecycle: FIRST_DEPLOY,
    commit: {},
    createdAt: now,
    updatedAt: now,
    expiresAt: null,
    pinned: false,
    endpoints: {},
    engines: [],
    workloads: [],
    chains: [],
    requests: { cpu: 0, memory: 0 },
    types: [],
  };
}

/** Without `health`, the pods are taken to be as the last run left them. */
export function describeRecord(namespace: string, record: EnvironmentRecord, health?: Health): Environment {
  const { identity, lifecycle, commit, owner, via, githubHost, createdAt, updatedAt, pinned } = record;
  const { endpoints, engines, chains, requests, data } = record;
  const { status, diagnosis } = deriveStatus(lifecycle, health);
  return {
    name: namespace.slice(NAMESPACE_PREFIX.length),
    namespace,
    identity,
    status,
    lastDeploy: lifecycle.lastDeploy.outcome,
    commit,
    owner,
    via,
    githubHost,
    createdAt,
    updatedAt,
    expiresAt: pinned ? null : record.expiresAt,
    pinned,
    endpoints,
    ...(record.whyNoUrl && !Object.keys(endpoints).length && { whyNoUrl: record.whyNoUrl }),
    engines,
    chains,
    requests,
    data,
    ...(record.gate && { gate: gateStatusOf(record) }),
    diagnosis,
  };
}

function gateStatusOf(record: EnvironmentRecord): GateStatus {
  const { state, usedAt, usualSleepAfter } = record.gateNotes ?? {};
  const preview = gatedPreviewOf(record);
  const wakesOnRequest = canGateWake(record) && Object.keys(preview.routes).length > 0;
  return { ...sleepRuleOf(preview, usualSleepAfter), wakesOnRequest, isWaking: state === 'waking', usedAt };
}

function gatedPreviewOf({ gate, pinned, updatedAt, lifecycle }: EnvironmentRecord): GatedPreview {
  return { ...gate!, pinned, updatedAt, hasFailed: lifecycle.lastDeploy.outcome === 'failed' };
}

/** The gate only scales workloads up. After a failed deploy, some may be missing or of another revision. */
function canGateWake({ gate, isStoppedWhole, lifecycle }: EnvironmentRecord): boolean {
  return lifecycle.lastDeploy.outcome !== 'failed' && !(isStoppedWhole && gate?.keptRunning.length);
}

export function describeStored({ namespace, record }: StoredEnvironment, health?: Health): Environment {
  const environment = describeRecord(namespace.metadata.name, record, health);
  if (!namespace.metadata.deletionTimestamp) return environment;
  return { ...environment, status: 'terminating', heldBy: holdsOn(namespace) };
}

export function environmentOf(namespace: Namespace, settings: SealKey | undefined): Environment {
  return describeStored({ namespace, record: recordOf(namespace, settings) });
}

export function isExpired({ expiresAt, pinned }: Pick<PlainRecord, 'expiresAt' | 'pinned'>): boolean {
  return !pinned && expiresAt !== null && Date.parse(expiresAt) <= Date.now();
}

/** The finalizers and unavailable APIs that keep a terminating namespace. */
export function holdsOn({ metadata, status }: Namespace): string[] {
  const conditions = (status?.conditions ?? []).filter((condition) => condition.status === 'True');
  return [
    ...conditions.map(({ message, type }) => message ?? type),
    ...(metadata.finalizers ?? []).map((name) => `The Namespace has the finalizer ${name}.`),
  ];
}
