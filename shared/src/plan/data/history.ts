import type { PlannedObject } from '../../config/context.ts';
import { suggest } from '../../config/problems.ts';
import { InputError } from '../../model/errors.ts';
import { keyOf } from '../../kube/object.ts';
import { templateOf } from '../../kube/workloads.ts';
import { type ClaimMount, claimMountsOf } from './mounts.ts';

/** What a revision remembers of its volumes, beyond what its objects say. Most revisions have nothing to remember. */
export interface KeptData {
  /** Where the claims that nothing uses any more were last mounted. */
  unused: ClaimMount[];
  /** By the name that the config gives a claim, the claim that holds its data. */
  renamed: Record<string, string>;
  /** By key, what the config declares in the place of each object that was changed to keep data; null for nothing. */
  declared: Record<string, PlannedObject | null>;
}

/** Where an environment's data is, before a deploy. */
export interface DataHistory extends Pick<KeptData, 'unused' | 'renamed'> {
  mounts: ClaimMount[];
  workloads: string[];
}

interface WithData {
  objects: PlannedObject[];
  data?: KeptData;
}

/** True for the data of every engine, or some engines' names. */
export type ResetScope = true | string[];

/** With `reset`, the history as it will be once those engines' claims, and all that nothing uses, are gone. */
export function historyOf(last: WithData | undefined, reset?: ResetScope): DataHistory {
  const objects = last?.objects.map(({ object }) => object) ?? [];
  const mounts = claimMountsOf(objects);
  const workloads = objects.filter(templateOf).map(({ metadata }) => metadata.name);
  const { unused = [], renamed = {} } = last?.data ?? {};
  if (!reset) return { mounts, unused, renamed, workloads };

  const dropped = new Set(mountsToReset(mounts, reset).map(({ claim }) => claim));
  const staying = mounts.filter(({ claim }) => !dropped.has(claim));
  const stays = ([, claim]: [string, string]): boolean => staying.some((mount) => mount.claim === claim);
  return { mounts: staying, unused: [], renamed: Object.fromEntries(Object.entries(renamed).filter(stays)), workloads };
}

/** An engine that was removed may be named too: its volumes are what is left of it. */
export function checkResetScope(scope: ResetScope, last: WithData): void {
  const { workloads, unused } = historyOf(last);
  const names = [...new Set([...workloads, ...unused.map(({ workload }) => workload)])];
  const unknown = scope === true ? undefined : scope.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new InputError(
      `There is no engine "${unknown}" to reset.${suggest(unknown, names)} There are: ${names.join(', ')}.`,
    );
}

/** The mounts of these engines. A volume that they share is reset for all who mount it. */
export function mountsToReset(mounts: ClaimMount[], scope: ResetScope): ClaimMount[] {
  return mounts.filter(({ workload }) => scope === true || scope.includes(workload));
}

/** The revision's objects as a first deploy of its config would have them. */
export function declaredObjectsOf({ objects, data }: WithData): PlannedObject[] {
  const declared = data?.declared ?? {};
  const keys = new Set(objects.map(({ object }) => keyOf(object)));
  const dropped = Object.entries(declared).flatMap(([key, step]) => (step && !keys.has(key) ? [step] : []));
  const restored = objects.flatMap((step) => {
    const key = keyOf(step.object);
    return Object.hasOwn(declared, key) ? (declared[key] ?? []) : step;
  });
  return [...dropped, ...restored];
}
