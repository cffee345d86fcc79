import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node';
// The package's index pulls in every generated API class, which would double the start-up time.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import { InputError, messageOf } from '../model/errors.ts';

export interface KubeconfigOptions {
  /** A kubeconfig's text. Default: the files in `KUBECONFIG`, `~/.kube/config`, or the pod's service account. */
  kubeconfig?: string;
  /** A kubeconfig's path. */
  kubeconfigFile?: string;
  context?: string;
}

export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  provideClusterInfo?: boolean;
  installHint?: string;
}

/** The client library's user, with the settings that kubectl reads and the library drops or gets wrong. */
export interface KubeconfigUser extends User {
  tokenFile?: string;
  plugin?: ExecPlugin;
  impersonateGroups?: string[];
  impersonateUid?: string;
}

export interface KubeconfigCluster extends Cluster {
  /** What the kubeconfig has to tell a credential plugin about this cluster. */
  pluginConfig?: unknown;
}

/** The parts of a kubeconfig file that are read here. */
interface KubeconfigFile {
  users?: {
    name?: string;
    user?: { tokenFile?: string; exec?: ExecPlugin; 'as-groups'?: string[]; 'as-uid'?: string };
  }[];
  clusters?: { name?: string; cluster?: { extensions?: { name: string; extension: unknown }[] } }[];
}

/** Reads the kubeconfig anew, with no cached credential. */
export function loadKubeconfig(options: KubeconfigOptions): KubeConfig {
  const config = read(options);
  if (options.context) config.setCurrentContext(options.context);
  // This context is the library's own guess for when it finds no file.
  if (config.getCurrentContext() === 'loaded-context' || !config.contexts.length) {
    throw new InputError('No kubeconfig was found. Set KUBECONFIG, or create ~/.kube/config.');
  }
  const wanted = config.getCurrentContext();
  if (!config.getCurrentCluster()) {
    const names = config.contexts.map(({ name }) => name).join(', ');
    throw new InputError(
      `The kubeconfig has no ${wanted ? `usable context "${wanted}"` : 'current context'}. It has: ${names}.`,
    );
  }
  // For a context without a user, the library would not even trust the cluster's certificate authority.
  if (!config.getCurrentUser()) config.users.push({ name: config.getContextObject(wanted)!.user });
  return config;
}

function read({ kubeconfig, kubeconfigFile }: KubeconfigOptions): KubeConfig {
  const config = new KubeConfig();
  const named = kubeconfigFile
    ? [kubeconfigFile]
    : (process.env.KUBECONFIG ?? '').split(path.delimiter).filter(Boolean);
  const files = (named.length ? named : [path.join(homedir(), '.kube', 'config')]).filter((file) => existsSync(file));
  try {
    if (kubeconfig) add(config, kubeconfig, process.cwd());
    else if (files.length) for (const file of files) add(config, readFileSync(file, 'utf8'), path.dirname(file));
    else if (named.length) throw new Error(`${named.join(', ')} does not exist.`);
    else config.loadFromDefault();
  } catch (error) {
    // A YAML error goes on to quote the file, credentials included.
    throw new InputError(`The kubeconfig can't be read: ${messageOf(error).split('\n')[0]}`);
  }
  return config;
}

/**
 * Merges one file in as kubectl does: the first file to set a value wins, paths start at the file's folder, and an
 * empty file or a broken entry that nothing uses does no harm.
 */
function add(config: KubeConfig, text: string, folder: string): void {
  const file = (parse(text, { uniqueKeys: false, merge: true, logLevel: 'error' }) ?? {}) as KubeconfigFile;
  const part = new KubeConfig();
  part.loadFromString(JSON.stringify(file), { onInvalidEntry: 'filter' });
  part.makePathsAbsolute(folder);
  config.clusters.push(...part.clusters.map((cluster) => completeCluster(cluster, file)));
  config.users.push(...part.users.map((user) => completeUser(user, file, folder)));
  config.contexts.push(...part.contexts);
  config.currentContext ||= part.currentContext;
}

function completeCluster(cluster: Cluster, { clusters }: KubeconfigFile): KubeconfigCluster {
  const { extensions } = clusters?.find(({ name }) => name === cluster.name)?.cluster ?? {};
  const scheme = cluster.caData || cluster.caFile || cluster.skipTLSVerify ? 'https' : 'http';
  return {
    ...cluster,
    server: cluster.server.includes('://') ? cluster.server : `${scheme}://${cluster.server}`,
    pluginConfig: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

function completeUser(user: User, { users }: KubeconfigFile, folder: string): KubeconfigUser {
  const written = users?.find(({ name }) => name === user.name)?.user ?? {};
  const { exec, tokenFile } = written;
  // A command with no folder in it is looked up in PATH.
  const isPath = exec?.command && path.basename(exec.command) !== exec.command;
  return {
    ...user,
    // The file is the one that gets renewed, so it wins over a token beside it.
    token: tokenFile && existsSync(path.resolve(folder, tokenFile)) ? undefined : user.token?.trim(),
    tokenFile: tokenFile && path.resolve(folder, tokenFile),
    // The library must not see the plugin, or it would run it itself.
    exec: undefined,
    plugin: isPath ? { ...exec, command: path.resolve(folder, exec.command) } : exec,
    impersonateGroups: written['as-groups'],
    impersonateUid: written['as-uid'],
  };
}
