import {
  type Cluster,
  ConflictError,
  down,
  extend,
  guestLink,
  messageOf,
  type Operation,
  pin,
  reset,
  restart,
  RolloutError,
  sleep,
  wake,
} from '@slipway/core';
import type { Environment, PortalEnvironment, PortalRoutes } from '@slipway/core/browser';
import type { Request } from 'express';
import * as z from 'zod';
import { audited } from '../audit.ts';
import type { Placed } from '../clusters/fleet.ts';
import type { Context, Handlers } from './context.ts';
import { parse } from './input.ts';

const BEGIN_WITHIN = 30_000;

const nothing = z.strictObject({});
const restartBody = z.strictObject({ engine: z.string().min(1).max(253) });
const extendBody = z.strictObject({ duration: z.string().max(100) });
const resetBody = restartBody.partial();
const linkBody = extendBody.extend({ endpoint: z.string().max(253) }).partial();
const pinBody = z.strictObject({ pinned: z.boolean() });

type Routes = Pick<Handlers, Extract<keyof PortalRoutes, `${'POST' | 'DELETE'} /environments/${string}`>>;
type Act<Body> = (cluster: Cluster, name: string, body: Body, operation: Operation) => Promise<Environment>;

export function changeRoutes({ auditor, gate, fleet, background, logger, pullRequests }: Context): Routes {
  /** Resolves when the change is done or, for one that goes on to wait for pods, when it has been accepted. */
  function begin(
    { cluster, environment: { name } }: Placed,
    change: (operation: Operation) => Promise<Environment>,
  ): Promise<Environment> {
    const { promise, resolve, reject } = Promise.withResolvers<Environment>();
    // Without a limit, the change could happen minutes after a proxy has told the caller that it timed out.
    const late = new AbortController();
    const busy = new ConflictError(`${name} is busy: a deploy may be running. Try again when that has finished.`);
    const timer = setTimeout(() => late.abort(busy), BEGIN_WITHIN);
    const onProgress: Operation['onProgress'] = (progress) => {
      if (progress.type === 'accepted') resolve(progress.environment);
    };
    void background.run(async (stopping) => {
      try {
        const changed = await change({ signal: AbortSignal.any([stopping, late.signal]), onProgress });
        resolve(changed);
        pullRequests.update({ cluster, environment: changed });
      } catch (error) {
        // The rest of the message can be the application's log, which is for its owners.
        logger.info(`Could not change ${name}: ${messageOf(error).split('\n')[0]}`);
        reject(late.signal.aborted ? busy : error);
        const environment = error instanceof RolloutError && error.aftermath.environment;
        if (environment) pullRequests.update({ cluster, environment });
      }
    });
    return promise.finally(() => clearTimeout(timer));
  }

  function manage<Body>(
    request: Request,
    actionType: string,
    schema: z.ZodType<Body>,
    act: Act<Body>,
  ): Promise<PortalEnvironment> {
    const meta = { ...request.params, actionType, input: schema.safeParse(request.body).data ?? {} };
    return audited(auditor, { eventId: 'environment-manage', request, meta }, async () => {
      const { caller, owned } = await gate.open(request, 'manage');
      const body = parse(schema, request.body);
      const { cluster } = fleet.mirror(owned.cluster);
      const { name } = owned.environment;
      return caller.view(owned, await begin(owned, (operation) => act(cluster, name, body, operation)));
    });
  }

  return {
    async 'POST /environments/:cluster/:name/sleep'(request, response) {
      response.json(await manage(request, 'sleep', nothing, (cluster, name, _, how) => sleep(cluster, name, how)));
    },

    async 'POST /environments/:cluster/:name/wake'(request, response) {
      const waking = await manage(request, 'wake', nothing, (cluster, name, _, how) => wake(cluster, name, how));
      response.status(202).json(waking);
    },

    async 'POST /environments/:cluster/:name/restart'(request, response) {
      const restarting = await manage(request, 'restart', restartBody, (cluster, name, { engine }, how) =>
        restart(cluster, name, engine, how),
      );
      response.status(202).json(restarting);
    },

    async 'POST /environments/:cluster/:name/reset'(request, response) {
      const resetting = await manage(request, 'reset', resetBody, (cluster, name, { engine }, how) =>
        reset(cluster, name, { ...how, engine }),
      );
      response.status(202).json(resetting);
    },

    async 'POST /environments/:cluster/:name/extend'(request, response) {
      const extended = await manage(request, 'extend', extendBody, (cluster, name, { duration }, how) =>
        extend(cluster, name, duration, how),
      );
      response.json(extended);
    },

    async 'POST /environments/:cluster/:name/pin'(request, response) {
      const changed = await manage(request, 'pin', pinBody, (cluster, name, { pinned }, how) =>
        pin(cluster, name, pinned, how),
      );
      response.json(changed);
    },

    async 'POST /environments/:cluster/:name/link'(request, response) {
      const meta = { ...request.params, actionType: 'link', input: linkBody.safeParse(request.body).data ?? {} };
      const link = await audited(auditor, { eventId: 'environment-manage', request, meta }, async () => {
        const { owned } = await gate.open(request, 'manage');
        const wanted = parse(linkBody, request.body);
        return fleet.mirror(owned.cluster).read((cluster) => guestLink(cluster, owned.environment.name, wanted));
      });
      response.set('cache-control', 'no-store').json(link);
    },

    async 'DELETE /environments/:cluster/:name'(request, response) {
      const event = { eventId: 'environment-delete', severityLevel: 'high', request, meta: request.params } as const;
      await audited(auditor, event, async () => {
        const { owned } = await gate.open(request, 'delete');
        // No signal: a shutdown waits for a removal, which is quick, and does not leave half of it.
        await background.run(() => down(fleet.mirror(owned.cluster).cluster, owned.environment.name));
        pullRequests.update(owned, 'It was deleted in the portal.');
      });
      response.status(204).end();
    },
  };
}
