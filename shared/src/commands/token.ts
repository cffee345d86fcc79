import { GUEST_GRANT, nowInSeconds, type Pass, signClaims } from '../routing/pass.ts';
import { parseDuration } from '../model/duration.ts';
import { type Endpoint, type Environment, type EnvironmentRef, isGated } from '../model/environment.ts';
import { ConflictError, InputError, NotFoundError } from '../model/errors.ts';
import { TOKEN_PARAMETER } from '../model/proxy.ts';
import type { Cluster } from '../kube/cluster.ts';
import { openEnvironment } from '../state/open.ts';
import { accessKeyOf, KEY_SECRET } from '../routing/access.ts';
import { OWN_TOKEN } from '../routing/hosts.ts';

/** A link can't be taken back. */
const LONGEST_LINK_DAYS = 30;

export interface GuestLinkRequest {
  /** Default: 1d. */
  duration?: string;
  /** The one at which the guest arrives. Default: the first gated one. */
  endpoint?: string;
}

export interface GuestLink {
  url: string;
  expiresAt: string;
}

/** The token that Slipway made for the environment's gated endpoints. */
export async function accessToken(cluster: Cluster, ref: EnvironmentRef): Promise<string> {
  const { environment, state } = await openEnvironment(cluster, ref);
  if (!Object.values(environment.endpoints).some(isGated))
    throw new NotFoundError(`${environment.name} has no endpoint with "access: token" or "access: team".`);
  const token = state.kept[OWN_TOKEN];
  if (!token) throw new NotFoundError(`${environment.name} takes its tokens from its config.`);
  return token;
}

/** A link that opens the environment's hosts for a while, and doesn't give its token away. */
export async function guestLink(
  cluster: Cluster,
  ref: EnvironmentRef,
  { duration = '1d', endpoint }: GuestLinkRequest = {},
): Promise<GuestLink> {
  const seconds = Math.ceil(parseDuration(duration, "A link's lifetime") / 1000);
  if (seconds > LONGEST_LINK_DAYS * 86_400)
    throw new InputError(`A link's lifetime must be at most ${LONGEST_LINK_DAYS}d, not ${duration}.`);
  const { environment, state, settings } = await openEnvironment(cluster, ref);
  const { host, url } = entranceOf(environment, endpoint);
  const secret = state.kept[KEY_SECRET];
  if (!secret) throw new ConflictError(`The gate of ${environment.name} is too old to take links. Deploy it again.`);

  const pass: Pass = { grant: GUEST_GRANT + host, until: nowInSeconds() + seconds };
  const link = new URL(url);
  link.searchParams.set(TOKEN_PARAMETER, await signClaims(pass, accessKeyOf(settings, secret), host, pass.until));
  return { url: link.href, expiresAt: new Date(pass.until * 1000).toISOString() };
}

function entranceOf({ name, endpoints }: Environment, wanted?: string): Endpoint {
  const gated = Object.entries(endpoints).filter(([, endpoint]) => endpoint.protocol === 'http' && isGated(endpoint));
  if (!gated.length)
    throw new NotFoundError(
      `${name} has no HTTP endpoint with "access: token" or "access: team", so it needs no link.`,
    );
  const found = gated.find(([key]) => wanted === undefined || key === wanted);
  if (found) return found[1];
  const names = gated.map(([key]) => key).join(', ');
  throw new InputError(`${name} has no gated HTTP endpoint "${wanted}". It has: ${names}.`);
}
