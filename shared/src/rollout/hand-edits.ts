import type { V1ManagedFieldsEntry } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { MANAGER } from '../kube/labels.ts';

type Fields = { [field: string]: Fields };

/** People's tools. What controllers and webhooks add is theirs to keep. */
const BY_HAND = /^(kubectl(?!-rollout)|k9s|[Ll]ens|node-fetch|dashboard|Mozilla|headlamp|GoogleCloudConsole)/;

function isHandEdit({ manager = '', subresource }: V1ManagedFieldsEntry): boolean {
  return BY_HAND.test(manager) && subresource !== 'status';
}

/**
 * An apply resets the fields that it names, but leaves those that somebody added. This hands such fields to Slipway,
 * so that the next apply removes them. Returns whether there were any.
 */
export async function undoHandEdits(client: KubeClient, applied: KubeObject): Promise<boolean> {
  if (!applied.metadata.managedFields?.some(isHandEdit)) return false;
  await pRetry(
    async (attempt) => {
      const live = attempt === 1 ? applied : await client.get(refOf(applied));
      const { managedFields: entries = [], resourceVersion } = live?.metadata ?? {};
      const edits = entries.filter(isHandEdit).map(({ fieldsV1 }) => fieldsV1 as Fields);
      const managedFields = entries
        .filter((entry) => !isHandEdit(entry))
        .map((entry) =>
          entry.manager === MANAGER && entry.operation === 'Apply'
            ? { ...entry, fieldsV1: edits.reduce(union, entry.fieldsV1 as Fields) }
            : entry,
        );
      if (live) await client.patch(refOf(live), { metadata: { resourceVersion, managedFields } });
    },
    { minTimeout: 20, retries: 8, signal: client.signal, shouldRetry: ({ error }) => hasCode(error, 409) },
  );
  return true;
}

function union(a: Fields = {}, b: Fields = {}): Fields {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key], b[key])]));
}
