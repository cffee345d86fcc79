import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { typesOf } from '../rollout/prune.ts';
import { ConflictError, RolloutError } from '../model/errors.ts';
import { claimPorts, releaseEndedPorts } from '../routing/ports.ts';
import { targetOf } from '../kube/names.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { Informer } from '../rollout/informer.ts';
import { platformsOf } from '../plan/nodes.ts';
import { locate } from '../state/open.ts';
import { blankRecord, describeRecord, type EnvironmentRecord, recordOf } from '../state/record.ts';
import { isSameLife, type Tenure } from '../state/tenure.ts';
import { withDeadline, withOwnTime } from './deadline.ts';
import { enter } from './enter.ts';
import { checkRoom, countOthers } from './headcount.ts';
import { Journal } from './journal.ts';
import { expiryOf, lifetimeOf } from './lifetime.ts';
import { type Brief, foresee, gather, prepare, type Prepared } from './prepare.ts';
import { diagnosisOf, recover } from './recover.ts';
import { remove } from './remove.ts';
import type { UpRequest, UpResult } from './requests.ts';
import { settle } from './settle.ts';

const WITHDRAWN: UpResult = { outcome: 'withdrawn' };

/** Creates or updates an environment, and returns when it serves. A failed rollout throws a `RolloutError`. */
export function up(outer: Cluster, request: UpRequest): Promise<UpResult> {
  return withDeadline(outer, request, async (cluster) => {
    const counting = countOthers(cluster, request, targetOf(cluster, request.identity).namespace);
    counting.catch(() => {});
    const brief = await gather(cluster, request);
    const { settings, existing } = brief.facts;
    const superseded = existing && giveWay(brief, recordOf(existing.namespace));
    if (superseded) return superseded;

    const lifetime = lifetimeOf(request.ttl ?? brief.spec.ttl, settings);
    const prepared = await foresee(cluster, brief);
    if (!existing) checkRoom(await counting, request, settings);

    // Loading beside the claim saves a round trip. It counts only if no other run was here meanwhile.
    const early = existing?.secret && new Informer(cluster.client, brief.target.namespace, prepared.revision);
    const tenure = await enter(cluster, brief, firstRecord(brief, prepared, lifetime));
    if (!tenure) return WITHDRAWN;
    try {
      const isUntouched = tenure.namespace.metadata.resourceVersion === existing?.namespace.metadata.resourceVersion;
      const informer = isUntouched ? early : undefined;
      return giveWay(brief, tenure.record) ?? (await deploy(tenure, brief, prepared, { lifetime, informer }));
    } finally {
      await tenure.release();
    }
  });
}

/** The result, if the environment isn't this run's to change. */
function giveWay({ request, target }: Brief, record: EnvironmentRecord): UpResult | undefined {
  if (request.onlyIfOwner && record.owner !== request.owner)
    throw new ConflictError(`${target.name} exists and belongs to someone else. Choose another name.`);
  const isOlder = request.order !== undefined && record.order !== undefined && request.order < record.order;
  return isOlder ? { outcome: 'superseded', environment: describeRecord(target.namespace, record) } : undefined;
}

function firstRecord({ request, target }: Brief, { revision }: Prepared, lifetime: number): EnvironmentRecord {
  const { owner, via, order, runId = randomUUID() } = request;
  const types = typesOf(revision.objects.map(({ object }) => object));
  return {
    ...blankRecord(target.identity, new Date().toISOString()),
    ...revision.summary,
    expiresAt: expiryOf(lifetime),
    owner,
    via,
    order,
    runId,
    types,
  };
}

async function deploy(
  tenure: Tenure,
  brief: Brief,
  foreseen: Prepared,
  { lifetime, informer }: { lifetime: number; informer?: Informer },
): Promise<UpResult> {
  const { request, target, spec, facts } = brief;
  const { record, state } = tenure;
  const unwanted = new AbortController();
  const cluster = under(tenure.cluster, unwanted.signal);
  const askIfWanted = async (): Promise<void> => {
    if ((await request.isWanted?.().catch(() => true)) === false) unwanted.abort();
  };
  let asking = askIfWanted();
  let prepared = foreseen;
  const journal = new Journal((text) => prepared.redact(text), request.onProgress);
  let hasBegun = tenure.isEmpty;
  try {
    const claims = await claimPorts(cluster, facts.settings, target, spec.expose);
    const isAsForeseen =
      tenure.secret?.metadata.resourceVersion === facts.existing?.secret?.metadata.resourceVersion &&
      isDeepStrictEqual(claims, foreseen.revision.claims);
    if (!isAsForeseen) prepared = await prepare(cluster, brief, state, claims);
    const { revision, secrets, notes } = prepared;
    const opening = {
      identity: target.identity,
      via: request.via,
      order: request.order ?? record.order,
      expiresAt:
        tenure.isEmpty || record.pinned ? record.expiresAt : expiryOf(lifetime, request.ttl ? null : record.expiresAt),
    };
    hasBegun = true;
    const settling = settle(cluster, tenure, {
      revision,
      secrets,
      journal,
      informer,
      opening,
      onServing: () => void (asking = askIfWanted()),
    });
    journal.report({ type: 'accepted', environment: tenure.environment });
    journal.report({ type: 'phase', message: `${record.revision ? 'Updating' : 'Creating'} ${target.name}` });
    for (const message of notes) journal.report({ type: 'note', message });
    const changes = await settling;
    await asking;
    unwanted.signal.throwIfAborted();
    return { outcome: 'deployed', environment: tenure.environment, changes, platforms: platformsOf(facts.nodes ?? []) };
  } catch (error) {
    await asking;
    if (await withdraw(tenure, unwanted.signal.aborted)) return WITHDRAWN;
    tenure.lock.lost.throwIfAborted();
    if (!hasBegun && record.revision) throw error;
    const diagnosis = diagnosisOf(error, cluster, journal);
    throw new RolloutError(
      diagnosis,
      await recover(tenure, { diagnosis, journal, attempted: prepared.revision, keepOnFailure: request.keepOnFailure }),
    );
  }
}

/** Leaves nothing of an environment that is no longer wanted or was taken down meanwhile. Returns whether it was. */
function withdraw(tenure: Tenure, isUnwanted: boolean): Promise<boolean> {
  return withOwnTime(tenure.cluster, '30s', async (cluster) => {
    const { target, namespace, settings } = tenure;
    const latest = await locate(cluster, target.identity).catch(() => tenure);
    const isGone = !isSameLife(namespace, latest?.namespace);
    if (!isGone && !isUnwanted) return false;
    tenure.lock.drop();
    // This run may have claimed ports after the teardown freed them. A successor's are its own.
    if (!latest) await releaseEndedPorts(cluster, settings, target);
    else if (latest.namespace.metadata.uid === namespace.metadata.uid) await remove(cluster, latest, settings);
    return true;
  });
}
