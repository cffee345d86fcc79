import { InputError } from '../model/errors.ts';
import { KubeClient } from './client.ts';
import { issuingInstallation } from './issued-kubeconfig.ts';
import { openSession, type SessionOptions } from './session.ts';
import { Transport } from './transport.ts';
import { Masker } from '../model/masker.ts';

export const DEFAULT_SYSTEM_NAMESPACE = 'slipway-system';

export interface ConnectOptions extends SessionOptions {
  /** Where the installation's settings are. Default: `SLIPWAY_SYSTEM_NAMESPACE`, or the one that issued the kubeconfig. */
  systemNamespace?: string;
}

/** One installation of Slipway on one cluster. */
export interface Cluster {
  client: KubeClient;
  systemNamespace: string;
  /** Knows the secret values that the running command has come across. */
  masker: Masker;
  /** A new connection with the same kubeconfig, which acts as this user. The caller closes it. */
  impersonating(user: string): Cluster;
  close(): Promise<void>;
}

/** Opens no connection, and reports no trouble with the kubeconfig, until the first request. */
export function connect(options: ConnectOptions = {}): Cluster {
  const systemNamespace =
    options.systemNamespace ||
    process.env.SLIPWAY_SYSTEM_NAMESPACE ||
    issuingInstallation(options) ||
    DEFAULT_SYSTEM_NAMESPACE;
  if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(systemNamespace)) {
    throw new InputError(`${JSON.stringify(systemNamespace)} is not a valid name for the system namespace.`);
  }
  const transport = new Transport((signal) => openSession(options, signal));
  return {
    client: new KubeClient(transport),
    systemNamespace,
    masker: new Masker(),
    impersonating: (impersonate) => connect({ ...options, systemNamespace, impersonate }),
    close: () => transport.close(),
  };
}

/** The same cluster, with every request under this signal as well as any that it had. */
export function under(cluster: Cluster, signal: AbortSignal | undefined): Cluster {
  return signal ? { ...cluster, client: cluster.client.under(signal) } : cluster;
}
