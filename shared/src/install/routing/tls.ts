import type { V1Secret } from '@kubernetes/client-node';
import { InputError } from '../../model/errors.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { KubeObject, Raw } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { tlsSecret } from '../../routing/certificates.ts';
import { type KeyPair, pairFaultOf, parseCertificate } from '../../routing/pem.ts';
import type { ExposureSettings } from '../../config/exposure-settings.ts';
import type { RoutingChoices } from './options.ts';

type Tls = ExposureSettings['tls'];

const WILDCARD = 'slipway-wildcard';

export function chooseTls(choices: RoutingChoices, domain: string, previous: ExposureSettings | undefined): Tls {
  const { tlsCert: cert, tlsKey: key, tlsIssuer, tlsCa } = choices;
  if (tlsCa !== undefined && !parseCertificate(tlsCa)) throw new InputError('--tls-ca is not a certificate in PEM.');
  const hasPair = cert !== undefined || key !== undefined;
  const before = previous?.tls ?? { mode: 'none' };
  const mode = choices.tls ?? (hasPair ? 'wildcard' : tlsIssuer ? 'cert-manager' : before.mode);
  if (hasPair && mode !== 'wildcard') throw new InputError(`--tls-cert and --tls-key have no use with --tls ${mode}.`);
  if (tlsIssuer && mode !== 'cert-manager') throw new InputError(`--tls-issuer has no use with --tls ${mode}.`);
  if (mode === 'cert-manager') {
    const issuer = tlsIssuer ?? (before.mode === mode ? before.issuer : undefined);
    if (!issuer) throw new InputError('--tls cert-manager needs --tls-issuer, the name of a ClusterIssuer.');
    return { mode, issuer };
  }
  if (mode !== 'wildcard') return { mode };
  if (!hasPair) {
    if (choices.tls || before.mode !== mode) return { mode };
    if (before.secret && domain !== previous?.domain) {
      throw new InputError(
        `The stored certificate is for *.${previous?.domain}. Give --tls-cert and --tls-key for *.${domain}.`,
      );
    }
    return before;
  }
  if (cert === undefined || key === undefined) throw new InputError('--tls-cert and --tls-key go together.');
  const fault = pairFaultOf({ cert, key }, `any-preview.${domain}`);
  if (fault) throw new InputError(`--tls-cert ${fault}. It must be valid for *.${domain}.`);
  return { mode, secret: WILDCARD };
}

/** It stays in the system namespace, where no pull request's pod runs. */
export async function wildcardSecret(
  cluster: Cluster,
  { tlsCert: cert, tlsKey: key }: RoutingChoices,
  { tls }: ExposureSettings,
): Promise<KubeObject[]> {
  if (tls.mode !== 'wildcard' || !tls.secret) return [];
  return [tlsSecret(tls.secret, cert && key ? { cert, key } : await storedPair(cluster, tls.secret))];
}

async function storedPair({ client, systemNamespace: namespace }: Cluster, name: string): Promise<KeyPair> {
  const { 'tls.crt': cert, 'tls.key': key } =
    (await client.get<Raw<V1Secret>>({ ...TYPES.secret, namespace, name }))?.data ?? {};
  if (!cert || !key)
    throw new InputError(`The Secret ${namespace}/${name} is gone. Give --tls-cert and --tls-key again.`);
  return { cert: Buffer.from(cert, 'base64').toString(), key: Buffer.from(key, 'base64').toString() };
}
