import { createPrivateKey, X509Certificate } from 'node:crypto';

export interface KeyPair {
  cert: string;
  key: string;
}

export function parseCertificate(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

/** Why a browser would refuse this certificate for the host, as the end of a sentence. */
export function faultOf(certificate: X509Certificate, host: string): string | undefined {
  if (!certificate.checkHost(host, { subject: 'never', partialWildcards: false })) {
    return `is for ${namesOf(certificate).slice(0, 5).join(', ') || 'no host'}, not for ${host}`;
  }
  const [from, to] = [new Date(certificate.validFrom), new Date(certificate.validTo)];
  if (to.getTime() < Date.now()) return `expired at ${to.toISOString()}`;
  if (from.getTime() > Date.now()) return `is not valid before ${from.toISOString()}`;
  return undefined;
}

/** The same, for a certificate with its key. It never quotes either. */
export function pairFaultOf({ cert, key }: KeyPair, host: string): string | undefined {
  const certificate = parseCertificate(cert);
  if (!certificate) return 'is not a certificate in PEM';
  try {
    if (!certificate.checkPrivateKey(createPrivateKey(key))) return 'has a key that belongs to another certificate';
  } catch {
    return 'has a key that is not an unencrypted private key in PEM';
  }
  return faultOf(certificate, host);
}

export function namesOf({ subjectAltName }: X509Certificate): string[] {
  return subjectAltName?.split(', ').map((entry) => entry.replace(/^DNS:/, '').toLowerCase()) ?? [];
}

export function daysLeft({ validTo }: X509Certificate): number {
  return Math.floor((Date.parse(validTo) - Date.now()) / 86_400_000);
}
