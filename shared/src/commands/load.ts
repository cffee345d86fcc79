import { randomBytes } from 'node:crypto';
import type { Cluster } from '../kube/cluster.ts';
import { type Target, targetOf } from '../kube/names.ts';
import { inBackground } from '../model/promises.ts';
import { type Claims, expectPorts } from '../routing/ports.ts';
import { beginRendering, type RenderSources } from '../sources/render.ts';
import { type LoadedSpec, loadSpec } from '../sources/spec.ts';
import { decodeState, type StoredState } from '../state/stored.ts';
import { type BaseInputs, loadBase } from './base.ts';
import { type ClusterFacts, readClusterFacts } from './cluster-facts.ts';
import { lifetimeOf } from './lifetime.ts';
import { operatorsRegistries } from './registry-prefix.ts';
import type { UpRequest } from './requests.ts';

/** What the repository and the cluster say before a deploy writes anything. */
export interface DeployInputs {
  request: UpRequest;
  target: Target;
  spec: LoadedSpec;
  facts: ClusterFacts;
  base?: BaseInputs;
  /** When the run began, in milliseconds. */
  askedAt: number;
  /** In milliseconds. */
  lifetime: number;
  /** New secrets derive from it. */
  seed: string;
  renderSources: RenderSources;
  /** Another run can change these two until the lock is held. */
  state: StoredState;
  claims: Claims;
}

/** Reads the repository and the cluster side by side. A wrong config is reported ahead of any trouble with the cluster. */
export async function load(cluster: Cluster, request: UpRequest): Promise<DeployInputs> {
  // A supplied secret that the config doesn't use is masked in this run, but never stored.
  cluster.masker.add(Object.values(request.secrets ?? {}));
  const askedAt = Date.now();
  const target = targetOf(cluster, request.identity);
  const readingFacts = inBackground(readClusterFacts(cluster, target));
  const spec = await loadSpec(request, target, {
    signal: cluster.client.signal,
    laterLogins: async () => ({ ...(await readingFacts).settings.pullLogins, ...request.building?.logins }),
    trustedHosts: async () => operatorsRegistries(request, (await readingFacts).settings),
  });
  cluster.masker.add(spec.uncommitted ?? []);
  const renderSources = beginRendering(spec, request, cluster.client);
  const readingSettings = inBackground(readingFacts.then(({ settings }) => settings));
  const [facts, base] = await Promise.all([readingFacts, loadBase(cluster, spec, request, target, readingSettings)]);
  const { settings, existing } = facts;
  cluster.masker.add(Object.values(settings.pullLogins).map(({ password }) => password));
  return {
    request,
    target,
    spec,
    facts,
    base,
    askedAt,
    lifetime: lifetimeOf(request.ttl ?? spec.ttl, settings),
    seed: randomBytes(32).toString('hex'),
    renderSources,
    state: decodeState(cluster, existing?.secret, target, settings),
    claims: await expectPorts(cluster, settings, target, spec.expose),
  };
}
