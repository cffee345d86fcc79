import type { V1Container } from '@kubernetes/client-node';
import type { Migrations } from '../../config/spec.ts';
import { parseImage } from '../../images/reference.ts';
import { ANNOTATION } from '../../kube/labels.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { templateHashOf, templateOf } from '../../kube/workloads.ts';
import { type ClaimMount, claimMountsOf, claimsOf, locationOn, runningContainersOf } from '../data/mounts.ts';
import { findRewritten } from '../data/reset-on.ts';
import { settingsOf, StoreUsers } from '../data/stores.ts';
import type { Revision } from '../draft.ts';
import { findOwnSecret, hasChangeablePassword, type KeptSecrets, secretsInData, variableOf } from './secrets.ts';
import { planSnapshot } from './snapshot-plan.ts';

/** A base, or a preview that is about to copy it. */
export interface CopySide extends KeptSecrets {
  revision: Revision;
  migrations?: Migrations;
}

export interface CopyPlan {
  /** By the preview's claim, the base's claim that it starts as. */
  sources: Map<string, string>;
  /** The jobs whose work the copy holds already, each with the hash of its pod template. */
  doneJobs: Record<string, string>;
}

/** A database reads these only when it first makes its files. */
const FIRST_RUN_SETTINGS = /^(POSTGRES(QL)?|MYSQL|MARIADB|MONGO_INITDB)_(\w+_)?(USER|USERNAME|DB|DATABASE)$/;

/** Pure. Plans to fill the claims in `empty` from the base, or says why its data would not suit the preview. */
export function planCopy(base: CopySide, preview: CopySide, empty: string[]): CopyPlan | { whyNot: string } {
  const theirs = planSnapshot(base.revision).mounts;
  const ours = claimMountsOf(objectsOf(preview));
  const sources = new Map<string, string>();
  for (const mount of ours.filter((each) => claimsOf(each).some((claim) => empty.includes(claim)))) {
    const source = counterpartOf(mount, theirs, ours);
    if (!source) continue;
    const whyNot = mount.database && whyUnsuited([base, source], [preview, mount]);
    if (whyNot) return { whyNot };
    for (const [pod, claim] of claimsOf(mount).entries()) {
      const from = claimsOf(source)[pod];
      if (from && empty.includes(claim) && !sources.has(claim)) sources.set(claim, from);
    }
  }
  if (!sources.size) return { whyNot: 'it has none of these volumes' };

  const rewritten = findRewritten(base.migrations ?? {}, preview.revision.resetOn);
  if (rewritten) return { whyNot: `it has had a migration that differs here (${rewritten})` };
  const differing = findOwnSecret(secretsInData(base, base.revision), preview);
  if (differing) return { whyNot: `its data may hold its own value of ${differing}, and this environment has another` };
  return { sources, doneJobs: doneJobsOf(base, preview, sources) };
}

/** The base's volume in the same place, or of the same name, or of the same database under another name. */
function counterpartOf(mount: ClaimMount, theirs: ClaimMount[], ours: ClaimMount[]): ClaimMount | undefined {
  const writers = theirs.toSorted((a, b) => Number(b.isWriter) - Number(a.isWriter));
  const renamed = writers.filter(
    ({ workload, database }) =>
      database && database.name === mount.database?.name && !ours.some((own) => own.workload === workload),
  );
  return (
    writers.find(
      ({ workload, path, subPath }) => workload === mount.workload && path === mount.path && subPath === mount.subPath,
    ) ??
    writers.find(({ claim }) => claim === mount.claim) ??
    (renamed.length === 1 ? renamed[0] : undefined)
  );
}

type Placed = [CopySide, ClaimMount];

function whyUnsuited([base, source]: Placed, [preview, mount]: Placed): string | undefined {
  const [was, is] = [source.database, mount.database!];
  const engine = mount.workload;
  const folderOf = (each: ClaimMount): string => locationOn({ ...each, claim: '' }, each.database!.folder);
  if (was?.name !== is.name || folderOf(source) !== folderOf(mount))
    return `${engine} keeps other files there, or in another folder`;

  const [theirs, ours] = [source, mount].map(({ image }) => /^(?:pg)?(\d+)/.exec(parseImage(image).tag ?? '')?.[1]);
  if (is.name === 'postgres' && theirs && ours && theirs !== ours) return `${engine} runs PostgreSQL ${theirs} there`;

  const [before, now] = [containerOf(base, source), containerOf(preview, mount)];
  const variables = [...(before.env ?? []), ...(now.env ?? [])].map(({ name }) => name);
  const changed = variables
    .filter((name) => FIRST_RUN_SETTINGS.test(name))
    .find((name) => variableOf(before, name, stepsOf(base)) !== variableOf(now, name, stepsOf(preview)));
  if (changed) return `${engine} has another ${changed} there`;
  return hasChangeablePassword(before) && !hasChangeablePassword(now)
    ? `${engine} gets its password in another way there`
    : undefined;
}

/** A seed that the base has had is done, and so is any other job that is the same as the base's. */
function doneJobsOf(base: CopySide, preview: CopySide, sources: Map<string, string>): Record<string, string> {
  const users = new StoreUsers(preview.revision.objects);
  const theirs = stepsOf(base);
  const done = objectsOf(preview).filter((job) => {
    const original = isType(job, TYPES.job) ? theirs.get(keyOf(job))?.object : undefined;
    if (!original) return false;
    const mounted = claimMountsOf([job]).map(({ claim }) => claim);
    const filled = users.filledBy(job);
    const stores = filled.length || mounted.length ? filled : users.mainStoresFor(job);
    const claims = [...mounted, ...stores.flatMap((store) => store.claims)];
    const isCopied =
      claims.length && claims.every((claim) => sources.has(claim)) && stores.every((store) => store.claims.length);
    const isOnce = job.metadata.annotations?.[ANNOTATION.runs] === 'once';
    return isCopied && (isOnce || workOf(job, preview) === workOf(original, base));
  });
  return Object.fromEntries(done.map((job) => [job.metadata.name, templateHashOf(job)!]));
}

/** What a job does, without the secrets and addresses that differ between any two environments. */
function workOf(job: KubeObject, side: CopySide): string {
  const { metadata, spec } = templateOf(job)!;
  const text = JSON.stringify([metadata?.annotations?.[ANNOTATION.commit], spec, settingsOf(job, stepsOf(side))]);
  const hosts = Object.entries(side.revision.summary.endpoints).map(([name, { host }]) => [name, host]);
  const drawn = Object.values(side.charts ?? {}).flatMap(({ values }) =>
    values.flatMap(({ call, recipe, value }) => (recipe === 'text' ? [[call, value]] : [])),
  );
  const own = [...Object.entries(side.kept), ...drawn, ...hosts, ['namespace', job.metadata.namespace]] as [
    string,
    string,
  ][];
  return own.reduce((neutral, [name, value]) => neutral.replaceAll(value, () => name), text);
}

function objectsOf({ revision }: CopySide): KubeObject[] {
  return revision.objects.map(({ object }) => object);
}

function stepsOf({ revision }: CopySide): Map<string, Revision['objects'][number]> {
  return new Map(revision.objects.map((step) => [keyOf(step.object), step]));
}

function containerOf(side: CopySide, mount: ClaimMount): V1Container {
  return objectsOf(side)
    .filter(({ metadata }) => metadata.name === mount.workload)
    .flatMap(runningContainersOf)
    .find(({ name }) => name === mount.container)!;
}
