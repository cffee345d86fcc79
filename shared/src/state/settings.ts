import type { V1Secret } from '@kubernetes/client-node';
import { ConflictError, NotFoundError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { hasCode, KubeError } from '../kube/errors.ts';
import type { KubeObject, Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL, MANAGER } from '../kube/labels.ts';
import { checkFormat } from './format.ts';
import { type Settings, settingsSchema } from '../config/settings.ts';

export const SETTINGS_NAME = 'slipway-settings';
/** Settings have only gained optional fields, so running `install` again locks no earlier release out. */
const SETTINGS_FORMAT = 1;
const KEY = 'settings.json';

export async function findSettings({ client, systemNamespace }: Cluster): Promise<Settings | undefined> {
  const secret = await client
    .get<Raw<V1Secret>>({ ...TYPES.secret, name: SETTINGS_NAME, namespace: systemNamespace })
    .catch((error: unknown) => {
      if (!hasCode(error, 403)) throw error;
      throw new KubeError(403, {
        message: `This credential may not read the installation in ${systemNamespace}. Is it one that \`slipway kubeconfig\` issued there? ${error.message}`,
      });
    });
  if (!secret) return undefined;
  checkFormat(secret, `The installation in ${systemNamespace}`);
  try {
    return settingsSchema.parse(JSON.parse(Buffer.from(secret.data?.[KEY] ?? '', 'base64').toString()));
  } catch {
    // The parser's own message could quote the salt.
    throw new ConflictError(
      `The Secret ${systemNamespace}/${SETTINGS_NAME} does not hold valid settings. Was it edited by hand?`,
    );
  }
}

export async function readSettings(cluster: Cluster): Promise<Settings> {
  const settings = await findSettings(cluster);
  if (settings) return settings;
  throw new NotFoundError(
    `Slipway is not installed on this cluster (in ${cluster.systemNamespace}). Run \`slipway install --domain DOMAIN\` once.`,
  );
}

export function settingsObject(settings: Settings, systemNamespace: string): KubeObject {
  const labels = { [LABEL.managedBy]: MANAGER, [LABEL.format]: String(SETTINGS_FORMAT) };
  const data = { [KEY]: Buffer.from(JSON.stringify(settings, null, 2)).toString('base64') };
  return { ...TYPES.secret, metadata: { name: SETTINGS_NAME, namespace: systemNamespace, labels }, data };
}
