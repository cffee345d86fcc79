import { loadChains } from '../chains/load.ts';
import { mergeSecrets, ReferenceResolver } from '../config/resolver.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { PlanInput } from '../plan/draft.ts';
import { planEndpoints } from '../routing/endpoints.ts';
import { callbackUrlOf, withTeamAsDefault } from '../routing/hosts.ts';
import type { DeployInputs } from './load.ts';

/** Runs Helm and Kustomize, and compiles the chains. After this, planning needs no file, program or cluster. */
export async function render(cluster: Cluster, inputs: DeployInputs): Promise<PlanInput> {
  const { request, target, spec, base, claims, seed } = inputs;
  const kept = { ...base?.secrets?.kept, ...inputs.state.kept };
  const state = { ...inputs.state, kept, charts: { ...base?.secrets?.charts, ...inputs.state.charts } };
  const { hasDefaultStorage, nodes, gateAddress, settings: installed } = inputs.facts;
  const isTeamByDefault = state.good ? state.good.isTeamByDefault : installed.signIn?.isDefault;
  const settings = isTeamByDefault ? withTeamAsDefault(installed) : installed;
  const { systemNamespace } = cluster;
  const facts = { target, commit: request.commit ?? {}, settings, systemNamespace, hasDefaultStorage, gateAddress };
  const secrets = { supplied: request.secrets ?? {}, kept: state.kept, seed };
  const endpoints = planEndpoints(spec, target, settings, claims);

  const resolver = new ReferenceResolver(spec, secrets, endpoints, callbackUrlOf(settings));
  const sources = await inputs
    .renderSources({ ...facts, valueOf: resolver.resolve }, state)
    .finally(() => cluster.masker.add(resolver.used.masks));
  cluster.masker.add(sources.secrets.masks);
  const { chains, objects } = await loadChains(spec.chains, sources.objects, spec.checkout, spec.where);

  const rendered = { ...sources, objects, chains, secrets: mergeSecrets(resolver.used, sources.secrets) };
  const previous = { good: state.good, failed: state.failed };
  return {
    ...facts,
    spec,
    rendered,
    claims,
    endpoints,
    secrets,
    nodes,
    previous,
    isTeamByDefault,
    reset: request.reset,
    migrations: state.migrations,
    base: base?.role,
  };
}
