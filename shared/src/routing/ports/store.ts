import { isDeepStrictEqual } from 'node:util';
import pRetry from 'p-retry';
import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import { ConflictError } from '../../model/errors.ts';
import { type Holding, serviceRef, type SharedService, withHoldings } from './shared-service.ts';

export function isOurs(service: SharedService): boolean {
  return service.metadata.labels?.[LABEL.managedBy] === MANAGER;
}

export function refuseForeign(service: SharedService | undefined, { namespace, service: name }: L4Settings): void {
  if (!service || isOurs(service)) return;
  throw new ConflictError(
    `The Service ${namespace}/${name} is not Slipway's. Choose another name with "slipway install --l4-service".`,
  );
}

/**
 * Makes the shared Service hold what `decide` makes of it, unless that is nothing. Every write and the deletion are
 * conditional on the version that was read, so a port added at the last moment is never deleted with the Service.
 */
export function changeHoldings(
  client: KubeClient,
  exposure: ExposureSettings,
  decide: (service: SharedService | undefined) => Promise<Holding[] | undefined>,
): Promise<SharedService | undefined> {
  const ref = serviceRef(exposure.l4!);
  return retryOnConflict(client.signal, async () => {
    const current = await client.get<SharedService>(ref);
    const holdings = await decide(current);
    if (!holdings) return current;
    const next = withHoldings(current, holdings, exposure);
    if (!next) {
      const preconditions = { uid: current?.metadata.uid, resourceVersion: current?.metadata.resourceVersion };
      if (current) await client.delete(ref, { preconditions });
      return undefined;
    }
    const written = await write(client, current, next, holdings[0]?.id);
    if (written.metadata.deletionTimestamp) {
      throw new TryAgain(
        `The Service ${ref.namespace}/${ref.name} is still being deleted by its load balancer's controller.`,
      );
    }
    return written;
  });
}

async function write(
  client: KubeClient,
  current: SharedService | undefined,
  next: SharedService,
  id?: string,
): Promise<SharedService> {
  // Unlike a POST, an apply can be permitted for one name. Two creators' ports merge, and the owner in a port's name
  // makes them conflict if it is the same port.
  if (!current) return client.apply(next, { fieldManager: `${MANAGER}-${id}`, force: false });
  if (current.metadata.deletionTimestamp || isDeepStrictEqual(current, JSON.parse(JSON.stringify(next))))
    return current;
  return client.update<SharedService>(next).catch(retryIfGone);
}

/** Makes `retryOnConflict` try again. */
export class TryAgain extends ConflictError {}

/** Repeats a read and its conditional write until no other writer got in between. Some writer wins each round, so all end in time. */
export function retryOnConflict<T>(signal: AbortSignal | undefined, attempt: () => Promise<T>): Promise<T> {
  return pRetry(attempt, {
    retries: Infinity,
    maxRetryTime: 300_000,
    minTimeout: 15,
    maxTimeout: 1_000,
    factor: 1.5,
    randomize: true,
    signal,
    shouldRetry: ({ error }) => error instanceof TryAgain || hasCode(error, 409),
  });
}

/** For `.catch` on an update: if another writer deleted the object meanwhile, the attempt is repeated. */
export function retryIfGone(error: unknown): never {
  throw hasCode(error, 404) ? new TryAgain(error.message) : error;
}
