import { randomBytes } from 'node:crypto';
import type { Writable } from 'node:stream';
import { type Cluster, under } from '../kube/cluster.ts';
import { withCleanupDeadline, withDeadline } from '../kube/deadline.ts';
import { execWithStdio, holdStdin, type Stdio } from '../kube/exec-stream.ts';
import { LABEL } from '../kube/labels.ts';
import { slugOf } from '../kube/names.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { describePod, isLeaving, isReady, listPods, type Pod, statusesOf } from '../kube/pods.ts';
import { TYPES } from '../kube/resources.ts';
import type { Service } from '../kube/services.ts';
import { ADDRESS_OF, isWorkload, podSpecOf, type PodTemplate, templateOf } from '../kube/workloads.ts';
import type { EnvironmentRef } from '../model/environment.ts';
import { ConflictError, InputError, messageOf } from '../model/errors.ts';
import { runPodOf } from '../plan/run-pod.ts';
import { startPod } from '../rollout/base/task-pod.ts';
import { checkEngine, namespaceOf, type Opened, openEnvironment } from '../state/open.ts';
import { keepAwake } from './keep-awake.ts';
import { maskedLog, type WriteLog } from './masked-log.ts';
import type { Operation } from './requests.ts';

/** `timeout` limits the wait for the pod of `run`, and never the command. */
export interface ExecRequest extends Operation, Omit<Stdio, 'stdout' | 'stderr'> {
  /** A stream gets the command's output byte for byte, with no secret masked. */
  stdout: Writable | WriteLog;
  stderr: Writable | WriteLog;
  engine: string;
  /** Default: the one that `kubectl exec` would choose. */
  container?: string;
  /** The program and its arguments. No shell reads them. */
  command: string[];
}

/** Runs a command in an engine's running pod, and returns its exit code. */
export async function exec(outer: Cluster, ref: EnvironmentRef, request: ExecRequest): Promise<number> {
  const cluster = under(outer, request.signal);
  const { engine } = request;
  const { pods, environment } = await openEngine(cluster, ref, request);
  using _ = keepAwake(cluster.client, environment);
  const own = pods.filter((pod) => pod.metadata.labels?.[LABEL.engine] === engine && !isLeaving(pod));
  const containerOf = (pod: Pod): string => chooseContainer(pod as PodTemplate, request.container);
  const running = own.filter((pod) =>
    statusesOf(pod).some(({ name, state }) => name === containerOf(pod) && state?.running),
  );
  const pod = running.find(isReady) ?? running[0];
  if (!pod) {
    const why = own[0] ? ` (${describePod(own[0])})` : '';
    throw new ConflictError(`${engine} has no running pod${why}. \`slipway run\` starts a new one like it.`);
  }
  return execute(cluster, pod, containerOf(pod), request);
}

/** Runs a command in a new pod like an engine's, deletes the pod, and returns the command's exit code. */
export async function run(outer: Cluster, ref: EnvironmentRef, request: ExecRequest): Promise<number> {
  const cluster = under(outer, request.signal);
  const { engine } = request;
  const { state, settings, target, pods, environment } = await openEngine(cluster, ref, request);
  using _ = keepAwake(cluster.client, environment);
  const workload = (state.failed ?? state.good)?.objects
    .map(({ object }) => object)
    .find((object) => isWorkload(object) && object.metadata.name === engine);
  if (!workload) throw new ConflictError(`The deploy of ${engine} has not finished. Try again when it has.`);
  const container = chooseContainer(templateOf(workload)!, request.container);
  const name = `${slugOf(engine, 40)}-run-${randomBytes(4).toString('hex')}`;
  const planned = runPodOf(workload, { name, namespace: target.namespace, container, settings, pods });

  await Promise.all([resolveHostAliases(cluster, planned), deleteAbandoned(cluster, pods)]);
  let release: (() => void) | undefined;
  try {
    const pod = await withDeadline(cluster, request, ({ client }) =>
      startPod(client, planned, `Starting a pod like ${engine}, with its image's sh,`),
    );
    release = await holdStdin(cluster.client, pod, container);
    return await execute(cluster, pod, container, request);
  } finally {
    release?.();
    await withCleanupDeadline(cluster, '10s', ({ client }) => client.delete(refOf(planned))).catch((error: unknown) =>
      request.onProgress?.({ type: 'note', message: `Could not delete the pod ${name}: ${messageOf(error)}` }),
    );
  }
}

async function execute(
  { client, masker }: Cluster,
  pod: Pod,
  container: string,
  request: ExecRequest,
): Promise<number> {
  const logs: Writable[] = [];
  const [stdout, stderr] = [request.stdout, request.stderr].map((output) => {
    if (typeof output !== 'function') return output;
    logs.push(maskedLog(output, masker));
    return logs.at(-1)!;
  }) as [Writable, Writable];
  try {
    return await execWithStdio(client, pod, container, request.command, { ...request, stdout, stderr });
  } finally {
    await Promise.all(logs.map((log) => new Promise((resolve) => log.end(resolve))));
  }
}

async function openEngine(
  cluster: Cluster,
  ref: EnvironmentRef,
  { engine, command, onProgress }: ExecRequest,
): Promise<Opened & { pods: Pod[] }> {
  if (!command.length) throw new InputError('Say which command to run.');
  const [opened, pods] = await Promise.all([
    openEnvironment(cluster, ref),
    listPods(cluster.client, namespaceOf(cluster, ref)),
  ]);
  const { name, status } = opened.environment;
  if (status === 'terminating') throw new ConflictError(`${name} is being removed.`);
  checkEngine(opened.environment, engine);
  if (opened.record.lifecycle.isAsleep) throw new ConflictError(`${name} is asleep. Wake it first.`);
  onProgress?.({ type: 'secrets', values: opened.state.masks });
  return { ...opened, pods };
}

function chooseContainer({ metadata, spec }: PodTemplate, wanted?: string): string {
  const names = spec.containers.map(({ name }) => name);
  if (wanted === undefined) {
    const preferred = metadata?.annotations?.['kubectl.kubernetes.io/default-container'];
    return names.find((name) => name === preferred) ?? names[0]!;
  }
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always') ?? [];
  names.push(...sidecars.map(({ name }) => name));
  if (names.includes(wanted)) return wanted;
  throw new InputError(`There is no container "${wanted}". There are: ${names.join(', ')}.`);
}

async function resolveHostAliases({ client }: Cluster, pod: KubeObject): Promise<void> {
  for (const alias of podSpecOf(pod)!.hostAliases ?? []) {
    if (!alias.ip.startsWith(ADDRESS_OF)) continue;
    const ref = { ...TYPES.service, namespace: pod.metadata.namespace, name: alias.ip.slice(ADDRESS_OF.length) };
    alias.ip = (await client.get<Service>(ref))?.spec?.clusterIP ?? alias.ip;
  }
}

/** The pod of a caller that was killed stops by itself, but its object stays. */
async function deleteAbandoned({ client }: Cluster, pods: Pod[]): Promise<void> {
  const hasEnded = ({ spec, status }: Pod): boolean =>
    status?.phase === 'Failed' ||
    Boolean(status?.containerStatuses?.find(({ name }) => name === spec?.containers[0]?.name)?.state?.terminated);
  const abandoned = pods.filter((pod) => pod.metadata.labels?.[LABEL.run] && hasEnded(pod));
  await Promise.all(abandoned.map((pod) => client.delete(refOf(pod))));
}
