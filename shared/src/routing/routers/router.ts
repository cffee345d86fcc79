import type { Cors } from '../cors.ts';
import type { ExposureSettings } from '../../config/exposure-settings.ts';
import type { Match } from '../sites.ts';

/** One endpoint, as a router needs to know it. */
export interface Route {
  name: string;
  isGrpc: boolean;
  matches: Match[];
  service: string;
  port: number;
  cors?: Cors;
}

export interface RoutedSite {
  name: string;
  host: string;
  routes: Route[];
  /** Where the host's own certificate is, or will be put by `issuer`. */
  certificate?: { secret: string; issuer?: string };
}

export interface RouterContext {
  exposure: ExposureSettings;
  namespace: string;
}

export const ISSUER_ANNOTATION = 'cert-manager.io/cluster-issuer';
