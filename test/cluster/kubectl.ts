import { join } from 'node:path';
import { execa } from 'execa';
import { paths } from './layout.ts';

const run = (args: string[], input?: string): Promise<{ stdout: string }> =>
  execa(join(paths.bin, 'kubectl'), args, {
    input,
    env: { KUBECONFIG: paths.kubeconfig, KUBECACHEDIR: join(paths.state, 'kubectl-cache') },
  });

/** Runs kubectl as the cluster's administrator, and returns what it printed. Rejects if it fails. */
export async function kubectl(...args: string[]): Promise<string> {
  return (await run(args)).stdout;
}

export async function kubectlJson<T>(...args: string[]): Promise<T> {
  return JSON.parse(await kubectl(...args, '-o', 'json')) as T;
}

/** Applies the objects in order. */
export async function kubectlApply(...objects: object[]): Promise<void> {
  await run(['apply', '--server-side', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
}

/** Creates the object, and returns it as the API server answered. */
export async function kubectlCreate<T>(object: object, ...flags: string[]): Promise<T> {
  return JSON.parse(
    (await run(['create', '--validate=false', '-o', 'json', '-f', '-', ...flags], JSON.stringify(object))).stdout,
  ) as T;
}
