import type { KubeClient } from '../../kube/client.ts';
import { isTimeout } from '../../kube/deadline.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { blockage, describePod, type Pod, statusesOf } from '../../kube/pods.ts';
import { TYPES } from '../../kube/resources.ts';
import { until } from '../../kube/watch.ts';
import { DiagnosedError } from '../../model/errors.ts';

/** The kubelet has tried a pull again, or will never get further. */
const HOPELESS = /^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainerError)$/;

/** Creates a pod and waits for this phase. `purpose` names it in an error, as in "Copying the data of main". */
export async function startPod(
  client: KubeClient,
  pod: KubeObject,
  phase: 'Running' | 'Succeeded',
  purpose: string,
): Promise<Pod> {
  const { name, namespace } = pod.metadata;
  let latest = await client.apply<Pod>(pod);
  const fail = (summary: string, logs: string[] = []): DiagnosedError =>
    new DiagnosedError({ cause: 'cluster', summary: `${purpose} failed: ${summary}.`, logs });
  const hasEnded = ({ status }: Pod): boolean => [phase, 'Succeeded', 'Failed'].includes(status?.phase ?? '');
  const isHopeless = (seen: Pod): boolean => statusesOf(seen).some((status) => HOPELESS.test(blockage(status) ?? ''));

  const end = await until<Pod, Pod | 'deleted'>(
    client,
    { ...TYPES.pod, namespace, fieldSelector: `metadata.name=${name}` },
    ([seen]) => (seen ? (hasEnded((latest = seen)) || isHopeless(seen)) && seen : 'deleted'),
  ).catch((error: unknown) => {
    throw isTimeout(client.signal) ? fail(`the time ran out while the pod ${name} was ${describePod(latest)}`) : error;
  });
  if (end === 'deleted') throw fail(`the pod ${name} was deleted`);
  if (end.status?.phase === phase) return end;
  const exit = statusesOf(end).find(({ state }) => state?.terminated?.exitCode)?.state?.terminated;
  throw fail(`the pod ${name} ${end.status?.message ?? describePod(end)}`, exit?.message?.trim().split('\n'));
}

/** Runs a pod to its end, and deletes it. Returns the termination message of its first container. */
export async function runPod(client: KubeClient, pod: KubeObject, purpose: string): Promise<string | undefined> {
  try {
    return statusesOf(await startPod(client, pod, 'Succeeded', purpose))[0]?.state?.terminated?.message;
  } finally {
    // Whatever is left is deleted by the next run.
    await client
      .with(AbortSignal.timeout(5_000))
      .delete(refOf(pod))
      .catch(() => {});
  }
}
