import { existsSync } from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
// The package's index pulls in every generated API class, which would double the start-up time.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError, messageOf } from '../model/errors.ts';

export interface KubeconfigOptions {
  /** A kubeconfig's text. Default: the files in `KUBECONFIG`, `~/.kube/config`, or the pod's service account. */
  kubeconfig?: string;
  /** A kubeconfig's path. */
  kubeconfigFile?: string;
  context?: string;
}

/** Reads the kubeconfig anew, with no cached credential. */
export function loadKubeconfig(options: KubeconfigOptions): KubeConfig {
  const config = read(options);
  if (options.context) config.setCurrentContext(options.context);
  const cluster = config.getCurrentCluster();
  // This context is the library's own guess for when it finds no file.
  if (config.getCurrentContext() === 'loaded-context' || !config.contexts.length) {
    throw new InputError('No kubeconfig was found. Set KUBECONFIG, or create ~/.kube/config.');
  }
  if (!cluster) {
    const names = config.contexts.map(({ name }) => name).join(', ');
    const wanted = config.getCurrentContext();
    throw new InputError(
      `The kubeconfig has no ${wanted ? `usable context "${wanted}"` : 'current context'}. It has: ${names}.`,
    );
  }
  const exec = config.getCurrentUser()?.exec;
  if (exec) {
    // Credential plugins read the protocol's version from this variable, which the library doesn't set.
    const spec = {
      interactive: false,
      ...(exec.provideClusterInfo && {
        cluster: { server: cluster.server, 'certificate-authority-data': cluster.caData },
      }),
    };
    const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });
    exec.env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }];
  }
  return config;
}

function read({ kubeconfig, kubeconfigFile }: KubeconfigOptions): KubeConfig {
  const config = new KubeConfig();
  const files = kubeconfigFile ? [kubeconfigFile] : process.env.KUBECONFIG?.split(delimiter).filter(Boolean);
  try {
    if (kubeconfig) config.loadFromString(kubeconfig);
    else if (files?.length) merge(config, files);
    else config.loadFromDefault();
  } catch (error) {
    // A YAML error goes on to quote the file, credentials included.
    throw new InputError(`The kubeconfig can't be read: ${messageOf(error).split('\n')[0]}`);
  }
  return config;
}

/** As kubectl: the first file to set a value wins. The library lets the last context win and refuses repeated names. */
function merge(config: KubeConfig, files: string[]): void {
  if (!files.some((file) => existsSync(file))) throw new Error(`${files.join(', ')} does not exist.`);
  for (const file of files.filter((file) => existsSync(file))) {
    const part = new KubeConfig();
    part.loadFromFile(file);
    // kubectl looks for a plugin's relative path from the kubeconfig, and the library from the working folder.
    for (const { exec } of part.users)
      if (exec?.command?.includes('/')) exec.command = resolve(dirname(file), exec.command);
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;
  }
}
