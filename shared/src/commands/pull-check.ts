import { configLogins } from '../images/access.ts';
import { parseImage, registryHost } from '../images/reference.ts';
import { RegistryClient } from '../images/registry/client.ts';
import { isDenied } from '../images/registry/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { DeployInputs } from './load.ts';

/** The clouds' own registries, from which their nodes pull with an identity of their own. */
const CLOUD_REGISTRIES = /\.dkr\.ecr\.[-\w]+\.amazonaws\.com(\.cn)?$|(^|\.)gcr\.io$|-docker\.pkg\.dev$|\.azurecr\.io$/;

/** Why a node could not pull these images of one registry, now or when the preview wakes a week later. */
export async function pullProblem(
  { client }: Cluster,
  { request, spec, facts: { settings } }: DeployInputs,
  images: string[],
): Promise<string | undefined> {
  const { registry } = parseImage(images[0]!);
  if (CLOUD_REGISTRIES.test(registry) || settings.nodesPullFrom.includes(registry)) return undefined;
  const isLasting = ([host, { password }]: [string, { password: string }]): boolean =>
    registryHost(host) === registry && password !== request.building?.expiringToken;
  const logins = [...Object.entries(settings.pullLogins), ...Object.entries(configLogins(spec, request))];
  if (logins.some(isLasting)) return undefined;

  const anonymous = new RegistryClient({ anonymous: true, signal: client.signal });
  const asking = images.map((image) =>
    anonymous
      .repository(image)
      .exists(parseImage(image).digest ?? 'latest')
      .then(() => false, isDenied),
  );
  const image = images[(await Promise.all(asking)).indexOf(true)]?.replace(/@.*/, '');
  if (!image) return undefined;
  const token = registry === 'ghcr.io' ? 'a classic token with only read:packages' : 'a token that may only pull';
  return [
    `${image} is private, and the cluster has no lasting credential to pull it with. Ask its administrator to run this once, with ${token}:`,
    `  echo "$TOKEN" | slipway install --pull-login ${registry}=USERNAME`,
    `If the nodes have a credential of their own, it is \`slipway install --nodes-pull-from ${registry}\` instead.`,
  ].join('\n');
}
