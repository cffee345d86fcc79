import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import type { KubeconfigCluster, ExecPlugin } from './kubeconfig.ts';

/** What a credential plugin answers: the `status` of an ExecCredential. */
export interface PluginCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

const [STDIN, STDERR] = [0, 2];

/**
 * Runs a kubeconfig's credential plugin as kubectl does. The client library's own way hides what the plugin prints and
 * gives it no terminal, so one that asks for a code or a password seems to hang.
 */
export async function runExecPlugin(
  plugin: ExecPlugin,
  cluster: KubeconfigCluster,
  signal?: AbortSignal,
): Promise<PluginCredential> {
  const name = `The credential plugin ${plugin.command}`;
  const interactive = plugin.interactiveMode !== 'Never' && isatty(STDIN);
  if (plugin.interactiveMode === 'Always' && !interactive) {
    throw new Error(`${name} needs a terminal (interactiveMode: Always), and the standard input is none.`);
  }
  const spec = { interactive, cluster: plugin.provideClusterInfo ? await clusterInfoOf(cluster) : undefined };
  const child = spawn(plugin.command, plugin.args ?? [], {
    signal,
    env: {
      ...process.env,
      ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec }),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', isatty(STDERR) ? 'inherit' : 'pipe'],
  });
  // Without a terminal, as in the portal, whoever reads the error may never see the standard error stream.
  let printed = '';
  child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
    process.stderr.write(chunk);
    printed = (printed + chunk).slice(-1000);
  });
  try {
    const [output, [exitCode, endedBy]] = await Promise.all([text(child.stdout!), once(child, 'close')]);
    if (exitCode !== 0) throw new Error(`${name} ended with ${endedBy ?? `exit code ${exitCode}`}. ${printed}`);
    return credentialIn(output, name);
  } catch (cause) {
    // A program that the plugin started may still hold the pipes, which would keep this process alive.
    child.stdout?.destroy();
    child.stderr?.destroy();
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    throw new Error(`${name} is not installed. ${plugin.installHint ?? ''}`, { cause });
  }
}

function credentialIn(output: string, name: string): PluginCredential {
  try {
    const { status } = JSON.parse(output) as { status: PluginCredential };
    if (status.token || status.clientCertificateData) return status;
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  throw new Error(`${name} printed no ExecCredential with a token or a certificate.`);
}

async function clusterInfoOf(cluster: KubeconfigCluster): Promise<object> {
  return {
    server: cluster.server,
    'certificate-authority-data': cluster.caData ?? (cluster.caFile && (await readFile(cluster.caFile, 'base64'))),
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'tls-server-name': cluster.tlsServerName,
    'proxy-url': cluster.proxyUrl,
    config: cluster.pluginConfig,
  };
}
