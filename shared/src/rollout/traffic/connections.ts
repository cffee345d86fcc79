import { BlockList, isIPv6 } from 'node:net';
import type { KubeClient } from '../../kube/client.ts';
import { execInPod } from '../../kube/exec.ts';
import { LABEL } from '../../kube/labels.ts';
import { addressesOfPod, isLeaving, isRunning, type Pod } from '../../kube/pods.ts';
import type { OnProgress } from '../../model/environment.ts';
import type { Informer } from '../informer.ts';
import { lookUntil, sleepUntil } from './waiting.ts';

/** The kernel's codes for the states of a socket. */
const STATE = { established: '01', listening: '0A' };

/** The gate and waypoints let go of an old pod within this time, so a longer wait is worth a word. */
const QUIET_WAIT = 2_000;
/** A pod that outlasts its grace period by this much is on a node that has stopped reporting. */
const MAX_OVERSTAY = 10_000;

interface Disconnecting {
  oldPods: Pod[];
  callers: Pod[];
  informer: Informer;
  onProgress: OnProgress;
}

/**
 * A connection that is kept alive leads to its pod whatever the Service says by now. This waits until each old pod has
 * stopped, or has no connection from a caller.
 */
export async function waitForDisconnects(client: KubeClient, options: Disconnecting): Promise<void> {
  const { callers, informer, onProgress } = options;
  const started = Date.now();
  const waitFor = async (old: Pod): Promise<void> => {
    const latest = (): Pod | undefined => informer.pods().find(({ metadata }) => metadata.uid === old.metadata.uid);
    const pod = latest();
    // A pod that stays, and has only left a Service, keeps its connections for as long as its callers like.
    if (!pod || !isRunning(pod) || !isLeaving(pod)) return;
    const hasStopped = (): boolean => !latest() || !isRunning(latest()!);
    const deadline = started + (pod.spec?.terminationGracePeriodSeconds ?? 30) * 1000 + MAX_OVERSTAY;
    let isAnnounced = false;
    const whenUnused = async (looker: KubeClient): Promise<void> => {
      for (;;) {
        const connected = await connectedCallers(looker, pod, callers);
        if (connected?.length === 0) return;
        if (!isAnnounced && Date.now() - started > QUIET_WAIT) {
          isAnnounced = true;
          const reason = connected ? `${engineOf(connected[0]!)} is` : 'another engine may be';
          onProgress({
            type: 'phase',
            message: `Waiting for the old ${engineOf(pod)} to stop: ${reason} still connected to it`,
          });
        }
        await sleepUntil(looker, Date.now() + Math.max(200, (Date.now() - started) / 4));
      }
    };
    await lookUntil(client, deadline, (looker) =>
      Promise.race([whenUnused(looker), informer.when(hasStopped, looker.signal)]),
    );
  };
  await Promise.all([...new Set(options.oldPods)].map(waitFor));
}

function engineOf({ metadata }: Pod): string {
  return metadata.labels?.[LABEL.engine] ?? metadata.name;
}

/** Those of the `callers` that hold a connection to the pod. Gives nothing if its image has no `cat` to show that. */
async function connectedCallers(client: KubeClient, pod: Pod, callers: Pod[]): Promise<Pod[] | undefined> {
  // It exits with 1 on a node without IPv6, having printed the first table.
  const result = await execInPod(client, pod, ['cat', '/proc/net/tcp', '/proc/net/tcp6']).catch(() => undefined);
  if (!result?.stdout.includes('local_address')) return undefined;
  const clients = clientsIn(result.stdout);
  return callers.filter((caller) =>
    addressesOfPod(caller).some((address) => clients.check(address, familyOf(address))),
  );
}

/** The addresses from which there is a connection to a listening port, given the kernel's tables of sockets. */
export function clientsIn(tables: string): BlockList {
  const sockets = [...tables.matchAll(/^ *\d+: \w+:(\w{4}) (\w{8}|\w{32}):\w{4} (\w\w) /gm)].map(
    ([, port, remote, state]) => ({ port, remote: remote!, state }),
  );
  const listening = new Set(sockets.flatMap(({ port, state }) => (state === STATE.listening ? [port] : [])));
  const clients = new BlockList();
  for (const { port, remote, state } of sockets) {
    if (state !== STATE.established || !listening.has(port)) continue;
    const address = parseAddress(remote);
    clients.addAddress(address, familyOf(address));
  }
  return clients;
}

/** The kernel prints an address as 32-bit words, each with its lowest byte first. */
function parseAddress(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  return bytes.length === 4 ? bytes.join('.') : bytes.toString('hex').match(/.{4}/g)!.join(':');
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4';
}
