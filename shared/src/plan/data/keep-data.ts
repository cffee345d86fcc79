import type { PlannedObject } from '../../config/context.ts';
import { ANNOTATION } from '../../kube/labels.ts';
import { digest } from '../../kube/names.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { templateOf } from '../../kube/workloads.ts';
import type { DataHistory, KeptData } from './history.ts';
import { checkDatabase, keepInnerFolders, keepMount } from './keep-mount.ts';
import { type ClaimMount, claimMountsOf, isClaim } from './mounts.ts';
import { findSuccessors, type Successor } from './successors.ts';
import { replaceClaims } from './volume-edits.ts';

/**
 * Changes the planned objects so that every container finds the data that it had where it had it, whatever was renamed
 * or removed, or else refuses. It judges objects alone, so it holds for every source. It runs after the pods are
 * stamped, so that a reset can put the declared objects back with no config.
 */
export function keepData(
  declared: PlannedObject[],
  history: DataHistory,
): { objects: PlannedObject[]; data?: KeptData; notes: string[] } {
  if (!history.mounts.length && !history.unused.length) return { objects: declared, notes: [] };
  const steps = declared.map((step) => (templateOf(step.object) ? structuredClone(step) : step));
  const workloads = steps.map(({ object }) => object).filter(templateOf);
  const declaredMounts = claimMountsOf(declared.map(({ object }) => object));
  const successors = findSuccessors(history, workloads);

  const renamed = findRenamedClaims(successors, declaredMounts, history);
  for (const workload of workloads) replaceClaims(workload, renamed);
  const mounted = claimMountsOf(workloads);
  const notes = successors.flatMap((successor) => keepMount(successor, mounted) ?? []);
  notes.push(...successors.flatMap((successor) => keepInnerFolders(successor, mounted)));
  successors.forEach(checkDatabase);

  const earlier = [...history.mounts, ...history.unused];
  const objects = withClaims(steps, declaredMounts, renamed, earlier);
  const originals = recordChanges(declared, objects);
  const inUse = new Set(claimMountsOf(workloads).map(({ claim }) => claim));
  const unused = earlier.filter(({ claim }) => !inUse.has(claim));
  const left = new Map(history.mounts.filter((mount) => unused.includes(mount)).map((mount) => [mount.claim, mount]));
  for (const { claim, workload, path } of left.values()) {
    notes.push(
      `Nothing uses the volume ${claim} any more, which ${workload} had at ${path}. Its data is kept until \`slipway reset --engine ${workload}\` drops it.`,
    );
  }

  const stillUnused = Object.entries(history.renamed).filter(([, claim]) => unused.some((one) => one.claim === claim));
  const data = { unused, renamed: Object.fromEntries([...stillUnused, ...renamed]), declared: originals };
  const isPlain = !unused.length && !Object.keys(originals).length;
  return { objects, data: isPlain ? undefined : data, notes: [...new Set(notes)] };
}

/** Maps a claim's declared name to the one that holds its data: a new claim in the place of one that went is a rename. */
function findRenamedClaims(successors: Successor[], mounts: ClaimMount[], history: DataHistory): Map<string, string> {
  const declared = new Set(mounts.map(({ claim }) => claim));
  const existing = new Set([...history.mounts, ...history.unused].map(({ claim }) => claim));
  const renamed = new Map(Object.entries(history.renamed).filter(([name]) => declared.has(name)));
  const taken = new Set(renamed.values());

  for (const { earlier, workload, container } of successors) {
    if (declared.has(earlier.claim) || taken.has(earlier.claim)) continue;
    const { claim } =
      mounts.find(
        (mount) =>
          mount.workload === workload.metadata.name &&
          mount.container === container.name &&
          mount.path === earlier.path,
      ) ?? {};
    const isNew = claim && !renamed.has(claim) && (!existing.has(claim) || taken.has(claim));
    if (isNew) renamed.set(claim, earlier.claim);
  }
  // A new volume may be given the name of a claim that has since passed to another. A prefix still suits a template.
  for (const claim of taken) {
    if (!declared.has(claim) || renamed.has(claim)) continue;
    renamed.set(claim, `v${digest([claim, ...existing].join(), 4)}-${claim}`);
  }
  return renamed;
}

/** Plans a claim for each that the pods now mount in the place of a declared one, and drops those that they left. */
function withClaims(
  steps: PlannedObject[],
  declaredMounts: ClaimMount[],
  renamed: Map<string, string>,
  earlier: ClaimMount[],
): PlannedObject[] {
  const objects = steps.map(({ object }) => object);
  const mounts = claimMountsOf(objects);
  const declared = new Set(declaredMounts.map(({ claim }) => claim));
  const mounted = new Set(mounts.map(({ claim }) => claim));
  const isLeft = (name: string): boolean => renamed.has(name) || (declared.has(name) && !mounted.has(name));
  const staying = steps.filter(({ object }) => !isClaim(object) || !isLeft(object.metadata.name));

  const claims = new Map(objects.filter(isClaim).map((claim) => [claim.metadata.name, claim]));
  const declaredNames = new Map([...renamed].map(([name, claim]) => [claim, name]));
  const added = [...mounted].flatMap((name): PlannedObject[] => {
    const declaredName = declaredNames.get(name);
    const isPlanned = claims.has(name) && !isLeft(name);
    const { workload: user, claimsByPod } = mounts.find(({ claim }) => claim === name)!;
    const original = declaredMounts.find(({ claim }) => claim === (declaredName ?? name));
    const isMadeAsDeclared = !declaredName && original && Boolean(original.claimsByPod) === Boolean(claimsByPod);
    if (isPlanned || isMadeAsDeclared) return [];
    const { spec } = original ?? earlier.find(({ claim }) => claim === name)!;
    const { namespace, labels } = objects.find((one) => templateOf(one) && one.metadata.name === user)!.metadata;
    const metadata = { ...(claims.get(declaredName ?? name)?.metadata ?? { namespace, labels }), name };
    return spec ? [{ object: { ...TYPES.volumeClaim, metadata, spec } }] : [];
  });
  return [...added, ...staying];
}

/** Gives changed pods a hash of their own, and returns what was declared in the place of each changed object. */
function recordChanges(declared: PlannedObject[], steps: PlannedObject[]): KeptData['declared'] {
  const before = new Map(declared.map((step) => [keyOf(step.object), step]));
  const originals: KeptData['declared'] = {};
  for (const { object } of steps) {
    const key = keyOf(object);
    const original = before.get(key);
    before.delete(key);
    if (original?.object === object || JSON.stringify(original?.object) === JSON.stringify(object)) continue;
    originals[key] = original ?? null;
    restamp(object);
  }
  return { ...originals, ...Object.fromEntries(before) };
}

function restamp(object: KubeObject): void {
  const template = templateOf(object);
  const annotations = template?.metadata?.annotations;
  // A finished job has no need to run again because its claim has another name.
  if (!annotations || object.kind === TYPES.job.kind) return;
  annotations[ANNOTATION.template] = digest(JSON.stringify([annotations[ANNOTATION.template], template.spec]), 16);
}
