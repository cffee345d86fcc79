import type { V1Affinity, V1Container, V1PodSpec } from '@kubernetes/client-node';
import { parseDuration } from '../model/duration.ts';
import type { EngineKind } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import type { KubeObject, Metadata } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { ANNOTATION, LABEL } from '../kube/labels.ts';
import type { Engine } from '../config/engine.ts';
import { problemAt } from '../config/problems.ts';
import type { Spec } from '../config/spec.ts';
import { type EnvSecret, planContainer, planProbe } from './container.ts';
import type { PlanContext } from '../config/context.ts';
import type { ClaimMount } from './data/mounts.ts';
import { planFiles } from './files.ts';
import { withAnyHostNames } from './hosts-file.ts';
import { planRights } from './rights.ts';
import { hostAliasOf, planServices, portsOf } from './services.ts';
import { planSeeds, volumeGroupOf, withServableMounts } from './volume-seed.ts';
import { planVolumes, SHARES_VOLUME, type Storage } from './volumes.ts';

interface Parts {
  metadata: Metadata;
  labels: Record<string, string>;
  pod: V1PodSpec;
  replicas: number;
  storage: Storage;
}

const controlled = ({ metadata, labels, pod, replicas }: Parts): object => ({
  replicas,
  revisionHistoryLimit: 1,
  selector: { matchLabels: { [LABEL.engine]: metadata.name } },
  template: { metadata: { labels }, spec: pod },
});

const WORKLOADS: Record<EngineKind, (parts: Parts) => KubeObject> = {
  service: (parts) => ({
    ...TYPES.deployment,
    metadata: parts.metadata,
    spec: {
      ...controlled(parts),
      // Two versions must not write to one volume.
      strategy: parts.storage.isPersistent
        ? { type: 'Recreate' }
        : { type: 'RollingUpdate', rollingUpdate: { maxSurge: '100%', maxUnavailable: 0 } },
    },
  }),
  stateful: (parts) => ({
    ...TYPES.statefulSet,
    metadata: parts.metadata,
    spec: {
      ...controlled(parts),
      serviceName: parts.metadata.name,
      podManagementPolicy: 'Parallel',
      volumeClaimTemplates: parts.storage.claimTemplates,
    },
  }),
  // The kubelet retries a container at once, where the Job controller would wait ten seconds for a new pod.
  job: ({ metadata, labels, pod }) => ({
    ...TYPES.job,
    metadata,
    spec: { backoffLimit: 6, template: { metadata: { labels }, spec: { ...pod, restartPolicy: 'OnFailure' } } },
  }),
  pod: ({ metadata, labels, pod }) => ({
    ...TYPES.pod,
    metadata: { ...metadata, labels },
    spec: { ...pod, restartPolicy: 'Never' },
  }),
};

