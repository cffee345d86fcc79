import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { PlanContext } from '../config/context.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import { type KeyPair, namesOf, pairFaultOf, parseCertificate } from './pem.ts';
import type { RoutedHost } from './router.ts';
import { hasHostCertificates } from '../config/exposure-settings.ts';
import { type ExposeSpec, refusal, type VirtualHost } from './hosts.ts';

export const ISSUER_ANNOTATION = 'cert-manager.io/cluster-issuer';

/** A host's own certificate, where the installation has one per host. `hostnames` are all of the environment's. */
export function planCertificate(
  spec: ExposeSpec,
  host: VirtualHost,
  hostnames: string[],
  context: PlanContext,
): { certificate?: RoutedHost['certificate']; objects: KubeObject[] } {
  const { exposure } = context.settings;
  const secret = `slipway-tls-${host.name}`;
  const [supplier, rival] = host.members.filter(({ config }) => config.certificate);
  if (!supplier) {
    if (exposure.tls.mode === 'cert-manager')
      return { certificate: { secret, issuer: exposure.tls.issuer }, objects: [] };
    if (exposure.tls.mode !== 'supplied') return { objects: [] };
    const message = `needs a "certificate" for ${host.hostname}: this cluster takes each host's from the config.`;
    throw refusal(spec, [host.members[0]!.name], message);
  }
  const refuse = (message: string): Error => refusal(spec, [supplier.name, 'certificate'], message);
  if (rival) throw refuse(`and expose.${rival.name}.certificate are for the same host. Keep one.`);
  if (!hasHostCertificates(exposure)) {
    throw refuse(
      `can't be used: this cluster serves ${exposure.tls.mode === 'none' ? 'no TLS' : 'one wildcard certificate'}.`,
    );
  }
  const { cert, key } = supplier.config.certificate!;
  if (!holdsSecret(key)) throw refuse('must take its key from a secret, as in ${{ secrets.TLS_KEY }}.');
  const pair = { cert: replaceReferences(cert, context.valueOf), key: replaceReferences(key, context.valueOf) };
  const fault = pairFaultOf(pair, host.hostname);
  if (fault) throw refuse(`${fault}.`);
  // A router may pick among all certificates by name, whichever namespace they came from.
  const parsed = parseCertificate(pair.cert)!;
  const commonNames = [...(parsed.subject ?? '').matchAll(/CN=(\S*(?:\.|localhost)\S*)/gi)].map(([, name]) => name!);
  const foreign = [...namesOf(parsed), ...commonNames].find((name) => !hostnames.includes(name));
  if (foreign)
    throw refuse(`also names ${foreign}. It may name only this environment's hosts, whose pods can read its key.`);
  return { certificate: { secret }, objects: [tlsSecret(secret, pair)] };
}

export function tlsSecret(name: string, { cert, key }: KeyPair): KubeObject {
  const data = { 'tls.crt': Buffer.from(cert).toString('base64'), 'tls.key': Buffer.from(key).toString('base64') };
  return { ...TYPES.secret, metadata: { name }, type: 'kubernetes.io/tls', data };
}
