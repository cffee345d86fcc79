import { readFileSync } from 'node:fs';
import { systemNamespaceOf } from './installation.ts';
import { type KubeconfigOptions, type KubeconfigUser, loadKubeconfig } from './kubeconfig.ts';

/**
 * The system namespace of the installation that issued this kubeconfig, if one did. It is read from who the credential
 * is, since people rename contexts and users when they merge kubeconfigs.
 */
export function issuingInstallation(options: KubeconfigOptions): string | undefined {
  try {
    const user: KubeconfigUser = loadKubeconfig(options).getCurrentUser()!;
    return systemNamespaceOf(user.impersonateUser || subjectOf(tokenOf(user)));
  } catch {
    // Only a JWT has a subject, and a kubeconfig that can't be read is the first request's to report.
    return undefined;
  }
}

function tokenOf({ token, tokenFile, authProvider }: KubeconfigUser): string {
  // The client library describes a pod's own service account as an auth provider.
  return token || readFileSync(tokenFile ?? authProvider?.config?.tokenFile, 'utf8');
}

function subjectOf(jwt: string): string {
  const [, claims = ''] = jwt.split('.');
  return (JSON.parse(Buffer.from(claims, 'base64url').toString()) as { sub: string }).sub;
}
