import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa, type Options } from 'execa';
import { paths } from '../cluster/layout.ts';
import { addresses, adminKubeconfig, builderEnv, images, mirrorEnv, toolsPath } from './cluster.ts';

/** SLIPWAY_TEST_CLI runs the tests against another build, such as a release's. */
export const cliPath = process.env.SLIPWAY_TEST_CLI || join(import.meta.dirname, '../../cli/bin/slipway.js');
/** Goes with the cluster. */
const scratch = join(paths.state, 'scratch');

const kubeconfigOf = (systemNamespace: string) => join(scratch, `${systemNamespace}.kubeconfig`);

/** The credential that `slipway kubeconfig` gives CI, for the installation in slipway-system. */
export const confinedKubeconfig = kubeconfigOf('slipway-system');

export function uniqueRepo(name = 'app') {
  return `test-${randomBytes(4).toString('hex')}/${name}`;
}

/** A new folder with these files. An object is written as JSON, which is YAML too. Text that starts with #! gets the run bit. */
export function repository(files: Record<string, string | Uint8Array | object> = {}) {
  mkdirSync(scratch, { recursive: true });
  return writeFiles(mkdtempSync(join(scratch, 'repo-')), files);
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array | object>) {
  for (const [name, content] of Object.entries(files)) {
    const data =
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content, null, 2);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), data, { mode: String(data).startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** Runs the bundled CLI under the confined credential. It never rejects: look at `exitCode`. */
export function slipway(args: string[], { env, ...options }: Options = {}) {
  return execa(process.execPath, [cliPath, ...args], {
    reject: false,
    cwd: scratch,
    ...(options as object),
    env: {
      KUBECONFIG: confinedKubeconfig,
      PATH: toolsPath,
      GITHUB_ACTIONS: '',
      GITHUB_TOKEN: '',
      NO_COLOR: '1',
      ...mirrorEnv,
      ...builderEnv,
      ...env,
    },
  });
}

/** Installs, as the administrator, and issues that installation's confined credential. */
export async function installSlipway(systemNamespace: string, flags: string[] = [], variables = {}) {
  mkdirSync(scratch, { recursive: true });
  const env = { KUBECONFIG: adminKubeconfig, SLIPWAY_SYSTEM_NAMESPACE: systemNamespace, ...variables };
  const options = { reject: true, env };
  await slipway(['install', '--domain', 'preview.localhost', '--node-image', images.node, ...flags], options);
  const kubeconfig = kubeconfigOf(systemNamespace);
  writeFileSync(kubeconfig, (await slipway(['kubeconfig'], options)).stdout, { mode: 0o600 });
  return { kubeconfig, env: { KUBECONFIG: kubeconfig, SLIPWAY_SYSTEM_NAMESPACE: systemNamespace } };
}

/** One request to the cluster's router, whatever the URL's host resolves to. */
export function get(url: string, { body, ...options }: https.RequestOptions & { body?: string } = {}) {
  const lookup: https.RequestOptions['lookup'] = (_host, _options, done) =>
    done(null, [{ address: addresses.node, family: 4 }]);
  return new Promise<{ status: number; body: string; headers: http.IncomingHttpHeaders }>((resolve, reject) => {
    (url.startsWith('https') ? https : http)
      .request(url, { lookup, agent: false, signal: AbortSignal.timeout(20_000), ...options }, (response) => {
        text(response).then(
          (content) => resolve({ status: response.statusCode!, body: content, headers: response.headers }),
          reject,
        );
      })
      .on('error', reject)
      .end(body);
  });
}
