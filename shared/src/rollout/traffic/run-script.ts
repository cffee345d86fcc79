import type { KubeClient } from '../../kube/client.ts';
import { execInPod, type ExecResult } from '../../kube/exec.ts';
import type { Pod } from '../../kube/pods.ts';

/** What a shell exits with for a missing program, and what a script does when the image lacks its tools. */
export const NO_TOOLS = 127;
const MAX_PODS = 3;

/** Runs a shell script in the first of these pods whose image can. Gives nothing if none can, or the cluster refuses. */
export async function runScript(
  client: KubeClient,
  pods: Pod[],
  script: string,
  args: string[],
): Promise<ExecResult | undefined> {
  const byImage = new Map(pods.map((pod) => [pod.spec!.containers[0]!.image, pod]));
  for (const pod of [...byImage.values()].slice(0, MAX_PODS)) {
    const result = await execInPod(client, pod, ['sh', '-c', script, 'slipway-check', ...args]).catch(() => undefined);
    client.signal?.throwIfAborted();
    if (result && result.exitCode !== NO_TOOLS) return result;
  }
  return undefined;
}
