import type { Settings } from '../config/settings.ts';
import type { Spec } from '../config/spec.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import type { Target } from '../kube/names.ts';
import { type KeptSecrets, secretsInData } from '../plan/base/secrets.ts';
import type { BaseRole, Revision } from '../plan/draft.ts';
import { baseTargetOf } from '../state/base.ts';
import { decodeState, fetchState } from '../state/stored.ts';
import type { UpRequest } from './requests.ts';

export interface BaseInputs {
  role?: BaseRole;
  /** The base's secrets that a copy of its data needs. A preview uses them for the names that it has no value of yet. */
  secrets?: KeptSecrets;
}

/** What the config's `base` means for this environment. */
export async function loadBase(
  cluster: Cluster,
  { base: name }: Spec,
  { isFork }: UpRequest,
  target: Target,
  settings: Promise<Settings>,
): Promise<BaseInputs> {
  if (name === undefined) return {};
  const base = baseTargetOf(cluster, target.identity, name);
  if (base.id === target.id) return { role: { name, is: 'base' } };
  if (await isFork?.()) return { role: { name, is: 'fork' } };

  const secret = await fetchState(cluster.client, base).catch(ignoring(403));
  const state = decodeState(cluster, secret, base, await settings);
  return { role: { name, is: 'preview' }, secrets: state.good && secretsInData(state, state.good) };
}

/** A base has no expiry, unless its deploy asks for one or the installation insists. */
export function isPermanentBase(
  { base }: Revision,
  { request, facts }: { request: UpRequest; facts: { settings: Settings } },
): boolean {
  return base?.is === 'base' && !request.ttl && !facts.settings.basesExpire;
}
