import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { type PluginCredential, runExecPlugin } from './exec-plugin.ts';
import type { KubeconfigCluster, KubeconfigUser } from './kubeconfig.ts';

/**
 * Adds to a request what kubectl would and the client library does not: a token from `tokenFile` or from a credential
 * plugin, and the groups to impersonate. The library calls it for each session and each tunnel to a pod.
 */
export class Authenticator {
  readonly #cluster: KubeconfigCluster;
  readonly #signal?: AbortSignal;
  #fromPlugin?: Promise<PluginCredential>;

  constructor(cluster: KubeconfigCluster, signal?: AbortSignal) {
    this.#cluster = cluster;
    this.#signal = signal;
  }

  isAuthProvider(): boolean {
    return true;
  }

  async applyAuthentication(user: KubeconfigUser, options: RequestOptions): Promise<void> {
    const headers = options.headers as OutgoingHttpHeaders;
    if (user.impersonateGroups?.length) headers['Impersonate-Group'] = user.impersonateGroups;
    if (user.impersonateUid) headers['Impersonate-Uid'] = user.impersonateUid;
    const { token, clientCertificateData, clientKeyData } = await this.#credentialOf(user);
    if (token) headers.Authorization = `Bearer ${token}`;
    if (clientCertificateData) Object.assign(options, { cert: clientCertificateData, key: clientKeyData });
  }

  async #credentialOf({ token, tokenFile, plugin }: KubeconfigUser): Promise<PluginCredential> {
    if (token) return { token };
    if (tokenFile) return { token: await readTokenFile(tokenFile) };
    if (!plugin) return {};
    const cached = this.#fromPlugin;
    const credential = await cached?.catch(() => undefined);
    const hasExpired = Date.parse(credential?.expirationTimestamp ?? '') <= Date.now();
    if (credential && !hasExpired) return credential;
    // Of several callers at once, only the first runs the plugin, which may ask its user a question.
    if (this.#fromPlugin === cached) this.#fromPlugin = runExecPlugin(plugin, this.#cluster, this.#signal);
    return this.#fromPlugin!;
  }
}

async function readTokenFile(file: string): Promise<string> {
  const token = (await readFile(file, 'utf8')).trim();
  if (!token) throw new Error(`The tokenFile ${file} is empty.`);
  return token;
}
