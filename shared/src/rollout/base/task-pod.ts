import type { KubeClient } from '../../kube/client.ts';
import { isTimeout } from '../../kube/deadline.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { blockage, describePod, type Pod, statusesOf } from '../../kube/pods.ts';
import { TYPES } from '../../kube/resources.ts';
import { until } from '../../kube/watch.ts';
import { DiagnosedError } from '../../model/errors.ts';

/** The kubelet has tried a pull again, or will never get further. */
const HOPELESS = /^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainerError)$/;

/** Creates a pod and waits until it runs. `purpose` names it in an error, as in "Copying the data of main". */
export function startPod(client: KubeClient, pod: KubeObject, purpose: string): Promise<Pod> {
  return createAndAwait(client, pod, purpose, ({ status }) => status?.phase === 'Running');
}

/** Runs a pod until all of its containers have succeeded, and deletes it. */
export async function runPod(client: KubeClient, pod: KubeObject, purpose: string): Promise<void> {
  // The pod's phase follows its containers only when the kubelet has taken its sandbox down.
  const exitCodesOf = (seen: Pod): (number | undefined)[] =>
    statusesOf(seen).map(({ state }) => state?.terminated?.exitCode);
  const hasEnded = (seen: Pod): boolean =>
    exitCodesOf(seen).some(Boolean) || (exitCodesOf(seen).length > 0 && !exitCodesOf(seen).includes(undefined));
  try {
    const ended = await createAndAwait(client, pod, purpose, hasEnded);
    if (exitCodesOf(ended).some(Boolean)) throw failureOf(ended, purpose);
  } finally {
    // Whatever is left is deleted by the next run.
    await client
      .with(AbortSignal.timeout(5_000))
      .delete(refOf(pod))
      .catch(() => {});
  }
}

async function createAndAwait(
  client: KubeClient,
  pod: KubeObject,
  purpose: string,
  isThere: (seen: Pod) => boolean,
): Promise<Pod> {
  const { name, namespace } = pod.metadata;
  let latest = await client.apply<Pod>(pod);
  const isOver = (seen: Pod): boolean =>
    ['Succeeded', 'Failed'].includes(seen.status?.phase ?? '') ||
    statusesOf(seen).some((status) => HOPELESS.test(blockage(status) ?? ''));

  const end = await until<Pod, Pod | 'deleted'>(
    client,
    { ...TYPES.pod, namespace, fieldSelector: `metadata.name=${name}` },
    ([seen]) => (seen ? (isThere((latest = seen)) || isOver(seen)) && seen : 'deleted'),
  ).catch((error: unknown) => {
    if (!isTimeout(client.signal)) throw error;
    throw failed(purpose, `the time ran out while the pod ${name} was ${describePod(latest)}`);
  });
  if (end === 'deleted') throw failed(purpose, `the pod ${name} was deleted`);
  if (!isThere(end)) throw failureOf(end, purpose);
  return end;
}

function failureOf(pod: Pod, purpose: string): DiagnosedError {
  const { name, state } = statusesOf(pod).find((status) => status.state?.terminated?.exitCode) ?? {};
  const exit = state?.terminated;
  const what = exit && exit.reason !== 'OOMKilled' ? `exited with code ${exit.exitCode} in ${name}` : describePod(pod);
  return failed(
    purpose,
    `the pod ${pod.metadata.name} ${pod.status?.message ?? what}`,
    exit?.message?.trim().split('\n'),
  );
}

function failed(purpose: string, reason: string, logs: string[] = []): DiagnosedError {
  return new DiagnosedError({ cause: 'cluster', summary: `${purpose} failed: ${reason}.`, logs });
}
