import { type ExposureSettings, routerDelayOf } from '../../config/exposure-settings.ts';
import type { KubeClient } from '../../kube/client.ts';
import { attempts } from '../endpoints/attempts.ts';
import { probeHttp } from '../endpoints/probes.ts';
import { mayBeRouters } from '../endpoints/routed.ts';
import { lookUntil, sleepUntil } from './waiting.ts';

/** For the router to act on a change that it saw when we did. */
const REACTION = 50;
/** How much later than its setting says a busy router may act. */
const MAX_LATENESS = 15_000;
/** A load balancer may have several routers behind it, so the marker has to answer on several connections. */
const CONFIRMATIONS = 3;

export interface RouteMarker {
  /** An endpoint's URL, and the same on the marker's host. */
  url: URL;
  markerUrl: URL;
  /** Where the router may be reached from here. */
  addresses: string[];
  port: number;
  written: Promise<unknown>;
}

/** Waits until the router has acted on the changes up to `changedAt`: until the marker answers, or else for its delay. */
export async function waitForRouter(
  client: KubeClient,
  exposure: ExposureSettings,
  changedAt: number,
  marker?: RouteMarker,
): Promise<void> {
  const due = changedAt + routerDelayOf(exposure) + REACTION;
  if (marker && (await isSeen(client, exposure, due, marker))) return;
  await sleepUntil(client, due);
}

async function isSeen(
  client: KubeClient,
  exposure: ExposureSettings,
  due: number,
  marker: RouteMarker,
): Promise<boolean> {
  const { port } = marker;
  const answers = async ({ signal }: KubeClient, url: URL, address: string): Promise<boolean> => {
    const outcome = await probeHttp(url, { address, port }, { ca: exposure.ca, signal });
    if (outcome.kind === 'unreachable') throw new Error(outcome.reason);
    return outcome.kind === 'reply' && !mayBeRouters(outcome, exposure);
  };
  const whenAnswered = async (looker: KubeClient, url: URL, address: string): Promise<string> => {
    for await (const _ of attempts(looker.signal)) if (await answers(looker, url, address)) break;
    return address;
  };

  // A marker can be waited for only where the endpoint itself answers, and in other words than the router's own.
  const address = await lookUntil(client, Math.max(due, Date.now() + 1_000), (looker) =>
    Promise.any(marker.addresses.map((one) => whenAnswered(looker, marker.url, one))),
  );
  if (!address) return false;
  const seen = await lookUntil(client, due + MAX_LATENESS, async (looker) => {
    await marker.written;
    await whenAnswered(looker, marker.markerUrl, address);
    return Promise.all(Array.from({ length: CONFIRMATIONS }, () => whenAnswered(looker, marker.markerUrl, address)));
  });
  return seen !== undefined;
}
