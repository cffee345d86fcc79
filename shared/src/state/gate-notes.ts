// The annotations of a Namespace through which the core and the shared gate tell each other of an environment.
import { sign } from '../config/sign.ts';
import { ANNOTATION } from '../kube/labels.ts';
import type { KubeObject } from '../kube/object.ts';
import type { GatedPreview, GateState } from '../model/shared-gate.ts';
import { seal, unseal } from './seal.ts';

/** The two annotations that the gate may write. */
export interface GateNotes {
  state?: GateState;
  usedAt?: string;
}

export function gateNotesOf({ metadata: { annotations = {} } }: KubeObject): GateNotes {
  return { state: annotations[ANNOTATION.state] as GateState | undefined, usedAt: annotations[ANNOTATION.used] };
}

export function gateKeyOf(settings: { salt: string }): string {
  return sign(settings, 'gate', '');
}

export function sealForGate(preview: GatedPreview, key: string, namespace: string): string {
  return seal(preview, { salt: key }, namespace);
}

/** Throws if the text is damaged. */
export function unsealForGate(sealed: string, key: string, namespace: string): GatedPreview {
  return unseal(sealed, { salt: key }, namespace) as GatedPreview;
}
