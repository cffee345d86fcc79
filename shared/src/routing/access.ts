import type { PlanContext } from '../config/context.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import type { Settings } from '../config/settings.ts';
import { sign } from '../config/sign.ts';
import type { HostAccess, PreviewAccess } from '../model/access.ts';
import { isGated } from '../model/environment.ts';
import { corsOf } from './cors.ts';
import { type ExposeSpec, gateUrlOf, originOf, OWN_TOKEN, refusal, type VirtualHost } from './hosts.ts';

/** The name under which an environment keeps the secret that its key derives from. */
export const KEY_SECRET = 'access-key';

/** It travels in a header and a query, and nothing limits guesses. */
const TOKEN = /^[\w.~+/=-]{16,256}$/;

/** What a gate needs to know to guard an environment's hosts. It holds secrets. */
export function planAccess(spec: ExposeSpec, hosts: VirtualHost[], context: PlanContext): PreviewAccess {
  const hasTeam = hosts.some(({ access }) => access === 'team');
  const accessOf = (host: VirtualHost): HostAccess => {
    const web = host.members.filter(({ config }) => config.protocol === 'http');
    const url = originOf(host.hostname, context.settings.exposure) + (web[0]?.config.path ?? '/');
    const callback = web.find(({ config }) => config.callback)?.config.callback;
    if (!isGated(host)) return { url, callback };
    const configured = configuredToken(spec, host, context);
    return {
      url,
      callback,
      token: configured ?? context.valueOf(OWN_TOKEN),
      // One sign-in opens the whole preview, but for a host that a token of its own keeps apart.
      isForTeam: host.access === 'team' || (hasTeam && !configured),
      isGrpcOnly: !web.length,
      corsOrigins: web.flatMap((member) => corsOf(spec, member, context)?.origins ?? []),
      webhooks: web.flatMap(({ config }) => config.webhooks ?? []),
    };
  };
  return {
    key: accessKeyOf(context.settings, context.valueOf(KEY_SECRET)),
    gateUrl: context.settings.gate && gateUrlOf(context.settings.exposure),
    hosts: Object.fromEntries(hosts.map((host) => [host.hostname, accessOf(host)])),
  };
}

/** New with each environment, so no link outlives the one that it was made for. */
export function accessKeyOf(settings: Settings, secret: string): string {
  return sign(settings, 'access', secret);
}

/** One for the whole host, as a browser has one cookie for it. */
function configuredToken(spec: ExposeSpec, { members }: VirtualHost, context: PlanContext): string | undefined {
  const [first, ...others] = members.filter(({ config }) => config.token !== undefined);
  if (!first) return undefined;
  const refuse = (message: string): Error => refusal(spec, [first.name, 'token'], message);
  const written = first.config.token!;
  const rival = others.find(({ config }) => config.token !== written);
  if (rival) throw refuse(`differs from expose.${rival.name}.token on the same host. A host has one token.`);
  if (!holdsSecret(written)) throw refuse('must come from a secret, as in ${{ secrets.PREVIEW_TOKEN }}.');
  const token = replaceReferences(written, context.valueOf).trim();
  if (!TOKEN.test(token)) throw refuse('must be 16 to 256 letters, digits or any of _.~+/=-. Is the secret set?');
  return token;
}
