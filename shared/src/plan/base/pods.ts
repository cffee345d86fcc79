import type { V1Container, V1PodSpec, V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import type { Settings } from '../../config/settings.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import { digest, repoLabel, type Target } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { rule } from '../../kube/rbac.ts';
import { TYPES } from '../../kube/resources.ts';
import { literal, podSpecOf, templateOf } from '../../kube/workloads.ts';
import { SNAPSHOT_PORT, SNAPSHOT_TASK, type SnapshotTask, type SnapshotAccess } from '../../model/snapshot.ts';
import { applyPodDefaults } from '../cluster-defaults.ts';
import { claimMountsOf, claimsOf } from '../data/mounts.ts';
import type { Revision } from '../draft.ts';
import { DOWNLOAD_EXIT_FILE, DOWNLOAD_MOUNT, passwordChange } from './password.ts';
import { SNAPSHOT_PROGRAM } from './program.generated.ts';

// The pods that move a snapshot. They are in no revision, so they lack the environment's label and are never pruned.

/** Its value is the pod's task: `serve`, `upload` or `download`. */
export const SNAPSHOT_LABEL = 'slipway.dev/snapshot';
export const SNAPSHOT_FOLDER = '/snapshot';
const NAME = 'slipway-snapshot';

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

/** Reads these claims of the base. Each becomes the archive of its name. */
export function uploadPod(name: string, access: SnapshotAccess, claims: string[], place: PodPlace): KubeObject {
  const volumes = Object.fromEntries(claims.map((claim) => [mountOf(claim).mountPath, claim]));
  const task = { action: 'upload', ...access, volumes } as const;
  const volumeMounts = claims.map((claim) => ({ ...mountOf(claim), readOnly: true }));
  return podOf(name, task, place, {
    containers: [{ ...programContainer(task, place.settings), volumeMounts }],
    volumes: claims.map(volumeOf),
    automountServiceAccountToken: false,
  });
}

/** `archives` gives, for each claim that the pod fills, the name of its archive in the snapshot. */
export function downloadPod(
  name: string,
  access: SnapshotAccess,
  archives: Map<string, string>,
  place: PodPlace,
): KubeObject {
  const claims = [...archives.keys()];
  const volumes = Object.fromEntries(claims.map((claim) => [mountOf(claim).mountPath, archives.get(claim)!]));
  const task = { action: 'download', ...access, volumes, exitFile: DOWNLOAD_EXIT_FILE } as const;
  const program = { ...programContainer(task, place.settings), volumeMounts: [DOWNLOAD_MOUNT, ...claims.map(mountOf)] };

  const mounts = claimMountsOf(place.revision.objects.map(({ object }) => object));
  const changes = claims.flatMap((claim) => {
    const mount = mounts.find((each) => each.database && claimsOf(each).includes(claim));
    const change = mount && passwordChange(workloadOf(place.revision, mount.workload), mount, claim);
    if (!change) return [];
    const { container } = change;
    const data = { name: mountOf(claim).name, mountPath: mount.path, subPath: mount.subPath };
    const volumeMounts = [...container.volumeMounts!, data];
    return { ...change, container: { ...container, command: container.command!.map(literal), volumeMounts } };
  });
  const spec = {
    containers: [program, ...changes.map(({ container }) => container)],
    volumes: [
      { name: DOWNLOAD_MOUNT.name, emptyDir: {} },
      ...claims.map(volumeOf),
      ...changes.flatMap((change) => change.volumes),
    ],
    automountServiceAccountToken: false,
  };
  return podOf(name, task, place, spec, Object.assign({}, ...changes.map(({ annotations }) => annotations)));
}

function volumeOf(claim: string): V1Volume {
  return { name: mountOf(claim).name, persistentVolumeClaim: { claimName: claim } };
}

function mountOf(claim: string): V1VolumeMount {
  const name = `claim-${digest(claim, 8)}`;
  return { name, mountPath: `/${name}` };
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
  annotations?: Record<string, string>,
): KubeObject {
  const { nodeSelector, tolerations, affinity, imagePullSecrets } = podSpecOf(workloadOf(revision, workload))!;
  const pod = {
    ...TYPES.pod,
    metadata: {
      name,
      namespace: target.namespace,
      labels: { [LABEL.managedBy]: MANAGER, [SNAPSHOT_LABEL]: action },
      annotations,
    },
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
