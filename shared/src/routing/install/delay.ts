import type { V1Service } from '@kubernetes/client-node';
import parse from 'parse-duration';
import type { KubeClient } from '../../kube/client.ts';
import type { Raw } from '../../kube/object.ts';
import { type ExposureSettings, USUAL_DELAY } from '../../config/exposure-settings.ts';
import { argumentsOf, podsOf } from './survey.ts';

type Router = ExposureSettings['router'];
type ValueOf = (flag: string) => string | undefined;

/** Traefik reads a bare number as seconds. */
const traefikDuration = (text = '0'): number => parse(/^\d+$/.test(text) ? `${text}s` : text) ?? 0;

const DELAYS: Record<Router['dialect'], (valueOf: ValueOf, kind: Router['kind']) => number> = {
  // Each provider may batch changes too, before Traefik batches those of all.
  traefik: (valueOf, kind) =>
    traefikDuration(valueOf('providers.providersthrottleduration') ?? `${USUAL_DELAY}ms`) +
    traefikDuration(valueOf(`providers.kubernetes${kind}.throttleduration`)),
  // The controller syncs at a limited rate, and nginx's workers fetch the result once a second.
  'ingress-nginx': (valueOf) => Math.round(1_000 / (Number(valueOf('sync-rate-limit')) || 0.3)) + 1_000,
  other: () => USUAL_DELAY,
};

/** The milliseconds that the router may take to act on a change, as far as its arguments show. */
export async function findDelay(client: KubeClient, router: Router, front?: Raw<V1Service>): Promise<number> {
  const selector = front?.spec?.selector;
  const args = selector ? argumentsOf(await podsOf(client, front.metadata.namespace!, selector)) : [];
  const valueOf: ValueOf = (flag) => args.findLast((arg) => arg.toLowerCase().startsWith(`--${flag}=`))?.split('=')[1];
  return DELAYS[router.dialect](valueOf, router.kind);
}
