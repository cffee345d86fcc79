import { randomBytes } from 'node:crypto';
import { parseDuration } from '../model/duration.ts';
import { InputError } from '../model/errors.ts';
import type { RegistryLogin } from '../model/image.ts';
import { checkedPrefix, registryHost } from '../images/reference.ts';
import type { ExposureOptions } from './routing/resolve.ts';
import type { ExposureSettings } from '../config/exposure-settings.ts';
import { parseReservedHosts } from '../config/reserved-hosts.ts';
import { type Settings, settingsSchema } from '../config/settings.ts';
import type { Platform } from './platforms.ts';
import { choosePreviewDefaults, type PreviewDefaultOptions } from './preview-defaults.ts';
import { chooseSignIn, type SignInOptions } from './sign-in.ts';
import { type Limit, LIMIT_FLAGS } from './limit-flags.ts';

/** Whatever is left out stays as the last `install` set it. */
export interface InstallOptions extends PreviewDefaultOptions, SignInOptions {
  exposure?: ExposureOptions;
  ttl?: string;
  /** How long a preview may go unused. It starts the shared gate. Empty for no such time. */
  sleepAfter?: string;
  limits?: Partial<Record<Limit, string | number>>;
  clusterKinds?: string[];
  customKinds?: string[];
  autoscaled?: boolean;
  assignedUsers?: boolean;
  allowMetadata?: boolean;
  expireBases?: boolean;
  /** Each as `HOST=OWNER/REPO:NAME[:ENDPOINT]`. */
  reservedHosts?: string[];
  nodeImage?: string;
  /** The prefix for built images. Empty for none. */
  registry?: string;
  /** By host, added to the earlier ones. `false` removes them all. */
  pullLogins?: Record<string, RegistryLogin> | false;
  nodesPullFrom?: string[];
  /** Who may act as the confined credential, as the API server names them. */
  oidcUsers?: string[];
  oidcGroups?: string[];
}

const FLAGS: Record<string, string> = {
  ...LIMIT_FLAGS,
  ttl: '--ttl',
  node: '--node-image',
  users: '--oidc-user',
  groups: '--oidc-group',
};

/** What `install` found in the cluster. */
interface Found {
  exposure: ExposureSettings;
  platforms: Platform[];
  apiServerPort?: number;
}

/** An option wins over what a newly recognised platform needs, and that over the previous setting. */
export function chooseSettings(
  options: InstallOptions,
  { exposure, platforms, apiServerPort }: Found,
  previous: Settings | undefined,
): Settings {
  const fresh = platforms.filter(({ name }) => !previous?.platforms.includes(name));
  const implied = Object.fromEntries(fresh.flatMap(({ needs }) => (needs ? [[needs.setting, true]] : [])));
  const given = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined);
  const signIn = chooseSignIn(options, options.exposure?.access, previous?.signIn);
  const parsed = settingsSchema.safeParse({
    ...previous,
    // Every unlisted host derives from it, so a new one would move them all.
    salt: previous?.salt ?? randomBytes(32).toString('hex'),
    exposure,
    ttl: options.ttl ?? previous?.ttl,
    gate: chooseGateSettings(options, previous) ?? (signIn && {}),
    signIn,
    limits: { ...previous?.limits, ...Object.fromEntries(given) },
    clusterKinds: options.clusterKinds ?? previous?.clusterKinds,
    customKinds: options.customKinds ?? previous?.customKinds,
    ...choosePreviewDefaults(options, previous),
    platforms: platforms.map(({ name }) => name),
    autoscaled: options.autoscaled ?? implied.autoscaled ?? previous?.autoscaled,
    assignsUsers: options.assignedUsers ?? implied.assignsUsers ?? previous?.assignsUsers,
    egress: { allowsMetadata: options.allowMetadata ?? previous?.egress.allowsMetadata, apiServerPort },
    registry: options.registry
      ? checkedPrefix(options.registry)
      : options.registry === ''
        ? undefined
        : previous?.registry,
    pullLogins: options.pullLogins === false ? {} : { ...previous?.pullLogins, ...byHost(options.pullLogins) },
    nodesPullFrom: options.nodesPullFrom?.map(registryHost) ?? previous?.nodesPullFrom,
    basesExpire: options.expireBases ?? previous?.basesExpire,
    reservedHosts: options.reservedHosts ? parseReservedHosts(options.reservedHosts) : previous?.reservedHosts,
    images: { ...previous?.images, node: options.nodeImage ?? previous?.images.node },
    oidc: { users: options.oidcUsers ?? previous?.oidc.users, groups: options.oidcGroups ?? previous?.oidc.groups },
  });
  if (!parsed.success) {
    throw new InputError(
      parsed.error.issues.map(({ path, message }) => ({
        message: `${FLAGS[String(path[1] ?? path[0])] ?? path.join('.')} ${message}.`,
      })),
    );
  }
  return withinLifetime(parsed.data, options);
}

function chooseGateSettings(options: InstallOptions, previous: Settings | undefined): Settings['gate'] {
  const sleepAfter = options.sleepAfter ?? previous?.gate?.sleepAfter;
  if (sleepAfter) parseDuration(sleepAfter, '--sleep-after');
  return sleepAfter ? { sleepAfter } : undefined;
}

function byHost(logins: Record<string, RegistryLogin> = {}): Record<string, RegistryLogin> {
  return Object.fromEntries(Object.entries(logins).map(([key, login]) => [registryHost(key), login]));
}

function withinLifetime(settings: Settings, options: InstallOptions): Settings {
  const { ttl, limits } = settings;
  if (parseDuration(ttl, '--ttl') <= parseDuration(limits.maxTtl, '--max-ttl')) return settings;
  if (!options.ttl) return { ...settings, ttl: limits.maxTtl };
  throw new InputError(`--ttl ${ttl} is above the longest lifetime, ${limits.maxTtl}. Raise that with --max-ttl.`);
}
