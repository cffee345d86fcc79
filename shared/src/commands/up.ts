import { isDeepStrictEqual } from 'node:util';
import { type Cluster, under } from '../kube/cluster.ts';
import { type Deadline, withDeadline } from '../kube/deadline.ts';
import { ConflictError, RolloutError } from '../model/errors.ts';
import { inBackground } from '../model/promises.ts';
import { platformsOf } from '../plan/nodes.ts';
import { type Plan, planRevision } from '../plan/plan.ts';
import { beginDeploy, type Deploy, recordDeploy, rollOutDeploy } from '../rollout/deploy.ts';
import { Informer } from '../rollout/informer.ts';
import { Timeline } from '../model/timeline.ts';
import { claimPorts } from '../routing/ports.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { describeRecord, type EnvironmentRecord } from '../state/record.ts';
import { buildImages, type BuiltImages, imagesOf } from './build.ts';
import { isPermanentBase } from './base.ts';
import { createAndLock } from './create.ts';
import { checkEnvironmentLimits, countOtherEnvironments } from './environment-limits.ts';
import { expiryOf } from './lifetime.ts';
import { type DeployInputs, load } from './load.ts';
import { diagnosisOf, keepsFailure, recover } from './recover.ts';
import { render } from './render.ts';
import type { UpRequest, UpResult } from './requests.ts';
import { WantedCheck, withdrawIfUnwanted } from './withdraw.ts';

/** One `up` from the moment that it holds the lock. */
interface Run {
  /** Its requests end when the lock is lost, or the environment is no longer wanted. */
  cluster: Cluster;
  inputs: DeployInputs;
  locked: LockedEnvironment;
  wanted: WantedCheck;
  timeline: Timeline;
  deadline: Deadline;
}

interface BuiltPlan {
  plan: Plan;
  builds: BuiltImages;
}

/** Creates or updates an environment, and returns when it serves. A failed rollout throws a `RolloutError`. */
export function up(outer: Cluster, request: UpRequest): Promise<UpResult> {
  return withDeadline(outer, request, async (cluster, deadline) => {
    const others = inBackground(countOtherEnvironments(cluster, request));
    const inputs = await load(cluster, request);
    const { existing, settings } = inputs.facts;
    if (existing && isSuperseded(inputs, existing.record)) return superseded(inputs, existing.record);

    const rendered = await render(cluster, inputs);
    if (!existing) checkEnvironmentLimits(await others, request, settings);
    const timeline = new Timeline(request.onProgress);
    const building = { ...inputs, request: { ...request, onProgress: timeline.report } };
    const builds = await buildImages(cluster, building, rendered, { deadline });
    const plan = planRevision({ ...rendered, builtImages: imagesOf(builds) });

    // Watches that start beside the claim of the lock save a round trip.
    const informer = existing?.secret && new Informer(cluster.client, inputs.target.namespace, plan.revision);
    await using locked = await createAndLock(cluster, inputs, plan.revision);
    if (!locked) return { outcome: 'withdrawn' };
    if (isSuperseded(inputs, locked.record)) return superseded(inputs, locked.record);

    const wanted = new WantedCheck(request.isWanted);
    const run = { cluster: under(locked.cluster, wanted.signal), inputs, locked, wanted, timeline, deadline };
    return await deployPlan(run, { plan, builds }, informer);
  });
}

async function deployPlan(run: Run, expected: BuiltPlan, informer?: Informer): Promise<UpResult> {
  const { inputs, locked, wanted } = run;
  let deploy: Deploy | undefined;
  try {
    wanted.ask();
    const { plan, builds } = await confirmPlan(run, expected);
    deploy = begin(run, plan, informer);
    const endpoints = await rollOutDeploy(deploy);
    // The pull request may have closed during the rollout.
    wanted.ask();
    const changes = await recordDeploy(deploy, endpoints);
    await wanted.answered;
    wanted.signal.throwIfAborted();
    const platforms = platformsOf(inputs.facts.nodes ?? [], inputs.facts.settings);
    return { outcome: 'deployed', environment: locked.environment, changes, platforms, builds };
  } catch (error) {
    return handleFailure(run, error, deploy);
  }
}

