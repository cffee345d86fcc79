import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Secret } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { parseDuration } from '../model/duration.ts';
import { InputError, SlipwayError } from '../model/errors.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { hasCode } from '../kube/errors.ts';
import type { Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { authority } from '../routing/hosts.ts';
import { readSettings } from '../state/settings.ts';
import { asAdministrators } from './administrator.ts';
import {
  clusterAuthority,
  currentEntry,
  findApiServer,
  firstThatAnswers,
  kubeconfigOf,
  type ServerEntry,
  withEntry,
} from './api-server.ts';
import { isConfined, isDeployer } from './confinement.ts';
import { DEPLOYER, deployerName, installationLabels } from '../kube/installation.ts';

export const TOKEN_NAME = `${DEPLOYER}-token`;
const SHORTEST = 600_000;
/** The API server reloads policies every second, and trusts a token that it has seen for ten. */
const SETTLING = { retries: 100, factor: 1, minTimeout: 150 };
/** A new token may take a moment to be known to each API server. */
const SIGN_IN_TRIES = 25;

export interface CredentialOptions {
  /** The API server's address as CI reaches it. Default: as this kubeconfig has it. */
  server?: string;
  /** Such as `90d`. Default: valid until it is rotated. */
  expires?: string;
  /** End every token that was issued before. */
  rotate?: boolean;
  /** Hold no token: the caller signs in by OIDC. */
  oidc?: boolean;
}

export interface Credential {
  kubeconfig: object;
  /** As the cluster granted it, which may be sooner than was asked. */
  expiresAt?: string;
}

interface Token {
  token: string;
  expiresAt?: string;
}

/** A kubeconfig for the confined credential. A token is handed out only once the cluster is seen to confine it. */
export async function issueCredential(cluster: Cluster, options: CredentialOptions = {}): Promise<Credential> {
  const lifetime = options.expires === undefined ? undefined : parseDuration(options.expires, '--expires');
  if (lifetime && lifetime < SHORTEST) throw new InputError('--expires must be at least 10m.');
  if (options.server !== undefined && !(/^https:\/\//.test(options.server) && URL.canParse(options.server))) {
    throw new InputError(`--server must be an https:// address, not ${JSON.stringify(options.server)}.`);
  }
  const { oidc } = await readSettings(cluster);
  if (options.oidc && !oidc.users.length && !oidc.groups.length) {
    throw new InputError('Nobody may sign in by OIDC yet. Run `slipway install` with --oidc-user or --oidc-group.');
  }
  const { systemNamespace } = cluster;
  const ways = await findWays(cluster, options.server);
  if (options.oidc) {
    const user = { as: deployerName(systemNamespace) };
    return { kubeconfig: kubeconfigOf(ways.answering ?? ways.assumed, user, systemNamespace) };
  }
  const { token, expiresAt } = await tokenOf(cluster, lifetime, options.rotate).catch((error: unknown) =>
    Promise.reject(asAdministrators(error, 'Issuing a credential')),
  );
  return { kubeconfig: kubeconfigOf(await tryToken(cluster, token, ways), { token }, systemNamespace), expiresAt };
}

/** The ways to the API server. A kubeconfig from Rancher, Teleport or Connect Gateway leads to a proxy in front of it. */
interface Ways {
  /** The administrator's. */
  current: ServerEntry;
  /** CI's, if the administrator's address is no proxy. */
  assumed: ServerEntry;
  /** CI's, with the API server's own authority. Absent without `--server`. */
  direct?: ServerEntry;
  /** CI's, with the authority that was seen to fit. It is looked for only where there is a choice. */
  answering?: ServerEntry;
}

async function findWays(cluster: Cluster, server: string | undefined): Promise<Ways> {
  const current = await currentEntry(cluster.client);
  if (!server) return { current, assumed: current };
  // These two describe the way to the administrator's own address.
  const assumed = { ...current, server, 'tls-server-name': undefined, 'proxy-url': undefined };
  const ownAuthority = await clusterAuthority(cluster);
  const direct = { server, 'certificate-authority-data': ownAuthority };
  if (ownAuthority === current['certificate-authority-data']) return { current, assumed, direct };
  return { current, assumed, direct, answering: await firstThatAnswers(cluster, [direct, assumed, { server }]) };
}

/** Sees the cluster confine the token, and returns the way that CI should take. */
async function tryToken(cluster: Cluster, token: string, ways: Ways): Promise<ServerEntry> {
  const { current, assumed, direct, answering } = ways;
  const first = answering ?? current;
  if (await takesToken(cluster, first, token)) {
    await withEntry(cluster, first, { token }, awaitConfinement);
    return answering ?? assumed;
  }
  if (!direct || answering) throw await refusedToken(cluster, first);
  if (await firstThatAnswers(cluster, [direct])) return tryToken(cluster, token, { ...ways, answering: direct });

  // Only CI reaches that address, so the policies are tried through the proxy, under the account's name.
  const impersonated = cluster.impersonating(deployerName(cluster.systemNamespace));
  try {
    const confined = under(impersonated, cluster.client.signal);
    if (await isDeployer(confined)) return await awaitConfinement(confined).then(() => direct);
  } finally {
    await impersonated.close();
  }
  throw new SlipwayError(
    `${current.server} does not take the token, and ${direct.server} does not answer from here with a certificate that could be trusted. So the token can't be seen to be confined. Run this on a machine that reaches that address.`,
  );
}

function takesToken(cluster: Cluster, entry: ServerEntry, token: string): Promise<boolean> {
  return withEntry(cluster, entry, { token }, async (confined) => {
    for (let tries = 0; tries < SIGN_IN_TRIES; tries++) {
      if (await isDeployer(confined)) return true;
      await sleep(SETTLING.minTimeout);
    }
    return false;
  });
}

async function refusedToken({ client }: Cluster, { server }: ServerEntry): Promise<Error> {
  const {
    addresses: [address],
    port,
  } = await findApiServer(client);
  const hint = address ? ` Within its own network it is https://${authority(address, port ?? 443)}.` : '';
  return new SlipwayError(
    `${server} does not take a ServiceAccount's token. The proxies of Rancher, Teleport and Connect Gateway never do. Give the API server's own address with --server.${hint}`,
  );
}

async function tokenOf({ client, systemNamespace }: Cluster, lifetime?: number, rotate?: boolean): Promise<Token> {
  const ref = { ...TYPES.secret, name: TOKEN_NAME, namespace: systemNamespace };
  if (rotate) await client.delete(ref);
  const { metadata } = await client.apply({
    ...TYPES.secret,
    metadata: {
      name: TOKEN_NAME,
      namespace: systemNamespace,
      labels: installationLabels(systemNamespace),
      annotations: { 'kubernetes.io/service-account.name': DEPLOYER },
    },
    type: 'kubernetes.io/service-account-token',
  });
  if (lifetime) {
    // Bound to the Secret, so that a rotation ends this kind of token too.
    const boundObjectRef = { ...TYPES.secret, name: TOKEN_NAME, uid: metadata.uid };
    const { status } = await client.request<{ status: { token: string; expirationTimestamp: string } }>({
      method: 'POST',
      path: `${await client.path({ ...TYPES.serviceAccount, name: DEPLOYER, namespace: systemNamespace })}/token`,
      body: { spec: { expirationSeconds: Math.round(lifetime / 1000), boundObjectRef } },
    });
    return { token: status.token, expiresAt: status.expirationTimestamp };
  }
  return pRetry(
    async () => {
      const token = (await client.get<Raw<V1Secret>>(ref))?.data?.token;
      if (token) return { token: atob(token) };
      throw new SlipwayError(`The cluster put no token into the Secret ${TOKEN_NAME}. Ask for one with --expires.`);
    },
    { ...SETTLING, signal: client.signal },
  );
}

async function awaitConfinement(confined: Cluster): Promise<void> {
  const check = async (): Promise<void> => {
    if (await isConfined(confined)) return;
    throw new SlipwayError(
      "The cluster does not enforce Slipway's admission policies, so no credential was issued. Run `slipway install` again, and see that the API server's ValidatingAdmissionPolicy plugin is on.",
    );
  };
  await pRetry(check, {
    ...SETTLING,
    signal: confined.client.signal,
    shouldRetry: ({ error }) => hasCode(error, 401) || error.name === 'SlipwayError',
  });
}