/** All the objects of one engine. `earlier` is where the last revision mounted its claims. */
export function planEngine(name: string, spec: Spec, context: PlanContext, earlier: ClaimMount[]): KubeObject[] {
  const engine = withServableMounts(spec.engines[name]!, context);
  const refuse = (path: PropertyKey[], message: string): never => {
    throw new InputError(problemAt(spec.where, ['engines', name, ...path], message));
  };
  const names = [name, ...Object.keys(engine.init), ...Object.keys(engine.sidecars)];
  if (new Set(names).size < names.length)
    refuse([], 'has two containers of one name, among itself, "init" and "sidecars"');
  if (engine.replicas !== 1 && (engine.kind === 'job' || engine.kind === 'pod'))
    refuse(['replicas'], `can't be set for a ${engine.kind}`);
  if (engine.runs && engine.kind !== 'job') refuse(['runs'], 'can only be set for a job');

  const files = planFiles(name, engine, context);
  const storage = planVolumes(name, engine, { ...context, spec, earlier }, (volume, message) =>
    refuse(['volumes', volume], message),
  );
  const seeds = planSeeds({ ...engine, pod: { ...engine.pod, seeds: storage.seeds } }, context);
  const secret: EnvSecret = { name: `${name}-env`, data: {} };
  const volumeMounts = nonEmpty(
    [...storage.mounts, ...files.mounts].sort((a, b) => a.mountPath.length - b.mountPath.length),
  );
  const containers = (group: Engine['init'], extra?: Partial<V1Container>): V1Container[] =>
    Object.entries(group).map(([each, container]) => ({
      ...planContainer(each, { ...container, env: { ...storage.env[each], ...container.env } }, secret, context),
      volumeMounts,
      ...extra,
    }));

  const [main] = containers(
    { [name]: engine },
    {
      ports: nonEmpty(portsOf(engine).map(({ name, port, protocol }) => ({ name, containerPort: port, protocol }))),
      readinessProbe: planProbe(engine, (message) => refuse(['ready'], message)),
    },
  ) as [V1Container];
  const extra = (engine.pod?.container ?? {}) as Partial<V1Container>;
  const securityContext = (main.securityContext ?? extra.securityContext) && {
    ...main.securityContext,
    ...extra.securityContext,
  };
  const pod: V1PodSpec = {
    serviceAccountName: name,
    automountServiceAccountToken: Boolean(engine.rbac),
    // Links would put variables such as REDIS_PORT=tcp://… in the way of the application's own.
    enableServiceLinks: false,
    terminationGracePeriodSeconds: Math.ceil(
      parseDuration(engine.stopWithin ?? (storage.isPersistent ? '10s' : '1s'), 'stopWithin') / 1000,
    ),
    // A group makes a fresh disk writable for whichever user the image runs as.
    securityContext:
      storage.isPersistent || seeds.containers.length
        ? { fsGroup: volumeGroupOf(engine), fsGroupChangePolicy: 'OnRootMismatch' }
        : undefined,
    hostname: engine.pod?.hostname,
    hostAliases: nonEmpty([
      ...(engine.pod?.hostAliases ?? []),
      ...Object.entries(spec.engines).flatMap(([each, other]) => hostAliasOf(each, other) ?? []),
    ]),
    nodeSelector: engine.nodeSelector,
    tolerations: engine.tolerations,
    affinity: affinityOf(engine, storage),
    initContainers: nonEmpty([
      ...seeds.containers,
      ...containers(engine.init),
      ...containers(engine.sidecars, { restartPolicy: 'Always' }),
    ]),
    containers: [{ ...main, ...extra, securityContext }],
    volumes: nonEmpty([...storage.volumes, ...files.volumes, ...seeds.volumes]),
  };

  const annotations = {
    ...(engine.ready &&
      engine.ready.within && { [ANNOTATION.readyWithin]: String(parseDuration(engine.ready.within, 'ready.within')) }),
    ...(engine.runs === 'once' && { [ANNOTATION.runs]: 'once' }),
    ...(engine.rebuilt !== undefined && { [ANNOTATION.rebuilt]: String(engine.rebuilt) }),
  };
  const labels = { [LABEL.engine]: name, ...(storage.nodeGroup && { [SHARES_VOLUME]: storage.nodeGroup }) };
  return [
    ...planRights(name, engine, context, (message) => refuse(['rbac', 'clusterRules'], message)),
    ...(Object.keys(secret.data).length
      ? [{ ...TYPES.secret, metadata: { name: secret.name }, data: secret.data }]
      : []),
    ...files.objects,
    ...seeds.objects,
    ...storage.objects,
    ...planServices(name, engine),
    WORKLOADS[engine.kind]({
      metadata: { name, annotations },
      labels,
      pod: withAnyHostNames(pod, context.settings.images.node),
      replicas: engine.replicas,
      storage,
    }),
  ];
}

function affinityOf({ platforms }: Engine, { nodeGroup }: Storage): V1Affinity | undefined {
  const nodeSelectorTerms = platforms?.map((platform) => {
    const [os, arch] = platform.split('/') as [string, string];
    return {
      matchExpressions: [
        { key: 'kubernetes.io/os', operator: 'In', values: [os] },
        { key: 'kubernetes.io/arch', operator: 'In', values: [arch] },
      ],
    };
  });
  if (!nodeSelectorTerms?.length && !nodeGroup) return undefined;
  const together = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: { [SHARES_VOLUME]: nodeGroup ?? '' } },
  };
  return {
    nodeAffinity: nodeSelectorTerms?.length
      ? { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } }
      : undefined,
    podAffinity: nodeGroup ? { requiredDuringSchedulingIgnoredDuringExecution: [together] } : undefined,
  };
}

function nonEmpty<T>(items: T[]): T[] | undefined {
  return items.length ? items : undefined;
}
