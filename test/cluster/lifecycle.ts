import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { get } from 'node:https';
import { join } from 'node:path';
import { builderDaemons, builderReady, writeBuilderFiles } from './builder.ts';
import { writeCredentials } from './credentials.ts';
import { apiClients, firstDaemons, writeDaemonFiles } from './daemons.ts';
import { installEdge } from './edge.ts';
import { pushStockImages } from './images.ts';
import { kubectlApply } from './kubectl.ts';
import { clusterName, network, paths } from './layout.ts';
import { requireLinuxRoot } from './prerequisites.ts';
import { crashDaemon, createSandbox, destroySandbox, sandboxPid, startDaemon } from './sandbox.ts';
import { ensureTools } from './tools.ts';
import { exclusively, until } from './waiting.ts';

const readyMark = join(paths.state, 'ready');

const storageClass = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: 'local.test/folder',
  volumeBindingMode: 'WaitForFirstConsumer',
};

export function isRunning(): boolean {
  return sandboxPid() !== undefined && existsSync(readyMark);
}

async function apiServerReady(): Promise<void> {
  const ca = await readFile(join(paths.state, 'api.crt'));
  const probe = (): Promise<boolean> =>
    new Promise((resolve, reject) => {
      get(
        `https://${network.node}:6443/readyz`,
        { ca, agent: false, signal: AbortSignal.timeout(10_000) },
        (response) => resolve(response.resume().statusCode === 200),
      ).on('error', reject);
    });
  await until('the API server', probe);
}

async function startDaemons(daemons: Record<string, string[]>): Promise<void> {
  for (const [name, command] of Object.entries(daemons)) await startDaemon(name, command);
}

async function boot(): Promise<void> {
  await createSandbox();
  await Promise.all([writeCredentials(), writeDaemonFiles(), writeBuilderFiles()]);
  await startDaemons(firstDaemons);
  await Promise.all([pushStockImages(), apiServerReady()]);
  await startDaemons({ ...apiClients, ...builderDaemons });
  await Promise.all([installEdge(), kubectlApply(storageClass), builderReady()]);
  await writeFile(readyMark, '');
}

/** Starts the cluster unless it is running. Returns whether this call started it. */
export async function startCluster(): Promise<boolean> {
  requireLinuxRoot();
  return exclusively(clusterName, async () => {
    if (isRunning()) return false;
    await Promise.all([ensureTools(), destroySandbox()]);
    console.error('Starting the local cluster');
    try {
      await boot();
    } catch (error) {
      // The folder stays, for its logs.
      const pid = sandboxPid();
      if (pid) process.kill(pid, 'SIGKILL');
      throw error;
    }
    return true;
  });
}

export async function stopCluster(): Promise<void> {
  requireLinuxRoot();
  await exclusively(clusterName, destroySandbox);
}

/** Kills the API server, and returns when its successor is ready. Objects and pods stay. */
export async function restartApiServer(): Promise<void> {
  await crashDaemon('kube-apiserver');
  await apiServerReady();
}

/** Says why *.localhost URLs won't reach this cluster, if they won't. */
export async function loopbackProblem(): Promise<string | undefined> {
  const taken = JSON.parse(await readFile(join(paths.state, 'taken-ports.json'), 'utf8')) as string[];
  if (taken.length === 0) return undefined;
  return `Another program listens on ${taken.join(', ')}, so *.localhost URLs lead there and not to this cluster.
Stop that program and restart the cluster, or go straight to the node: curl --connect-to ::${network.node}: URL`;
}
