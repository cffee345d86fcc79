import pMap from 'p-map';
import * as z from 'zod';
import { quantity } from '../config/scalars.ts';
import type { Settings } from '../config/settings.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { LABEL } from '../kube/labels.ts';
import { refOf } from '../kube/object.ts';
import { amountOf } from '../kube/quantity.ts';
import { TYPES } from '../kube/resources.ts';
import { InputError } from '../model/errors.ts';
import { nameFlag, pairsFlag, parseFlags } from '../routing/flags.ts';
import { environmentSelector } from '../state/record.ts';
import { POD_SECURITY_LABEL } from './guards.ts';

// What an operator asks of every preview: labels, annotations, nodes, resources and a storage class.

const NAME = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';
const KEY = `([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}`;
const TAINT = new RegExp(`^(?<key>${KEY})(=(?<value>${NAME}))?(:(?<effect>NoSchedule|PreferNoSchedule|NoExecute))?$`);

const isOwnKey = (key: string): boolean =>
  key.startsWith('slipway.dev/') || key === LABEL.managedBy || key === POD_SECURITY_LABEL;

const annotations = pairsFlag
  .refine((pairs) => Object.keys(pairs).every((key) => new RegExp(`^${KEY}$`).test(key)), {
    error: 'must have a key such as team or acme.example/team',
  })
  .refine((pairs) => !Object.keys(pairs).some(isOwnKey), { error: 'may not name a key that Slipway sets itself' });
const labels = annotations.refine(
  (pairs) => Object.values(pairs).every((value) => new RegExp(`^(${NAME})?$`).test(value)),
  {
    error: 'must have a value of at most 63 letters, digits or any of -_. with a letter or digit at each end',
  },
);
const resources = pairsFlag
  .refine((pairs) => Object.keys(pairs).every((key) => key === 'cpu' || key === 'memory'), {
    error: 'must be cpu=CORES or memory=SIZE',
  })
  .pipe(
    z.record(
      z.string(),
      z.string().refine((value) => quantity.safeParse(value).success, 'must have an amount such as 100m or 256Mi'),
    ),
  );
const tolerations = z
  .array(
    z.string().refine((text) => !text || TAINT.test(text), 'must be a taint such as dedicated=previews:NoSchedule'),
  )
  .transform((taints) =>
    taints.filter(Boolean).map((taint) => {
      const { key, value, effect } = TAINT.exec(taint)!.groups!;
      return { key: key!, operator: value === undefined ? 'Exists' : 'Equal', value, effect };
    }),
  );

const FLAGS = {
  namespaceLabel: labels,
  namespaceAnnotation: annotations,
  podLabel: labels,
  podAnnotation: annotations,
  nodeSelector: labels,
  toleration: tolerations,
  defaultRequest: resources,
  defaultLimit: resources,
  storageClass: z.string().refine((name) => !name || nameFlag.safeParse(name).success, 'must be a Kubernetes name'),
};

/** Each flag replaces its whole setting, and an empty text clears it. */
export type PreviewDefaultOptions = Partial<z.input<z.ZodObject<typeof FLAGS>>>;

/** The settings that these flags give, over the previous ones. What is left undefined takes its default. */
export function choosePreviewDefaults(options: PreviewDefaultOptions, previous: Settings | undefined): object {
  const flags = parseFlags(FLAGS, options);
  return {
    namespaces: {
      labels: flags.namespaceLabel ?? previous?.namespaces.labels,
      annotations: flags.namespaceAnnotation ?? previous?.namespaces.annotations,
    },
    pods: {
      labels: flags.podLabel ?? previous?.pods.labels,
      annotations: flags.podAnnotation ?? previous?.pods.annotations,
      nodeSelector: flags.nodeSelector ?? previous?.pods.nodeSelector,
      tolerations: flags.toleration ?? previous?.pods.tolerations,
    },
    requests: flags.defaultRequest ?? previous?.requests,
    defaultLimits: flags.defaultLimit ?? previous?.defaultLimits,
    storageClass: (flags.storageClass ?? previous?.storageClass) || undefined,
  };
}

/** Refuses defaults under which no preview could start. */
export async function checkPreviewDefaults({ client }: Cluster, settings: Settings): Promise<void> {
  const { requests, defaultLimits, storageClass } = settings;
  for (const resource of ['cpu', 'memory'] as const) {
    const limit = defaultLimits[resource];
    if (!limit || amountOf(limit) >= amountOf(requests[resource])) continue;
    throw new InputError(`--default-limit ${resource}=${limit} is below the default request, ${requests[resource]}.`);
  }
  if (!storageClass) return;
  const names = (await client.list(TYPES.storageClass)).items.map(({ metadata }) => metadata.name);
  if (names.includes(storageClass)) return;
  throw new InputError(
    `--storage-class: the cluster has no storage class "${storageClass}". It has: ${names.join(', ') || 'none'}.`,
  );
}

/**
 * Brings the namespaces of existing previews in line. A deploy sets these keys only when it creates a namespace, as
 * the confined credential may never remove one.
 */
export async function relabelNamespaces(
  { client, systemNamespace }: Cluster,
  { namespaces: wanted }: Settings,
  previous: Settings | undefined,
): Promise<void> {
  const patchOf = (field: 'labels' | 'annotations'): Record<string, string | null> => ({
    ...Object.fromEntries(Object.keys(previous?.namespaces[field] ?? {}).map((key) => [key, null])),
    ...wanted[field],
  });
  const metadata = { labels: patchOf('labels'), annotations: patchOf('annotations') };
  if (!Object.keys({ ...metadata.labels, ...metadata.annotations }).length) return;
  const labelSelector = environmentSelector(systemNamespace);
  const { items } = await client.list({ ...TYPES.namespace, labelSelector, metadataOnly: true });
  await pMap(items, (namespace) => client.patch(refOf(namespace), { metadata }).catch(ignoring(404)), {
    concurrency: 16,
  });
}
