// Secrets and URLs are unknown while files are read. Until then such a value stands in its text as NUL name NUL.
// No file or variable may hold a NUL, so only Slipway can write a reference: a user's text stays text.

const REFERENCE = /\0([^\0]*)\0/g;

/** Stands for `secrets.NAME`, `generated.NAME`, `callback.url` or `expose.NAME.url` (`host`, `port`) inside a text. */
export function reference(name: string): string {
  return `\0${name}\0`;
}

export function referencesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].map((match) => match[1]!);
}

export function isSecretReference(name: string): boolean {
  return /^(secrets|generated)\./.test(name);
}

export function holdsSecret(text: string): boolean {
  return referencesIn(text).some(isSecretReference);
}

export function replaceReferences(text: string, valueOf: (name: string) => string): string {
  return text.replace(REFERENCE, (_, name: string) => valueOf(name));
}
