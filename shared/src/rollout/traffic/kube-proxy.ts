import type { V1ServicePort } from '@kubernetes/client-node';
import { isProxyPort, PROXY_CONTAINER } from '../../chains/placement/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Pod } from '../../kube/pods.ts';
import { containersOf } from '../../kube/workloads.ts';
import { NO_TOOLS, runScript } from './run-script.ts';
import type { ServiceChange } from './service-changes.ts';
import { lookUntil, sleepUntil } from './waiting.ts';

/** kube-proxy rewrites a node's rules at most once a second, and the rewrite takes a moment. */
export const KUBE_PROXY_DELAY = 1_200;
/** If connections still fail after this long, something else stops them, such as a chart's NetworkPolicy. */
const MAX_DELAY = 10_000;

/**
 * Takes addresses as HOST/PORT, and ends when each has taken a connection. It sends no bytes. A connection to a
 * Service without pods may hang where it should be refused, so each round cuts its tries short. The rounds grow
 * longer, for a node on which a try takes that long.
 */
export const CONNECT = `
if command -v bash; then connect() { exec bash -c ': >"/dev/tcp/$0/$1"' "$1" "$2"; }
elif ! command -v nc; then exit ${NO_TOOLS}
elif nc -h 2>&1 | grep -q -e '-z'; then connect() { exec nc -z "$1" "$2"; }
else connect() { exec nc -w 1 "$1" "$2" </dev/null; }
fi >/dev/null
for pause in ${'0.04 '.repeat(25)}0.1 0.1 0.2 0.2 0.5 1 2 2 2; do
  tries=
  for address; do connect "\${address%/*}" "\${address#*/}" >/dev/null 2>&1 & tries="$tries $!=$address"; done
  sleep $pause
  set --
  for try in $tries; do kill -9 "\${try%=*}" 2>/dev/null; wait "\${try%=*}" || set -- "$@" "\${try#*=}"; done
  [ $# -gt 0 ] || exit 0
done
exit 1`;

export interface ClusterAddress {
  ip: string;
  port: number;
}

/** A port of the Service on which its pods are known to listen, because a probe has connected to it or to its proxy. */
export function provenPortOf({ service, pods }: ServiceChange): V1ServicePort | undefined {
  const { containers } = pods[0]!.spec!;
  const declared = containers.flatMap(({ ports }) => ports ?? []);
  const numberOf = (port?: number | string): number | undefined =>
    typeof port === 'string' ? declared.find(({ name }) => name === port)?.containerPort : port;
  const probed = containers.flatMap(
    ({ readinessProbe: probe }) => numberOf((probe?.tcpSocket ?? probe?.httpGet ?? probe?.grpc)?.port) ?? [],
  );
  const hasProxy = containersOf(pods[0]!.spec!).some(({ name }) => name === PROXY_CONTAINER);
  const isProven = (port = 0): boolean => probed.includes(port) || (hasProxy && isProxyPort(port));
  return service.spec?.ports?.find(
    ({ protocol = 'TCP', port, targetPort = port }) => protocol === 'TCP' && isProven(numberOf(targetPort)),
  );
}

/**
 * Waits until kube-proxy has acted on the changes up to `changedAt`. It takes them in order, so a connection to
 * `addresses`, which those changes opened, shows that it has. That is tried from one of the `callers` on each node.
 * Where it can't be, kube-proxy gets its usual time.
 */
export async function waitForKubeProxy(
  client: KubeClient,
  { addresses, callers, changedAt }: { addresses?: ClusterAddress[]; callers: Pod[]; changedAt: number },
): Promise<void> {
  const args = addresses?.map(({ ip, port }) => `${ip}/${port}`);
  const nodes = [...new Set(callers.map(({ spec }) => spec?.nodeName))];
  const connectsFrom = async (looker: KubeClient, node?: string): Promise<boolean> => {
    const pods = callers.filter(({ spec }) => spec?.nodeName === node);
    return (await runScript(looker, pods, CONNECT, args!))?.exitCode === 0;
  };
  const results =
    args &&
    (await lookUntil(client, changedAt + MAX_DELAY, (looker) =>
      Promise.all(nodes.map((node) => connectsFrom(looker, node))),
    ));
  if (!results?.every(Boolean)) await sleepUntil(client, changedAt + KUBE_PROXY_DELAY);
}
