import { createHash } from 'node:crypto';
import type { Identity } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import { LABEL, MANAGER } from './labels.ts';
import { TYPES } from './resources.ts';

export const NAMESPACE_PREFIX = 'preview-';
/** The objects in each environment's namespace that are Slipway's own, and belong to no revision. */
export const RESERVED = {
  state: { ...TYPES.secret, name: 'slipway-state' },
  lock: { ...TYPES.lease, name: 'slipway' },
  grant: { ...TYPES.roleBinding, name: 'slipway-deployer' },
};

const MAX_LABEL = 63;
const HASH_LENGTH = 10;

/** An identity with the names that follow from it. */
export interface Target {
  identity: Identity;
  id: string;
  name: string;
  namespace: string;
  /** The readable part of the name, without the hash. */
  slug: string;
}

export function targetOf({ systemNamespace }: { systemNamespace: string }, { repo, pr, name }: Identity): Target {
  const identity = { repo, ...(pr === undefined ? {} : { pr }), ...(name ? { name } : {}) };
  checkIdentity(identity);
  // GitHub's names ignore case.
  const id = digest(JSON.stringify([systemNamespace, repo.toLowerCase(), pr ?? null, name || null]));
  const suffix = slugOf([pr && `pr-${pr}`, name].filter(Boolean).join('-'), 28);
  const room = MAX_LABEL - NAMESPACE_PREFIX.length - HASH_LENGTH - suffix.length - 2;
  const slug = [slugOf(repo.slice(repo.lastIndexOf('/') + 1), room), suffix].filter(Boolean).join('-') || 'env';
  const full = `${slug}-${id.slice(0, HASH_LENGTH)}`;
  return { identity, id, name: full, namespace: NAMESPACE_PREFIX + full, slug };
}

function checkIdentity({ repo, pr, name }: Identity): void {
  if (!/^[\w.-]+(\/[\w.-]+)+$/.test(repo) || repo.length > 200) {
    throw new InputError(`The repository must be written OWNER/NAME, not ${JSON.stringify(repo.slice(0, 200))}.`);
  }
  if (pr === undefined && !name) throw new InputError('Give a pull request number or a name.');
  if (pr !== undefined && !(Number.isSafeInteger(pr) && pr > 0)) {
    throw new InputError('A pull request number is a whole number above 0.');
  }
  if (name && name.length > 255) throw new InputError('A name holds at most 255 characters.');
}

/** Any text as part of a DNS label. Distinct texts can give one slug, so a name adds a hash. */
export function slugOf(text: string, maxLength: number): string {
  const words =
    text
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{M}/gu, '')
      .match(/[a-z0-9]+/g) ?? [];
  return words.join('-').slice(0, maxLength).replace(/-$/, '');
}

export function digest(data: string | Uint8Array, length = 32): string {
  return createHash('sha256').update(data).digest('hex').slice(0, length);
}

export function repoLabel(repo: string): string {
  return digest(repo.toLowerCase());
}

/** The labels that mark an object as this environment's. */
export function ownerLabels({ id }: Pick<Target, 'id'>): Record<string, string> {
  return { [LABEL.managedBy]: MANAGER, [LABEL.environment]: id };
}
