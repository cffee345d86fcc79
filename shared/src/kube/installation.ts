import type { RbacV1Subject } from '@kubernetes/client-node';
import { GATE } from '../model/shared-gate.ts';
import { LABEL, MANAGER } from './labels.ts';

/** The ServiceAccount behind the confined credential, and what is named after it within a namespace. */
export const DEPLOYER = 'slipway-deployer';

/** Marks what `install` made, with the system namespace as its value. */
export const PART_OF = 'slipway.dev/part-of';

export function deployerName(systemNamespace: string): string {
  return `system:serviceaccount:${systemNamespace}:${DEPLOYER}`;
}

/** The reverse of `deployerName`. */
export function systemNamespaceOf(userName: string): string | undefined {
  return new RegExp(`^${deployerName('([-a-z0-9]+)')}$`).exec(userName)?.[1];
}

export function gateName(systemNamespace: string): string {
  return `system:serviceaccount:${systemNamespace}:${GATE}`;
}

export function gateSubject(systemNamespace: string): RbacV1Subject {
  return { kind: 'ServiceAccount', name: GATE, namespace: systemNamespace };
}

/** The labels of the shared gate's pods. */
export function gateSelector(): Record<string, string> {
  return { [LABEL.proxy]: GATE };
}

/** For what lies outside the system namespace, where several installations meet. */
export function sharedName(systemNamespace: string, part: string): string {
  return `slipway.${systemNamespace}.${part}`;
}

export function installationLabels(systemNamespace: string): Record<string, string> {
  return { [LABEL.managedBy]: MANAGER, [PART_OF]: systemNamespace };
}
