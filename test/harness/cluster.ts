import { createSign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { oidc } from '../cluster/credentials.ts';
import { builderEnv, mirrorEnv, network, paths } from '../cluster/layout.ts';

export { images, importImage } from '../cluster/images.ts';
export { kubectl, kubectlApply, kubectlJson } from '../cluster/kubectl.ts';
export { restartApiServer } from '../cluster/lifecycle.ts';
export { privateRegistry, tagImage } from '../cluster/registry.ts';
export { ensureChromium, ensureTools } from '../cluster/tools.ts';
export { until } from '../cluster/waiting.ts';
export { registries } from '../cluster/layout.ts';
export { builderEnv, mirrorEnv, oidc };

export const adminKubeconfig: string = paths.kubeconfig;
export const toolsBin: string = paths.bin;
export const toolsPath = `${paths.bin}${delimiter}${process.env.PATH}`;

/** For a child process that should find the tools and act as the administrator. */
export const clusterEnv = { KUBECONFIG: adminKubeconfig, PATH: toolsPath, ...mirrorEnv };

export const addresses = {
  /** Traefik listens here, on 80, 443 and the port pool. */
  node: network.node,
  /** This machine, as pods see it. */
  host: network.host,
  apiServer: `https://${network.node}:6443`,
};

/** A token that the API server accepts as coming from its OIDC issuer. It is valid for five minutes unless `exp` is given. */
export function signOidcToken(claims: { sub: string } & Record<string, unknown>): string {
  const now = Math.floor(Date.now() / 1000);
  const content = [
    { alg: 'RS256', typ: 'JWT', kid: oidc.keyId },
    { iss: oidc.issuer, aud: oidc.audience, iat: now, exp: now + 300, ...claims },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${content}.${createSign('sha256').update(content).sign(readFileSync(oidc.privateKeyPath), 'base64url')}`;
}
