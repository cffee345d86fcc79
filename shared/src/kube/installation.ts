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

/** For what lies outside the system namespace, where several installations meet. */
export function sharedName(systemNamespace: string, part: string): string {
  return `slipway.${systemNamespace}.${part}`;
}

export function installationLabels(systemNamespace: string): Record<string, string> {
  return { [LABEL.managedBy]: MANAGER, [PART_OF]: systemNamespace };
}
