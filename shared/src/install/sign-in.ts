import { BlockList, isIPv4 } from 'node:net';
import * as z from 'zod';
import type { Settings } from '../config/settings.ts';
import { SIGNED_IN_PATH, type SignInConfig } from '../model/access.ts';
import { InputError } from '../model/errors.ts';
import { parseFlags } from '../routing/flags.ts';
import { gateUrlOf, isLocalName } from '../routing/hosts.ts';

/** A repeatable flag. An empty value stands for no entry, and so empties the list. */
function listFlag(entry: z.ZodType<string, string>): z.ZodType<string[], string[]> {
  return z
    .array(z.string())
    .transform((list) => [...new Set(list.map((text) => text.trim()).filter(Boolean))])
    .pipe(z.array(entry));
}

const serverFlag = (error: string): z.ZodType<string, string> =>
  z
    .string()
    .refine((text) => /^https?:\/\/[^\s?#@]+$/.test(text) && URL.canParse(text), { error, abort: true })
    .refine((text) => text.startsWith('https:') || isPrivate(new URL(text).hostname), {
      error: 'must start with https://, as the client secret is sent there',
    });

const FLAGS = {
  signInClientId: z.string().trim().min(1, { error: "can't be empty" }),
  signInOrg: listFlag(z.string().regex(/^\w[\w-]*$/, { error: "must be an organisation's name, such as acme" })),
  signInTeam: listFlag(
    z.string().regex(/^\w[\w-]*\/\w[\w.-]*$/, { error: "must be ORG/TEAM as in the team's URL, such as acme/design" }),
  ),
  signInGroup: listFlag(z.string()),
  signInEmailDomain: listFlag(
    z
      .string()
      .toLowerCase()
      .transform((text) => text.replace(/^@/, ''))
      .pipe(z.string().regex(/^[a-z0-9-]+(\.[a-z0-9-]+)+$/, { error: 'must be a domain, such as acme.example' })),
  ),
  signInGroupsClaim: z.string().min(1, { error: "can't be empty" }),
  signInScope: listFlag(z.string()),
  signInGithubUrl: serverFlag('must be a URL, such as https://github.acme.example').transform(
    (text) => new URL(text).origin,
  ),
};

const issuerFlag = serverFlag("must be github, or an OIDC issuer's URL such as https://accounts.google.com");

/** What is left out stays as it was, as long as the provider does. */
export interface SignInOptions extends Partial<z.input<z.ZodObject<typeof FLAGS>>> {
  /** `github`, or the URL of an OIDC issuer. `false` ends sign-in. */
  signIn?: string | false;
  signInClientSecret?: string;
}

/** `access` is the value of `--access`, if this run gives one. */
export function chooseSignIn(
  options: SignInOptions,
  access: string | undefined,
  previous: Settings['signIn'],
): Settings['signIn'] {
  const flags = parseFlags(FLAGS, { ...options });
  const provider = options.signIn ?? previous?.provider;
  if (provider === false || provider === undefined) {
    if (Object.values(flags).every((value) => value === undefined)) return undefined;
    throw new InputError('The --sign-in-… flags need --sign-in github or --sign-in ISSUER_URL.');
  }
  if (provider !== 'github') parseFlags({ signIn: issuerFlag }, { signIn: provider });
  // A name in one provider's list means someone else at another.
  const isSame =
    previous?.provider === provider && (flags.signInGithubUrl ?? previous.githubUrl) === previous.githubUrl;
  const kept = isSame ? previous : undefined;
  const clientId = flags.signInClientId ?? kept?.clientId;
  const signIn = {
    provider,
    githubUrl: flags.signInGithubUrl ?? kept?.githubUrl,
    orgs: flags.signInOrg ?? kept?.orgs ?? [],
    teams: flags.signInTeam ?? kept?.teams ?? [],
    groups: flags.signInGroup ?? kept?.groups ?? [],
    emailDomains: flags.signInEmailDomain ?? kept?.emailDomains ?? [],
    groupsClaim: flags.signInGroupsClaim ?? kept?.groupsClaim ?? 'groups',
    scopes: flags.signInScope ?? kept?.scopes ?? [],
    isDefault: access ? access === 'team' : (previous?.isDefault ?? true),
  };
  checkLists(signIn);
  return { ...signIn, clientId: clientId ?? '' };
}

function checkLists({
  provider,
  githubUrl,
  orgs,
  teams,
  groups,
  emailDomains,
}: Omit<SignInConfig, `client${string}`>): void {
  if (provider === 'github' && groups.length)
    throw new InputError('--sign-in-group is for an OIDC issuer. For GitHub, use --sign-in-team ORG/TEAM.');
  if (provider !== 'github' && (orgs.length || teams.length || githubUrl)) {
    throw new InputError(
      '--sign-in-org, --sign-in-team and --sign-in-github-url are for GitHub. For an OIDC issuer, use --sign-in-group or --sign-in-email-domain.',
    );
  }
  if ([orgs, teams, groups, emailDomains].some((list) => list.length)) return;
  const lists = provider === 'github' ? '--sign-in-org, --sign-in-team' : '--sign-in-group';
  throw new InputError(
    `Say who may sign in, with ${lists} or --sign-in-email-domain. Otherwise anyone with an account there could.`,
  );
}

/** The settings with the client secret, which only the gate keeps: CI's credential can read the settings. */
export function signInConfigOf(
  { signIn, exposure }: Settings,
  { signInClientSecret }: SignInOptions,
  previous: SignInConfig | undefined,
): SignInConfig | undefined {
  if (!signIn) {
    if (exposure.access !== 'team') return undefined;
    throw new InputError('--access team needs --sign-in. Set that up, or choose another --access.');
  }
  const { isDefault: _, ...config } = signIn;
  const isSameClient = (['provider', 'githubUrl', 'clientId'] as const).every((key) => previous?.[key] === config[key]);
  const clientSecret = signInClientSecret?.trim() || (isSameClient ? previous?.clientSecret : undefined);
  if (config.clientId && clientSecret) return { ...config, clientSecret };
  throw new InputError(
    `Register an OAuth client whose redirect URL is ${gateUrlOf(exposure)}${SIGNED_IN_PATH}. Then give its ID as ` +
      '--sign-in-client-id, and its secret in the variable SLIPWAY_SIGN_IN_CLIENT_SECRET.',
  );
}

export function notesOnSignIn({ signIn, exposure }: Settings, previous: Settings | undefined): string[] {
  if (!signIn) {
    const note = 'Sign-in has ended. Previews with "access: team" now open only to their token or a guest link.';
    return previous?.signIn ? [note] : [];
  }
  if (previous?.signIn?.clientId === signIn.clientId && previous.exposure.domain === exposure.domain) return [];
  const isExposed = exposure.tls.mode === 'none' && !isLocalName(exposure.domain);
  return [
    `The OAuth client for sign-in must have the redirect URL ${gateUrlOf(exposure)}${SIGNED_IN_PATH}.`,
    ...(signIn.isDefault ? ['New environments get "access: team". Those that exist keep their access.'] : []),
    ...(isExposed ? ['Without TLS, whoever can watch the network can take over a session. See --tls.'] : []),
  ];
}

/** Whether a host is on this machine, in the cluster or in a private network. */
function isPrivate(hostname: string): boolean {
  if (!isIPv4(hostname)) return isLocalName(hostname) || /\.svc(\.cluster\.local)?$/.test(hostname);
  const ranges = new BlockList();
  for (const [network, bits] of Object.entries({ '127.0.0.0': 8, '10.0.0.0': 8, '172.16.0.0': 12, '192.168.0.0': 16 }))
    ranges.addSubnet(network, bits);
  return ranges.check(hostname);
}
