import type { V1Container } from '@kubernetes/client-node';
import type { PlannedObject } from '../../config/context.ts';
import type { RandomValue } from '../../config/chart-secrets.ts';
import type { UsedSecrets } from '../../config/resolver.ts';
import { LABEL } from '../../kube/labels.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { templateOf } from '../../kube/workloads.ts';
import { databaseOf } from '../data/databases.ts';
import { runningContainersOf } from '../data/mounts.ts';
import { settingsOf } from '../data/stores.ts';
import type { Revision } from '../draft.ts';

export type KeptSecrets = Pick<UsedSecrets, 'kept' | 'charts'>;

/**
 * The generated secrets of a base that a copy of its data may hold, as a user's password or as the key to encrypted
 * rows. The others stay the base's own, so that a preview's code can't sign in to it: Redis is told its password at each
 * start, PostgreSQL's is changed in the copy, and a gate's token is in no volume.
 */
export function secretsInData(
  { kept, charts = {} }: KeptSecrets,
  { objects: steps, gate }: Pick<Revision, 'objects' | 'gate'>,
): Required<KeptSecrets> {
  const byKey = new Map(steps.map((step) => [keyOf(step.object), step]));
  const [own, held]: [string[], string[]] = [[JSON.stringify(gate?.access ?? {})], []];
  for (const workload of steps.map(({ object }) => object).filter(templateOf)) {
    const container = runningContainersOf(workload).find((each) => databaseOf(each));
    const variable = (name: string): string => variableOf(container!, name, byKey) ?? '';
    if (workload.metadata.labels?.[LABEL.proxy]) own.push(settingsOf(workload, byKey));
    else if (!container) continue;
    else if (hasChangeablePassword(container)) own.push(variable('POSTGRES_PASSWORD'));
    else if (databaseOf(container)!.name === 'redis')
      own.push(...(container.env ?? []).map(({ name }) => variable(name)));
    else held.push(settingsOf(workload, byKey));
  }
  const isInData = (value: string): boolean =>
    held.some((text) => text.includes(value)) || !own.some((text) => text.includes(value));
  // A chart's certificates and private keys are for the base's own names.
  const isPassword = ({ recipe, value }: RandomValue): boolean => recipe === 'text' && isInData(value as string);
  return {
    kept: Object.fromEntries(
      Object.entries(kept).filter(([name, value]) => name.startsWith('generated.') && isInData(value)),
    ),
    charts: Object.fromEntries(
      Object.entries(charts).map(([release, { values, replacements }]) => [
        release,
        { values: values.filter(isPassword), replacements },
      ]),
    ),
  };
}

/** Names a secret that the base's data may hold, and of which the preview has a value of its own. */
export function findOwnSecret(base: Required<KeptSecrets>, { kept, charts = {} }: KeptSecrets): string | undefined {
  const differs = (release: string, theirs: RandomValue): boolean =>
    Boolean(charts[release]?.values.some(({ call, value }) => call === theirs.call && value !== theirs.value));
  const chart = Object.keys(base.charts).find((release) =>
    base.charts[release]!.values.some((value) => differs(release, value)),
  );
  const generated = Object.keys(base.kept).find((name) => (kept[name] ?? base.kept[name]) !== base.kept[name]);
  return generated ?? (chart && `a password of the chart ${chart}`);
}

/** Whether this is PostgreSQL as its official image runs it, with a password that a copy can be given in place of the base's. */
export function hasChangeablePassword(container: V1Container): boolean {
  const isOfficial = databaseOf({ image: container.image })?.folder.startsWith('/var/lib/postgresql');
  // Under a mirror's name, only its folder tells Bitnami's image from the official one.
  const isBitnami = container.volumeMounts?.some(({ mountPath }) => mountPath.startsWith('/bitnami'));
  return Boolean(isOfficial && !isBitnami && container.env?.some(({ name }) => name === 'POSTGRES_PASSWORD'));
}

export function variableOf(
  { env }: V1Container,
  variable: string,
  steps: Map<string, PlannedObject>,
): string | undefined {
  const { value, valueFrom } = env?.findLast(({ name }) => name === variable) ?? {};
  const { name = '', key = '' } = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef ?? {};
  const source: KubeObject | undefined = steps.get(
    keyOf({ ...(valueFrom?.secretKeyRef ? TYPES.secret : TYPES.configMap), name }),
  )?.object;
  const stored = (source?.data as Record<string, string> | undefined)?.[key];
  return value ?? (stored && valueFrom?.secretKeyRef ? Buffer.from(stored, 'base64').toString() : stored);
}
