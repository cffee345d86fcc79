import type { V1Role } from '@kubernetes/client-node';
import type { ChainSummary, Endpoint, Environment } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import type { Claims } from '../routing/ports.ts';
import { planRoutes } from '../routing/routes.ts';
import { ownerLabels } from '../kube/names.ts';
import { type KubeObject, keyOf, type Raw } from '../kube/object.ts';
import { builtInResource, isType, TYPES } from '../kube/resources.ts';
import { sign } from '../config/sign.ts';
import { datastoreOf } from '../images/datastores.ts';
import { suggest } from '../config/problems.ts';
import type { Spec } from '../config/spec.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import { planDefaults } from './defaults.ts';
import { planEngine } from './engine.ts';
import { planPullSecret, settleImages } from './images.ts';
import { checkSize } from './limits.ts';
import { putInOrder } from './order.ts';
import { unsafeRight } from './rights.ts';
import { stamp } from './stamp.ts';
import { summariseEngines, totalRequests } from './summary.ts';
import { isScalable, isWorkload, templateOf } from '../kube/workloads.ts';

/** One version of an environment: all that is needed to put it in place, now or in a rollback. */
export interface Revision {
  /** Equal for two revisions with the same objects. */
  hash: string;
  objects: PlannedObject[];
  claims: Claims;
  summary: Pick<Environment, 'commit' | 'endpoints' | 'engines' | 'chains' | 'requests'>;
}

export interface PlanInput {
  spec: Spec;
  /** What the manifests, overlays and charts gave. */
  rendered: PlannedObject[];
  endpoints: Record<string, Endpoint>;
  claims: Claims;
  addChains?: (objects: KubeObject[]) => {
    objects: KubeObject[];
    notes: string[];
    summaries: ChainSummary[];
    /** More keys for the `after` of workloads. */
    waits?: Map<string, string[]>;
  };
}

/** Pure: the same input and context give the same revision. */
export function planRevision(
  { spec, rendered, endpoints, claims, addChains }: PlanInput,
  context: PlanContext,
): { revision: Revision; notes: string[] } {
  const declared = distinct([
    ...Object.keys(spec.engines).flatMap((name) =>
      planEngine(name, spec, context).map((object) => ({ object, origin: spec.where(['engines', name]) })),
    ),
    ...rendered,
  ]);
  checkRoles(declared);
  const notes = overrideImages(declared, spec, context);

  const chained = addChains?.(declared.map(({ object }) => object));
  const own = [
    ...planDefaults(context.settings),
    ...planPullSecret(spec, context),
    ...(chained?.objects ?? declared.map(({ object }) => object)),
  ];
  const objects = [...own, ...planRoutes(spec, endpoints, own, claims, context)].map(copy);

  const stepByKey = new Map(declared.map((step) => [keyOf(step.object), step]));
  for (const [key, step] of stepByKey) {
    const more = chained?.waits?.get(key);
    if (more) stepByKey.set(key, { ...step, after: [...(step.after ?? []), ...more] });
  }
  const byKey = new Map(objects.map((object) => [keyOf(object), object]));
  for (const object of objects) {
    // A source has already placed the kinds that only the cluster knows.
    if (builtInResource(object)?.namespaced ?? !stepByKey.has(keyOf(object)))
      object.metadata.namespace = context.target.namespace;
    object.metadata.labels = { ...object.metadata.labels, ...ownerLabels(context.target) };
  }
  checkSize(objects, context.settings);

  const planned = putInOrder(distinct(objects.map((object) => ({ ...stepByKey.get(keyOf(object)), object }))), spec);
  for (const { object, after = [] } of planned) {
    const template = templateOf(object);
    if (template)
      stamp(
        object,
        template,
        byKey,
        followed(
          object,
          after.map((key) => byKey.get(key)!),
          spec,
        ),
        context,
      );
  }
  const { cpu, memory } = totalRequests(objects, context.settings);
  const summary = {
    commit: context.commit,
    endpoints,
    engines: summariseEngines(planned),
    chains: chained?.summaries ?? [],
    requests: { cpu, memory },
  };
  const hash = sign(context.settings, 'revision', JSON.stringify(planned.map(({ object }) => object)), 16);
  return { revision: { hash, objects: planned, claims, summary }, notes: [...notes, ...(chained?.notes ?? [])] };
}

/**
 * The name of an `anyPort` engine leads to its pods' own addresses, which a client such as nginx looks up only once.
 * So a service that needs such an engine restarts with it.
 */
function followed(workload: KubeObject, needed: KubeObject[], { engines }: Spec): KubeObject[] {
  const engine = engines[workload.metadata.name];
  if (engine?.kind !== 'service' || datastoreOf(engine.image)) return [];
  return needed.filter((other) => isScalable(other) && engines[other.metadata.name]?.anyPort);
}

/** Drops unset fields, and parts that two objects share. */
function copy(object: KubeObject): KubeObject {
  return JSON.parse(JSON.stringify(object)) as KubeObject;
}

/** Merges equal objects, such as a shared volume's claim, and refuses different ones of one name. */
function distinct(steps: PlannedObject[]): PlannedObject[] {
  const seen = new Map<string, PlannedObject>();
  for (const step of steps) {
    const { object } = step;
    // Workloads share one set of names, as engines.
    const key = isWorkload(object) ? `workload "${object.metadata.name}"` : keyOf(object);
    const earlier = seen.get(key);
    if (earlier && JSON.stringify(earlier.object) !== JSON.stringify(object)) {
      const place = earlier.origin
        ? ` The other is in ${earlier.origin.file}${earlier.origin.line ? `:${earlier.origin.line}` : ''}.`
        : '';
      throw new InputError({ ...step.origin, message: `The ${key} is declared twice.${place} Rename one of them.` });
    }
    seen.set(key, earlier ?? step);
  }
  return [...seen.values()];
}

function checkRoles(steps: PlannedObject[]): void {
  for (const { object, origin } of steps) {
    const right = isType(object, TYPES.role) && unsafeRight((object as Raw<V1Role>).rules ?? []);
    if (!right) continue;
    const allowed =
      'An engine may read anything in its namespace, and write pods, workloads, config, claims, events and leases.';
    throw new InputError({
      ...origin,
      message: `The rules of ${object.metadata.name} grant ${right}, which could lift the namespace's guards. ${allowed}`,
    });
  }
}

function overrideImages(steps: PlannedObject[], spec: Spec, context: PlanContext): string[] {
  const used = new Set<string>();
  const names: string[] = [];
  for (const { object } of steps) {
    const template = templateOf(object);
    if (!template) continue;
    names.push(object.metadata.name);
    settleImages(object, template, spec, context, used);
  }
  const inUse = new Set(
    steps.flatMap(({ object }) => templateOf(object)?.spec.containers?.map(({ image }) => image) ?? []),
  );
  const unused = Object.keys(spec.images).filter((key) => !used.has(key) && !inUse.has(spec.images[key]));
  // A misspelt override would quietly preview the old code.
  if (unused.length)
    throw new InputError(
      `The image override "${unused[0]}" matches no engine and no image.${suggest(unused[0]!, names)}`,
    );
  return [...used].map((key) => `The image of ${key} is ${spec.images[key]}.`);
}
