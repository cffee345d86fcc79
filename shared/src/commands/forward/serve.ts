import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import pRetry from 'p-retry';
import type { OnProgress } from '../../model/environment.ts';
import { messageOf, NotFoundError } from '../../model/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { TYPES } from '../../kube/resources.ts';
import { watch } from '../../kube/watch.ts';
import { isReady, labelSelectorOf, type Pod } from '../../kube/pods.ts';
import { choosePod, type Destination } from '../../kube/destination.ts';
import { listenOnLoopback } from './listen.ts';
import { relay } from './relay.ts';
import { openTunnel, type PodPort } from '../../kube/port-forward.ts';

export interface Forwarding {
  /** On loopback. */
  localPort: number;
  remotePort: number;
  /** Resolves when the client's signal aborts. Rejects if the pods can no longer be followed. */
  ended: Promise<void>;
}

/** In milliseconds: how long a connection waits for a replacement, and for one that runs to become ready. */
const PATIENCE = { pod: 60_000, readiness: 15_000 };

/** Each connection goes to the pod that is best at that moment. */
export async function serve(
  client: KubeClient,
  destination: Destination,
  localPort: number,
  onProgress?: OnProgress,
): Promise<Forwarding> {
  const note = (message: string): void => onProgress?.({ type: 'note', message });
  const pods = new Map<string, Pod>();
  let announced: string | undefined;

  const pick = (waited: number): PodPort => {
    const isFit = (pod: Pod): boolean => isReady(pod) || waited > PATIENCE.readiness || isOld(pod);
    const pod = choosePod([...pods.values()].filter(isFit), destination);
    if (!pod) throw new NotFoundError('No pod is running. Is the environment asleep, or gone?');
    if (announced && pod.name !== announced) note(`Now forwarding to the pod ${pod.name}.`);
    announced = pod.name;
    return pod;
  };
  const dial = (socket: Socket): Promise<Duplex> => {
    const started = Date.now();
    const retries = {
      retries: Infinity,
      maxRetryTime: PATIENCE.pod,
      minTimeout: 25,
      maxTimeout: 250,
      signal: client.signal,
    };
    let refusals = 0;
    return pRetry(() => openTunnel(client, pick(Date.now() - started)), {
      ...retries,
      // A refusal is worth a few more tries: the watch may be about to report the pod gone, or to renew the token.
      shouldRetry: ({ error }) => !socket.destroyed && (error instanceof NotFoundError || ++refusals < 8),
    });
  };
  const accept = async (socket: Socket): Promise<void> => {
    try {
      relay(
        socket,
        (await dial(socket)).on('complaint', (text: string) => socket.destroyed || note(text)),
      );
    } catch (error) {
      if (!socket.destroyed) note(`A connection was dropped. ${messageOf(error)}`);
      socket.destroy();
    }
  };

  const selection = {
    ...TYPES.pod,
    namespace: destination.namespace,
    labelSelector: labelSelectorOf(destination.selector),
  };
  const replace = (items: Pod[]): void => {
    pods.clear();
    for (const pod of items) pods.set(pod.metadata.name, pod);
  };
  // A credential that can't see the pods fails here, before anything listens.
  replace((await client.list<Pod>(selection)).items);
  if (!choosePod([...pods.values()], destination)) note('No pod is running yet. Connections will wait for one.');
  const listener = await listenOnLoopback(localPort, (socket) => void accept(socket));
  const ended = watch<Pod>(client, selection, {
    onList: replace,
    onChange: (pod, deleted) => void (deleted ? pods.delete(pod.metadata.name) : pods.set(pod.metadata.name, pod)),
  }).finally(() => listener.close());
  return { localPort: listener.port, remotePort: destination.port, ended };
}

/** One that has not become ready in a minute is being looked into. */
function isOld({ metadata }: Pod): boolean {
  return Date.now() - Date.parse(metadata.creationTimestamp!) > PATIENCE.pod;
}