/** Claims the ports. If they or the stored state are not what the plan assumed, another run came between: plan again. */
async function confirmPlan(run: Run, expected: BuiltPlan): Promise<BuiltPlan> {
  const { cluster, inputs, locked, deadline } = run;
  const { target, spec, facts } = inputs;
  const claims = await claimPorts(cluster, facts.settings, target, spec.expose);
  const isSameState = locked.secret?.metadata.resourceVersion === facts.existing?.secret?.metadata.resourceVersion;
  const areSamePorts = isDeepStrictEqual(claims, inputs.claims);
  if (isSameState && areSamePorts) return expected;
  const rendered = await render(cluster, { ...inputs, state: locked.state, claims });
  // A build argument may hold a port.
  const builds = areSamePorts ? expected.builds : await buildImages(cluster, inputs, rendered, { deadline });
  return { plan: planRevision({ ...rendered, builtImages: imagesOf(builds) }), builds };
}

function begin({ cluster, inputs, locked, timeline }: Run, plan: Plan, informer?: Informer): Deploy {
  const { request, target, facts, askedAt } = inputs;
  const { revision, secrets, notes, resetReason } = plan;
  const { record, isEmpty } = locked;
  const masks = [...new Set([...locked.state.masks, ...secrets.masks])];
  cluster.masker.add(masks);
  if (masks.length) timeline.report({ type: 'secrets', values: masks });

  // The early watches count only if no other run has been here since they started.
  const isUntouched = locked.namespace.metadata.resourceVersion === facts.existing?.namespace.metadata.resourceVersion;
  const deploy = beginDeploy(cluster, locked, {
    revision,
    secrets,
    timeline,
    askedAt,
    recordBefore: recordOfRequest(inputs, locked, plan),
    isKeptOnFailure: keepsFailure(locked, request.keepOnFailure),
    reset: isEmpty ? undefined : plan.reset,
    resetReason,
    informer: isUntouched ? informer : undefined,
  });

  timeline.report({ type: 'accepted', environment: locked.environment });
  timeline.report({ type: 'phase', message: `${record.revision ? 'Updating' : 'Creating'} ${target.name}` });
  for (const message of notes) timeline.report({ type: 'note', message });
  return deploy;
}

/** What the record says of who asked for this deploy, and of how long the environment lives. */
function recordOfRequest(inputs: DeployInputs, locked: LockedEnvironment, plan: Plan): Partial<EnvironmentRecord> {
  const { request, target, lifetime } = inputs;
  const { record, state, isEmpty } = locked;
  // A base is pinned only when it becomes one, so that it stays unpinned if someone unpins it.
  const becomesBase = isPermanentBase(plan.revision, inputs) && state.good?.base?.is !== 'base';
  return {
    identity: target.identity,
    via: request.via,
    pinned: record.pinned || becomesBase,
    order: request.order ?? record.order,
    expiresAt: isEmpty ? record.expiresAt : expiryOf(lifetime, request.ttl ? null : record.expiresAt),
  };
}

/** `deploy` is absent if the run failed before it began one. */
async function handleFailure(run: Run, error: unknown, deploy?: Deploy): Promise<UpResult> {
  const { revision: attempted, reset, resetReason } = deploy ?? {};
  const { cluster, inputs, locked, wanted, timeline } = run;
  if (await withdrawIfUnwanted(locked, wanted)) return { outcome: 'withdrawn' };
  locked.lock.lost.throwIfAborted();
  // An environment that worked, and that this run has not touched, needs no rollback.
  if (!attempted && locked.record.revision) throw error;
  const diagnosis = diagnosisOf(error, cluster);
  const { keepOnFailure } = inputs.request;
  const isJobAtFault = attempted?.summary.engines.some(({ name, kind }) => kind === 'job' && name === diagnosis.engine);
  // A migration that fails has not been applied, so correcting it must not cost the data.
  if (deploy && isJobAtFault && !reset)
    void inBackground(locked.saveState({ migrations: deploy.stateBefore.migrations }));
  const untouched = deploy?.decision.unchanged;
  const aftermath = await recover(locked, {
    diagnosis,
    timeline,
    attempted,
    untouched,
    keepOnFailure,
    reset,
    resetReason,
  });
  throw new RolloutError(diagnosis, aftermath);
}

/** Whether a run for a later push has been here. Throws if the environment is not this user's to change. */
function isSuperseded({ request, target }: DeployInputs, record: EnvironmentRecord): boolean {
  if (request.onlyIfOwner && record.owner !== request.owner)
    throw new ConflictError(`${target.name} exists and belongs to someone else. Choose another name.`);
  return request.order !== undefined && record.order !== undefined && request.order < record.order;
}

function superseded({ target }: DeployInputs, record: EnvironmentRecord): UpResult {
  return { outcome: 'superseded', environment: describeRecord(target.namespace, record) };
}
