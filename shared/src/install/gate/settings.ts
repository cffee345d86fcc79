import { hasHostCertificates } from '../../config/exposure-settings.ts';
import type { Settings } from '../../config/settings.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ANNOTATION } from '../../kube/labels.ts';
import { TYPES } from '../../kube/resources.ts';
import { InputError } from '../../model/errors.ts';
import { usesFallback } from '../../routing/shared-gate.ts';
import { environmentSelector } from '../../state/record.ts';
import { hasFallback } from './routes.ts';

export interface GateChoice {
  /** Whether the gate is installed. It can be without `settings.gate`, which is what leads new deploys through it. */
  isInstalled: boolean;
  notes: string[];
}

/** A gate that is no longer asked for stays for as long as routes lead to it. */
export async function chooseGate({ client, systemNamespace }: Cluster, settings: Settings): Promise<GateChoice> {
  const { gate, exposure } = settings;
  if (gate && usesFallback(exposure) && hasHostCertificates(exposure)) {
    throw new InputError(
      "This cluster's load balancer reaches the gate by one route for the whole domain, which needs --tls wildcard.",
    );
  }
  const labelSelector = environmentSelector(systemNamespace);
  const { items } = await client.list({ ...TYPES.namespace, labelSelector, metadataOnly: true });
  const living = items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const gated = living.filter(({ metadata }) => metadata.annotations?.[ANNOTATION.gate]).length;
  if (!gate) {
    const note = `The gate stays, as ${count(gated)} through it. Run \`slipway install\` again once each has been deployed again or is gone.`;
    return { isInstalled: gated > 0, notes: gated ? [note] : [] };
  }
  const notes = [
    gate.sleepAfter && `Previews sleep after ${gate.sleepAfter} without use, and a request wakes them.`,
    gated < living.length && `${count(living.length - gated)} past the gate until the next deploy.`,
    !hasFallback(exposure) &&
      "No route can cover the whole domain here, so a preview that is gone gets the router's 404.",
  ];
  return { isInstalled: true, notes: notes.filter((note) => typeof note === 'string') };
}

function count(environments: number): string {
  return environments === 1 ? '1 environment leads' : `${environments} environments lead`;
}
