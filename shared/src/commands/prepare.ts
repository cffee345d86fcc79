import { grantObject } from '../state/grant.ts';
import type { Endpoint, OnProgress } from '../model/environment.ts';
import { InputError, type Problem } from '../model/errors.ts';
import { planEndpoints } from '../routing/endpoints.ts';
import { type Claims, expectPorts } from '../routing/ports.ts';
import { type Target, targetOf } from '../kube/names.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { afterSending } from '../kube/lazily.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import { checkNodes } from '../plan/nodes.ts';
import type { PlanInput, Revision } from '../plan/plan.ts';
import type { RenderSources } from '../sources/render.ts';
import { suggest } from '../config/problems.ts';
import type { Spec } from '../config/spec.ts';
import { leaseRef } from '../state/lease.ts';
import { secretsOfRepository } from '../state/masks.ts';
import { decodeState, STATE_NAME, type StoredState } from '../state/stored.ts';
import { type Redact, redactor, Vault } from '../state/vault.ts';
import type { UpRequest } from './requests.ts';
import { type Survey, survey } from './survey.ts';

/** All that a plan is made from, but for what can change until the lock is held. */
export interface Brief {
  request: UpRequest;
  target: Target;
  spec: Spec;
  facts: Survey;
  renderSources?: RenderSources;
}

export interface Prepared {
  revision: Revision;
  notes: string[];
  /** To be stored before any pod starts. */
  secrets: Pick<StoredState, 'kept' | 'masks'>;
  redact: Redact;
}

/** Reads the repository and the cluster side by side. A wrong config is reported ahead of any trouble with the cluster. */
export async function gather(cluster: Cluster, request: UpRequest): Promise<Brief> {
  const target = targetOf(cluster, request.identity);
  const surveying = survey(cluster, target);
  surveying.catch(() => {});
  // The parsers and the planner are half of the program, and load while the cluster's answers are on their way.
  const loadSpec = await afterSending(async () => (await import('../sources/spec.ts')).loadSpec);
  await afterSending(() => import('../plan/plan.ts'));
  const spec = await loadSpec(request, target);
  const renderSources = spec.sources.length
    ? (await import('../sources/render.ts')).beginRendering(spec, request, cluster.client)
    : undefined;
  return { request, target, spec, renderSources, facts: await surveying };
}

/** The revision that a deploy would put in place if nothing changed meanwhile. Writes nothing. */
export async function foresee(cluster: Cluster, brief: Brief): Promise<Prepared> {
  const { target, spec, facts } = brief;
  const claims = await expectPorts(cluster, facts.settings, target, spec.expose);
  return prepare(cluster, brief, decodeState(facts.existing?.secret, target, facts.settings), claims);
}

export async function prepare(cluster: Cluster, brief: Brief, state: StoredState, claims: Claims): Promise<Prepared> {
  const { request, target, spec, facts } = brief;
  const { settings, hasDefaultStorage, nodes } = facts;
  const { planRevision } = await import('../plan/plan.ts');
  const vault = new Vault(state);
  try {
    const endpoints = planEndpoints(spec, target, settings, claims);
    const context: PlanContext = {
      target,
      commit: request.commit ?? {},
      settings,
      systemNamespace: cluster.systemNamespace,
      hasDefaultStorage,
      valueOf: (reference) => valueOf(reference, brief, vault, endpoints),
      keep: (name, make) => vault.keep(name, make),
      kept: (name) => vault.kept(name),
      isFirst: !state.good,
    };
    const { notes: sourceNotes, ...parts } = await render(brief, context);
    const { revision, notes } = planRevision({ spec, endpoints, claims, ...parts }, context);
    const objects = revision.objects.map(({ object }) => object);
    refuseReserved(revision.objects, cluster, target);
    if (nodes) checkNodes(objects, nodes, settings);
    for (const value of secretsOfRepository(spec, parts.rendered, objects)) vault.hide(value);
    const redact = announce(vault, request);
    return {
      revision,
      notes: [...spec.notes, ...sourceNotes, ...notes].map(redact),
      secrets: vault.contents(),
      redact,
    };
  } catch (error) {
    throw redactError(error, announce(vault, request));
  }
}

/** Chains load their compiler only for a config that has them. */
async function render(
  { spec, renderSources }: Brief,
  context: PlanContext,
): Promise<Pick<PlanInput, 'rendered' | 'addChains'> & { notes: string[] }> {
  const { objects: rendered, notes } = (await renderSources?.(context)) ?? { objects: [], notes: [] };
  if (!spec.chains.length && !rendered.some(({ object }) => object.kind === 'AppNetConfig')) return { rendered, notes };
  const [{ loadChains }, { planChains }] = await Promise.all([
    import('../chains/load.ts'),
    import('../chains/plan.ts'),
  ]);
  const { chains, objects } = await loadChains(spec.chains, rendered, spec.checkout, spec.where);
  return {
    rendered: objects,
    notes,
    addChains: (all: KubeObject[]) => planChains(chains, all, context),
  };
}

function valueOf(
  reference: string,
  { request, spec }: Brief,
  vault: Vault,
  endpoints: Record<string, Endpoint>,
): string {
  const [group, ...rest] = reference.split('.');
  if (group === 'secrets') return vault.hide(request.secrets?.[rest.join('.')] ?? '');
  if (group === 'generated') return vault.keep(reference);
  const [name, property] = rest as [string, 'url' | 'host' | 'port'];
  if (Object.hasOwn(endpoints, name)) return String(endpoints[name]![property]);
  const message = `${reference} is used, but there is no endpoint "${name}" under "expose".${suggest(name, Object.keys(endpoints))}`;
  throw new InputError({ ...spec.where(['expose']), message });
}

function refuseReserved(steps: PlannedObject[], { systemNamespace }: Cluster, target: Target): void {
  const reserved = [{ ...TYPES.secret, name: STATE_NAME }, leaseRef(target), grantObject(target, systemNamespace)].map(
    keyOf,
  );
  const step = steps.find(({ object }) => reserved.includes(keyOf(object)));
  if (step)
    throw new InputError({
      ...step.origin,
      message: `Slipway keeps ${keyOf(step.object)} for itself. Choose another name.`,
    });
}

/** A supplied secret that the config doesn't use is masked in this run, but never stored. */
function announce(
  vault: Vault,
  { secrets = {}, onProgress }: Pick<UpRequest, 'secrets'> & { onProgress?: OnProgress },
): Redact {
  const { masks } = vault.contents();
  if (masks.length) onProgress?.({ type: 'secrets', values: masks });
  return redactor([...masks, ...Object.values(secrets)]);
}

/** Helm and the API server quote what they were given. */
function redactError(error: unknown, redact: Redact): unknown {
  if (error instanceof InputError)
    return new InputError(error.problems.map((problem): Problem => ({ ...problem, message: redact(problem.message) })));
  if (error instanceof Error && redact(error.message) !== error.message)
    Object.assign(error, { message: redact(error.message), stack: undefined });
  return error;
}
