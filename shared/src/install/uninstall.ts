import { ConflictError } from '../model/errors.ts';
import { removePool } from './routing/pool.ts';
import { collectPorts } from '../routing/ports.ts';
import type { Cluster } from '../kube/cluster.ts';
import { refOf } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { findSettings, SETTINGS_NAME } from '../state/settings.ts';
import { environmentOf, environmentSelector, isEnvironment, type Namespace } from '../state/record.ts';
import { asAdministrators } from './administrator.ts';
import { isPartOf, listInstalled, removeInstalled } from './inventory.ts';

const NAMED = 10;

/** Removes all that `install` made, and counts the objects. Safe to repeat after an interruption. */
export function uninstall(cluster: Cluster): Promise<number> {
  return removeAll(cluster).catch((error: unknown) => Promise.reject(asAdministrators(error, 'Uninstalling')));
}

async function removeAll(cluster: Cluster): Promise<number> {
  const { client, systemNamespace } = cluster;
  const [settings, home] = await Promise.all([
    // Damaged settings must not stop an uninstall, which needs them only to find the ports.
    findSettings(cluster).catch((error: unknown) => {
      if (!(error instanceof ConflictError && error.message.includes('valid settings'))) throw error;
    }),
    client.get({ ...TYPES.namespace, name: systemNamespace }),
    refuseWhileInUse(cluster),
  ]);
  const installed = await listInstalled(cluster, settings ?? undefined);
  if (settings) {
    await collectPorts(cluster, settings);
    await removePool(cluster, settings.exposure);
  }
  await removeInstalled(
    cluster,
    installed.filter(({ metadata }) => metadata.name !== SETTINGS_NAME),
  );
  await removeInstalled(
    cluster,
    installed.filter(({ metadata }) => metadata.name === SETTINGS_NAME),
  );
  if (!home || home.metadata.deletionTimestamp || !isPartOf(home, systemNamespace)) return installed.length;
  await client.delete(refOf(home));
  return installed.length + 1;
}

async function refuseWhileInUse({ client, systemNamespace }: Cluster): Promise<void> {
  const labelSelector = environmentSelector(systemNamespace);
  const { items } = await client.list<Namespace>({ ...TYPES.namespace, labelSelector });
  // One that is terminating goes without Slipway's help.
  const names = items
    .filter((namespace) => isEnvironment(namespace, systemNamespace) && !namespace.metadata.deletionTimestamp)
    .map((namespace) => environmentOf(namespace, undefined).name);
  if (!names.length) return;
  const listed = names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '');
  throw new ConflictError(
    `Environments still exist, and nothing would remove them later: ${listed}. Take each down with \`slipway down NAME\` first.`,
  );
}
