import type { V1Container, V1PodSpec, V1StatefulSetSpec, V1Volume } from '@kubernetes/client-node';
import { PROXY_CONTAINER } from '../chains/placement/names.ts';
import type { Settings } from '../config/settings.ts';
import { ANNOTATION, LABEL, MANAGER } from '../kube/labels.ts';
import type { KubeObject } from '../kube/object.ts';
import { isRunning, type Pod } from '../kube/pods.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { containersOf, templateOf } from '../kube/workloads.ts';

/** Ends a pod whose caller died before it had connected. */
const LONGEST_RUN_SECONDS = 24 * 60 * 60;

interface RunPodOptions {
  name: string;
  namespace: string;
  /** The container that the command will run in. */
  container: string;
  settings: Settings;
  /** The environment's pods. */
  pods: Pod[];
}

/**
 * A pod like the workload's, for `slipway run`. It has none of the workload's labels, so no Service, controller or
 * health check takes it for one of the engine's. Its container only waits for the end of its standard input, and the
 * command is started beside that: a container's own output can't be read whole and unchanged from its first byte.
 */
export function runPodOf(
  workload: KubeObject,
  { name, namespace, container, settings, pods }: RunPodOptions,
): KubeObject {
  const { metadata, spec } = structuredClone(templateOf(workload)!);
  const volumes = [...(spec.volumes ?? []), ...firstReplicasClaims(workload)];
  const claims = volumes.filter(({ persistentVolumeClaim }) => persistentVolumeClaim);
  // A sidecar may be a database, and a second one on the same files would corrupt them.
  const isSafeTwice = ({ name, volumeMounts = [] }: V1Container): boolean =>
    name === PROXY_CONTAINER ||
    !volumeMounts.some((mount) => !mount.readOnly && claims.some((claim) => claim.name === mount.name));
  const { [ANNOTATION.template]: _, ...annotations } = metadata?.annotations ?? {};
  return {
    ...TYPES.pod,
    metadata: {
      name,
      namespace,
      labels: { ...settings.pods.labels, [LABEL.managedBy]: MANAGER, [LABEL.run]: workload.metadata.name },
      annotations,
    },
    spec: {
      ...spec,
      volumes,
      initContainers: spec.initContainers?.filter(
        (each) => each.name !== container && (each.restartPolicy !== 'Always' || isSafeTwice(each)),
      ),
      containers: [
        waiting(containersOf(spec).find((each) => each.name === container)!),
        ...spec.containers.filter((each) => each.name !== container && isSafeTwice(each)),
      ],
      affinity: { nodeAffinity: nodeHolding(claims, pods) ?? spec.affinity?.nodeAffinity },
      topologySpreadConstraints: undefined,
      restartPolicy: 'Never',
      activeDeadlineSeconds: LONGEST_RUN_SECONDS,
      terminationGracePeriodSeconds: 1,
    } satisfies V1PodSpec,
  };
}

function waiting(container: V1Container): V1Container {
  const { args, ports, lifecycle, startupProbe, readinessProbe, livenessProbe, restartPolicy, ...rest } = container;
  return { ...rest, command: ['sh', '-c', 'read -r line; exit 0'], stdin: true, stdinOnce: true, tty: false };
}

function firstReplicasClaims(workload: KubeObject): V1Volume[] {
  if (!isType(workload, TYPES.statefulSet)) return [];
  const { volumeClaimTemplates = [], ordinals } = workload.spec as V1StatefulSetSpec;
  return volumeClaimTemplates.map(({ metadata }) => ({
    name: metadata!.name!,
    persistentVolumeClaim: { claimName: `${metadata!.name}-${workload.metadata.name}-${ordinals?.start ?? 0}` },
  }));
}

/** Most disks attach to one node at a time. */
function nodeHolding(claims: V1Volume[], pods: Pod[]): NonNullable<V1PodSpec['affinity']>['nodeAffinity'] {
  const names = claims.map(({ persistentVolumeClaim }) => persistentVolumeClaim!.claimName);
  const holds = ({ persistentVolumeClaim }: V1Volume): boolean =>
    names.includes(persistentVolumeClaim?.claimName ?? '');
  const node = pods.find((pod) => isRunning(pod) && pod.spec?.volumes?.some(holds))?.spec?.nodeName;
  if (!node) return undefined;
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  return { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}
