import { randomBytes } from 'node:crypto';
import { type Cluster, connect, down, list } from '@slipway/core';
import type { Options } from 'execa';
import { adminKubeconfig } from '../cluster.ts';
import { installSlipway, slipway } from '../slipway.ts';

/** These tests' share of the router's ports. */
export const POOL = { from: 20030, to: 20039 };

export type Installation = Awaited<ReturnType<typeof installOwn>>;

export function uniqueName(start: string) {
  return `${start}-${randomBytes(3).toString('hex')}`;
}

export function poolFlags(service: string, { from, to } = POOL) {
  return ['--l4', 'traefik', '--l4-ports', `${from}-${to}`, '--l4-service', service];
}

/** The CLI as the administrator, on one installation. */
export function asAdmin(systemNamespace: string, args: string[]) {
  return slipway(args, { env: { KUBECONFIG: adminKubeconfig, SLIPWAY_SYSTEM_NAMESPACE: systemNamespace } });
}

/** An installation that no other test uses. Its shared Service, if it has a pool, has the same name. */
export async function installOwn(start: string, { flags = [] as string[], pool = false } = {}) {
  const name = uniqueName(start);
  const { kubeconfig, env } = await installSlipway(name, [...flags, ...(pool ? poolFlags(name) : [])]);
  const confined = connect({ kubeconfigFile: kubeconfig, systemNamespace: name });
  const admin = connect({ kubeconfigFile: adminKubeconfig, systemNamespace: name });
  return {
    name,
    kubeconfig,
    env,
    confined,
    admin,
    /** The CLI under this installation's confined credential. */
    run: (args: string[], options: Options = {}) => slipway(args, { ...options, env: { ...env, ...options.env } }),
    async remove() {
      await downAll(admin);
      await Promise.all([confined.close(), admin.close()]);
      const { exitCode, stderr } = await asAdmin(name, ['uninstall']);
      if (exitCode) throw new Error(String(stderr));
    },
  };
}

async function downAll(cluster: Cluster) {
  const staying = (await list(cluster)).filter(({ status }) => status !== 'terminating');
  await Promise.all(staying.map(({ name }) => down(cluster, name)));
}
