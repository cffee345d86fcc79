import { readFile } from 'node:fs/promises';
import type { V1Secret } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { parseDuration } from '../model/duration.ts';
import { InputError, SlipwayError } from '../model/errors.ts';
import { type Cluster, connect, under } from '../kube/cluster.ts';
import { hasCode } from '../kube/errors.ts';
import type { Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { readSettings } from '../state/settings.ts';
import { asAdministrators } from './administrator.ts';
import { isConfined } from './confinement.ts';
import { DEPLOYER, deployerName, installationLabels } from '../kube/installation.ts';

export const TOKEN_NAME = `${DEPLOYER}-token`;
const SHORTEST = 600_000;
/** The API server reloads policies every second, and trusts a token that it has seen for ten. */
const SETTLING = { retries: 100, factor: 1, minTimeout: 150 };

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
  if (options.oidc) {
    if (!oidc.users.length && !oidc.groups.length) {
      throw new InputError('Nobody may sign in by OIDC yet. Run `slipway install` with --oidc-user or --oidc-group.');
    }
    return { kubeconfig: await kubeconfigFor(cluster, { as: deployerName(cluster.systemNamespace) }, options.server) };
  }
  const { token, expiresAt } = await tokenOf(cluster, lifetime, options.rotate).catch((error: unknown) =>
    Promise.reject(asAdministrators(error, 'Issuing a credential')),
  );
  await awaitConfinement(cluster, await kubeconfigFor(cluster, { token }));
  return { kubeconfig: await kubeconfigFor(cluster, { token }, options.server), expiresAt };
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

async function awaitConfinement({ client, systemNamespace }: Cluster, kubeconfig: object): Promise<void> {
  const confined = connect({ kubeconfig: JSON.stringify(kubeconfig), systemNamespace });
  const check = async (): Promise<void> => {
    if (await isConfined(under(confined, client.signal))) return;
    throw new SlipwayError(
      "The cluster does not enforce Slipway's admission policies, so no credential was issued. Run `slipway install` again, and see that the API server's ValidatingAdmissionPolicy plugin is on.",
    );
  };
  await pRetry(check, {
    ...SETTLING,
    signal: client.signal,
    shouldRetry: ({ error }) => hasCode(error, 401) || error.name === 'SlipwayError',
  }).finally(() => confined.close());
}

async function kubeconfigFor({ client, systemNamespace }: Cluster, user: object, address?: string): Promise<object> {
  const { server, caData, caFile, skipTLSVerify, tlsServerName, proxyUrl } = (
    await client.kubeconfig()
  ).getCurrentCluster()!;
  const cluster = {
    server: address ?? server,
    'certificate-authority-data': caData ?? (caFile ? await readFile(caFile, 'base64') : undefined),
    'insecure-skip-tls-verify': skipTLSVerify || undefined,
    // These two describe the way to this kubeconfig's own address.
    ...(!address && { 'tls-server-name': tlsServerName, 'proxy-url': proxyUrl }),
  };
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: systemNamespace, cluster }],
    // Kubeconfigs that are merged keep one user of each name, so the name tells installations apart.
    users: [{ name: deployerName(systemNamespace), user }],
    contexts: [{ name: systemNamespace, context: { cluster: systemNamespace, user: deployerName(systemNamespace) } }],
    'current-context': systemNamespace,
  };
}
