// The passes that gather a revision's objects.
import { planChains } from '../chains/plan.ts';
import { ownerLabels } from '../kube/names.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { builtInResource } from '../kube/resources.ts';
import { planRoutes } from '../routing/routes.ts';
import { historyOf } from './data/history.ts';
import { planDefaults } from './defaults.ts';
import type { Draft, Pass } from './draft.ts';
import { planEngine } from './engine.ts';

export const addEngines: Pass = (draft, input) => {
  const { spec, previous, reset } = input;
  const { mounts, unused } = historyOf(previous.failed ?? previous.good, reset);
  const earlier = [...mounts, ...unused];
  for (const name of Object.keys(spec.engines)) {
    const origin = spec.where(['engines', name]);
    draft.objects.push(...planEngine(name, spec, input, earlier).map((object) => ({ object: copy(object), origin })));
  }
};

export const addRendered: Pass = (draft, { rendered }) => {
  draft.objects.push(...rendered.objects.map((planned) => ({ ...planned, object: copy(planned.object) })));
};

/** Puts the chains' proxies into the workloads, and adds their own objects. */
export const addChains: Pass = (draft, input) => {
  if (!input.rendered.chains.length) return;
  const { objects, notes, summaries, waits } = planChains(input.rendered.chains, objectsOf(draft), input);
  const declared = new Map(draft.objects.map((planned) => [keyOf(planned.object), planned]));
  draft.objects = objects.map((object) => {
    const planned = declared.get(keyOf(object));
    const proxies = planned && waits?.get(keyOf(object));
    return { ...planned, object: copy(object), ...(proxies && { after: [...(planned.after ?? []), ...proxies] }) };
  });
  draft.chains = summaries;
  draft.notes.push(...notes);
};

/** Adds what every namespace gets, whatever its config: the quota and the network policy. */
export const addGuards: Pass = (draft, input) => {
  const objects = planDefaults(input.settings);
  draft.objects.unshift(...objects.map((object) => ({ object: copy(object) })));
};

export const addRoutes: Pass = (draft, input) => {
  const { spec, endpoints, claims, target } = input;
  const { objects, gateRoutes } = planRoutes(spec, endpoints, objectsOf(draft), claims, input);
  draft.gateRoutes = gateRoutes;
  for (const object of objects.map(copy)) {
    object.metadata.namespace = target.namespace;
    draft.objects.push({ object });
  }
};

/** Gives each object the environment's namespace and labels. A source has placed the kinds that only the cluster knows. */
export const placeInEnvironment: Pass = (draft, { target }) => {
  for (const object of objectsOf(draft)) {
    if (builtInResource(object)?.namespaced) object.metadata.namespace = target.namespace;
    object.metadata.labels = { ...object.metadata.labels, ...ownerLabels(target) };
  }
};

function objectsOf(draft: Draft): KubeObject[] {
  return draft.objects.map(({ object }) => object);
}

/** Unlike `structuredClone`, this drops unset fields, and parts that two objects share. */
function copy(object: KubeObject): KubeObject {
  return JSON.parse(JSON.stringify(object)) as KubeObject;
}
