// A pull request can close, or `down` can run, while a deploy is under way. That deploy must then leave nothing.
import { withCleanupDeadline } from '../kube/deadline.ts';
import { releaseEndedPorts } from '../routing/ports.ts';
import { isSameNamespace, type LockedEnvironment } from '../state/locked-environment.ts';
import { locate } from '../state/open.ts';
import { remove } from './remove.ts';
import type { UpRequest } from './requests.ts';

/** Asks the front end, beside the deploy, whether the environment is still wanted. */
export class WantedCheck {
  readonly #isWanted: UpRequest['isWanted'];
  readonly #unwanted = new AbortController();
  /** Aborts when the answer is no. */
  readonly signal: AbortSignal = this.#unwanted.signal;
  /** Resolves when the last question has its answer. */
  answered: Promise<void> = Promise.resolve();

  constructor(isWanted: UpRequest['isWanted']) {
    this.#isWanted = isWanted;
  }

  ask(): void {
    const answer = this.#isWanted?.().catch(() => true) ?? Promise.resolve(true);
    this.answered = answer.then((isWanted) => {
      if (!isWanted) this.#unwanted.abort();
    });
  }
}

/** Leaves nothing of an environment that is no longer wanted or was taken down meanwhile. Returns whether it was. */
export async function withdrawIfUnwanted(locked: LockedEnvironment, wanted: WantedCheck): Promise<boolean> {
  await wanted.answered;
  return withCleanupDeadline(locked.cluster, '30s', async (cluster) => {
    const { target, namespace, settings } = locked;
    const latest = await locate(cluster, target.identity).catch(() => locked);
    if (isSameNamespace(namespace, latest?.namespace) && !wanted.signal.aborted) return false;
    locked.lock.drop();
    // This run may have claimed ports after the teardown freed them. If the Namespace was made again, they are its own.
    if (!latest) await releaseEndedPorts(cluster, settings, target);
    else if (latest.namespace.metadata.uid === namespace.metadata.uid) await remove(cluster, latest, settings);
    return true;
  });
}
