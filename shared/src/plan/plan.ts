import { mergeSecrets, ReferenceResolver, type UsedSecrets } from '../config/resolver.ts';
import { sign } from '../config/sign.ts';
import { callbackUrlOf } from '../routing/hosts.ts';
import { useBuiltImages } from './builds.ts';
import { checkNames, checkRoles } from './checks.ts';
import { checkKeptStorage, keepEarlierData } from './data/passes.ts';
import type { ResetScope } from './data/history.ts';
import { findRewritten, watchedFilesOf } from './data/reset-on.ts';
import { guardStatefulSets } from './data/stateful-sets.ts';
import { addDrainDelay } from './drain.ts';
import { applyClusterDefaults } from './cluster-defaults.ts';
import { dropEgressRules } from './defaults.ts';
import type { Draft, Pass, PlanInput, Revision } from './draft.ts';
import { overrideImages } from './images.ts';
import { checkSize } from './limits.ts';
import { checkNodes } from './nodes.ts';
import { explainNoUrl } from './no-url.ts';
import { addChains, addEngines, addGuards, addRendered, addRoutes, placeInEnvironment } from './objects.ts';
import { putInOrder } from './order.ts';
import { addPullSecret } from './pull-secret.ts';
import { secretsOfRepository } from './secrets.ts';
import { addGateBinding, planSleep } from './shared-gate.ts';
import { stampWorkloads } from './stamp.ts';
import { summariseEngines, totalRequests } from './summary.ts';

export interface Plan {
  revision: Revision;
  notes: string[];
  /** The names of the builds whose images the workloads run. */
  builds: string[];
  /** To be stored before any pod starts. */
  secrets: UsedSecrets;
  /** The data to discard first. */
  reset?: ResetScope;
  /** Why, unless the user asked for it. */
  resetReason?: string;
}

const PASSES: Pass[] = [
  // What the repository declares.
  addEngines,
  addRendered,
  checkNames,
  checkRoles,
  guardStatefulSets,
  dropEgressRules,
  useBuiltImages,
  overrideImages,
  // What Slipway adds.
  addChains,
  addGuards,
  addRoutes,
  addGateBinding,
  addDrainDelay,
  addPullSecret,
  // All of it, made ready to apply.
  applyClusterDefaults,
  placeInEnvironment,
  checkSize,
  checkNames,
  putInOrder,
  stampWorkloads,
  keepEarlierData,
  checkKeptStorage,
  checkNodes,
  planSleep,
];

/** Pure: it reads nothing but its input, leaves that as it is, and gives the same plan for the same input. */
export function planRevision(input: PlanInput): Plan {
  const { spec, rendered, settings, commit, endpoints, claims } = input;
  const resolver = new ReferenceResolver(spec, input.secrets, endpoints, callbackUrlOf(settings));
  const resetOn = watchedFilesOf(spec, input.migrations ?? {}, input.previous.good?.resetOn);
  const resetReason = findRewritten(input.migrations ?? {}, resetOn);
  const reset = resetReason ? true : input.reset;
  const context = { ...input, reset, valueOf: resolver.resolve };
  const draft: Draft = { objects: [], chains: [], builds: [], notes: [...spec.notes, ...rendered.notes] };
  if (resetReason) draft.notes.push(`The data starts afresh, as ${resetReason}.`);
  for (const pass of PASSES) pass(draft, context);

  const objects = draft.objects.map(({ object }) => object);
  const { cpu, memory } = totalRequests(objects, settings);
  const engines = summariseEngines(draft.objects);
  const hash = sign(settings, 'revision', JSON.stringify(objects) + (draft.gate ? JSON.stringify(draft.gate) : ''), 16);
  const revision = {
    hash,
    objects: draft.objects,
    data: draft.data,
    resetOn,
    base: input.base,
    variables: spec.variables,
    ...(input.isTeamByDefault && { isTeamByDefault: true }),
    claims,
    ...(draft.gate && { gate: { ...draft.gate, revision: hash } }),
    summary: {
      commit,
      endpoints,
      ...(!Object.keys(endpoints).length && { whyNoUrl: explainNoUrl(input, objects) }),
      engines,
      chains: draft.chains,
      requests: { cpu, memory },
    },
    ...(rendered.releases && { releases: rendered.releases }),
  };
  const declared = { kept: {}, masks: secretsOfRepository(spec, rendered.objects, objects) };
  return {
    revision,
    reset,
    resetReason,
    notes: draft.notes,
    builds: draft.builds,
    secrets: mergeSecrets(rendered.secrets, resolver.used, declared),
  };
}
