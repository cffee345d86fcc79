import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import type { Settings } from '../../config/settings.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import { digest, repoLabel, type Target } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { rule } from '../../kube/rbac.ts';
import { TYPES } from '../../kube/resources.ts';
import { literal, podSpecOf, templateOf } from '../../kube/workloads.ts';
import {
  type PostgresOwners,
  SNAPSHOT_PORT,
  SNAPSHOT_TASK,
  type SnapshotTask,
  type TransferTask,
} from '../../model/snapshot.ts';
import { applyPodDefaults } from '../cluster-defaults.ts';
import { claimMountsOf, claimsOf, runningContainersOf } from '../data/mounts.ts';
import type { Revision } from '../draft.ts';
import { SNAPSHOT_PROGRAM } from './program.generated.ts';
import { hasChangeablePassword } from './secrets.ts';

// The pods that move a snapshot. They are in no revision, so they lack the environment's label and are never pruned.

/** Its value is the pod's task: `serve`, `upload` or `download`. */
export const SNAPSHOT_LABEL = 'slipway.dev/snapshot';
export const SNAPSHOT_FOLDER = '/snapshot';
const NAME = 'slipway-snapshot';

/** Single-user mode needs no password and opens no port. A standby gets the change from its primary. */
const CHANGE_PASSWORD = String.raw`
[ -n "$POSTGRES_PASSWORD" ] && [ ! -e "$1/standby.signal" ] || exit 0
[ -n "$POSTGRES_USER" ] || POSTGRES_USER=postgres
user=$(printf %s "$POSTGRES_USER" | sed 's/"/""/g')
password=$(printf %s "$POSTGRES_PASSWORD" | sed "s/'/''/g")
printf "ALTER ROLE \"%s\" PASSWORD '%s';\n\n" "$user" "$password" |
  postgres --single -j -D "$1" -c exit_on_error=on -c wal_level=logical -c log_min_error_statement=panic template1 >/dev/null
`;

/** Where a pod runs: in this environment, and on the nodes and with the pull secrets of this workload. */
export interface PodPlace {
  target: Target;
  settings: Settings;
  revision: Revision;
  workload: string;
}

