import type { KubeClient } from '../../kube/client.ts';
import { discover, type ServedVersion } from '../../kube/discovery.ts';

/** What a chart's `.Capabilities` says of the cluster. */
export interface Capabilities {
  version: { gitVersion: string; major: string; minor: string };
  served: ServedVersion[];
}

export async function fetchCapabilities(client: KubeClient): Promise<Capabilities> {
  const [version, served] = await Promise.all([
    client.request<Capabilities['version']>({ method: 'GET', path: '/version' }),
    discover(client),
  ]);
  return { version, served };
}

/** Helm 4 asks the API for these, while `helm template` of Helm 3 takes them only as flags. */
export function capabilityFlags({ version, served }: Capabilities): string[] {
  const names = served.map(({ apiVersion, kinds }) => [
    apiVersion,
    ...kinds.map(({ kind }) => `${apiVersion}/${kind}`),
  ]);
  return [`--kube-version=${version.gitVersion}`, ...names.map((list) => `--api-versions=${list.join(',')}`)];
}
