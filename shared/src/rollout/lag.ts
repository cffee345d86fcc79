import { isDeepStrictEqual } from 'node:util';
import type { V1Service } from '@kubernetes/client-node';
import { routerDelayOf, type ExposureSettings } from '../config/exposure-settings.ts';
import type { Raw } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Revision } from '../plan/draft.ts';

/** kube-proxy rewrites a node's rules at most once a second, and the rewrite takes a moment. */
const SERVICE_LAG = 1_200;
/** For a router or the cluster's DNS to act on a change that it saw when we did. */
const REACTION = 50;

/** The milliseconds for which traffic may still go the old way after the API shows the new. Nothing reports their end. */
export interface Lag {
  /** After this workload's pods were replaced. */
  ofWorkload(name: string): number;
  /** After the routes changed, where the old ones would answer in their place. */
  ofRoutes: number;
}

/** `before` is the last good revision. */
export function lagOf(exposure: ExposureSettings, revision: Revision, before: Revision | undefined): Lag {
  const { engines, chains } = revision.summary;
  const endpoints = Object.values(revision.summary.endpoints);
  const routerLag = routerDelayOf(exposure) + REACTION;
  const addressed = new Set(
    revision.objects
      .filter(({ object }) => isType(object, TYPES.service) && (object as Raw<V1Service>).spec?.clusterIP !== 'None')
      .map(({ object }) => object.metadata.name),
  );
  const sharesHost = new Set(endpoints.map(({ host, port }) => `${host}:${port}`)).size < endpoints.length;
  const isRerouted = before && !isDeepStrictEqual(before.summary.endpoints, revision.summary.endpoints);
  return {
    ofRoutes: sharesHost || isRerouted ? routerLag : 0,
    ofWorkload(name) {
      // What is no engine is a gate or a waypoint.
      const services = engines.find((engine) => engine.name === name)?.services;
      if (!services) return Math.max(routerLag, SERVICE_LAG);
      const own = endpoints.filter(({ service }) => services.includes(service));
      const isDirect = own.length > 0 && !chains.length && own.every(({ access }) => access !== 'token');
      const isBehindService = !isDirect && services.some((service) => addressed.has(service));
      return Math.max(own.length ? routerLag : REACTION, isBehindService ? SERVICE_LAG : 0);
    },
  };
}