export function serverPod(name: string, task: SnapshotTask, place: PodPlace): KubeObject {
  const container = {
    ...programContainer(task, place.settings),
    volumeMounts: [{ name: 'snapshot', mountPath: SNAPSHOT_FOLDER }],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
  const volumes = [{ name: 'snapshot', emptyDir: {} }];
  return podOf(name, task, place, {
    containers: [container],
    volumes,
    serviceAccountName: NAME,
    automountServiceAccountToken: true,
  });
}

/** `archives` gives, for each claim that the pod mounts, the name of its archive in the snapshot. */
export function transferPod(
  name: string,
  transfer: Omit<TransferTask, 'volumes'>,
  archives: Map<string, string>,
  place: PodPlace,
  owners: PostgresOwners = {},
): KubeObject {
  const claims = [...archives.keys()];
  const volumeOf = (claim: string): string => `claim-${digest(claim, 8)}`;
  const task = {
    ...transfer,
    volumes: Object.fromEntries(claims.map((claim) => [`/${volumeOf(claim)}`, archives.get(claim)!])),
  };
  const readOnly = transfer.action === 'upload';
  const program = {
    ...programContainer(task, place.settings),
    volumeMounts: claims.map((claim) => ({ name: volumeOf(claim), mountPath: `/${volumeOf(claim)}`, readOnly })),
  };
  const volumes = claims.map((claim) => ({ name: volumeOf(claim), persistentVolumeClaim: { claimName: claim } }));
  const passwords = claims.flatMap((claim) => {
    const owner = owners[archives.get(claim)!];
    return (owner && passwordContainer(claim, volumeOf(claim), owner, place)) ?? [];
  });
  const steps = passwords.length ? { initContainers: [program], containers: passwords } : { containers: [program] };
  return podOf(name, task, place, { ...steps, volumes, automountServiceAccountToken: false });
}

/** Gives a copy of PostgreSQL's files the preview's own password, so that the preview never learns the base's. */
function passwordContainer(
  claim: string,
  volume: string,
  { uid, gid }: PostgresOwners[string],
  { revision }: PodPlace,
): V1Container | undefined {
  const objects = revision.objects.map(({ object }) => object);
  const mount = claimMountsOf(objects).find((each) => each.database && claimsOf(each).includes(claim));
  const database =
    mount && runningContainersOf(workloadOf(revision, mount.workload)).find(({ name }) => name === mount.container);
  if (!database || !hasChangeablePassword(database)) return undefined;
  const { image, imagePullPolicy, env, envFrom } = database;
  const { folder, isFolderStated } = mount.database!;
  // Where the pod doesn't state the folder, the image's own PGDATA does.
  const script = `${isFolderStated ? '' : 'set -- "${PGDATA:-$1}"'}${CHANGE_PASSWORD}`;
  return {
    name: `password-${digest(claim, 4)}`,
    ...{ image, imagePullPolicy, env, envFrom },
    command: ['sh', '-c', literal(script), 'sh', folder],
    volumeMounts: [{ name: volume, mountPath: mount.path, subPath: mount.subPath }],
    securityContext: { runAsUser: uid, runAsGroup: gid },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

function programContainer(task: SnapshotTask, { images }: Settings): V1Container {
  return {
    name: task.action,
    image: images.node,
    imagePullPolicy: 'IfNotPresent',
    command: ['node', '-e', literal(SNAPSHOT_PROGRAM)],
    env: [{ name: SNAPSHOT_TASK, value: literal(JSON.stringify(task)) }],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

function podOf(
  name: string,
  { action }: SnapshotTask,
  { target, settings, revision, workload }: PodPlace,
  spec: V1PodSpec,
): KubeObject {
  const { nodeSelector, tolerations, affinity, imagePullSecrets } = podSpecOf(workloadOf(revision, workload))!;
  const pod = {
    ...TYPES.pod,
    metadata: { name, namespace: target.namespace, labels: { [LABEL.managedBy]: MANAGER, [SNAPSHOT_LABEL]: action } },
    spec: {
      ...{ nodeSelector, tolerations, imagePullSecrets },
      affinity: affinity?.nodeAffinity && { nodeAffinity: affinity.nodeAffinity },
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      enableServiceLinks: false,
      ...spec,
    },
  };
  applyPodDefaults(pod, settings);
  return pod;
}

function workloadOf({ objects }: Revision, name: string): KubeObject {
  return objects.find(({ object }) => templateOf(object) && object.metadata.name === name)!.object;
}

/** Lets the server start these workloads again, and lets only the download pods of the repository's previews call it. */
export function serverGuards(
  { namespace, identity }: Target,
  systemNamespace: string,
  stopped: KubeObject[],
): KubeObject[] {
  const metadata = { name: NAME, namespace, labels: { [LABEL.managedBy]: MANAGER } };
  const names = stopped.map((workload) => workload.metadata.name);
  const rules = [
    rule('coordination.k8s.io', ['leases'], ['get']),
    ...(names.length ? [rule('apps', ['deployments', 'statefulsets', 'replicasets'], ['patch'], names)] : []),
  ];
  const previews = {
    namespaceSelector: {
      matchLabels: { [LABEL.installation]: systemNamespace, [LABEL.repo]: repoLabel(identity.repo) },
    },
    podSelector: { matchLabels: { [SNAPSHOT_LABEL]: 'download' } },
  };
  const policy = {
    podSelector: { matchLabels: { [SNAPSHOT_LABEL]: 'serve' } },
    policyTypes: ['Ingress'],
    ingress: [{ from: [previews], ports: [{ port: SNAPSHOT_PORT, protocol: 'TCP' }] }],
  };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: NAME };
  return [
    { ...TYPES.serviceAccount, metadata, automountServiceAccountToken: false },
    { ...TYPES.networkPolicy, metadata, spec: policy },
    { ...TYPES.role, metadata, rules },
    { ...TYPES.roleBinding, metadata, roleRef, subjects: [{ kind: 'ServiceAccount', name: NAME, namespace }] },
  ];
}
