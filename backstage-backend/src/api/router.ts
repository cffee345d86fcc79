import { readFile } from 'node:fs/promises';
import { NotAllowedError } from '@backstage/errors';
import express, { type ErrorRequestHandler } from 'express';
import PromiseRouter from 'express-promise-router';
import * as z from 'zod';
import { audited } from '../audit.ts';
import { changeRoutes } from './changes.ts';
import type { Context, Handlers } from './context.ts';
import { toHttpError } from './errors.ts';
import { parse } from './input.ts';
import { inspectionRoutes } from './inspection.ts';
import { launchRoutes } from './launches.ts';
import { listingRoutes } from './listing.ts';

const sweepBody = z.strictObject({ dryRun: z.boolean().default(false) });

export function createRouter(context: Context): express.Router {
  const { auditor, gate, sweep, background, fleet, logger } = context;
  const handlers: Handlers = {
    ...listingRoutes(context),
    ...inspectionRoutes(context),
    ...changeRoutes(context),
    ...launchRoutes(context),

    async 'POST /sweep'(request, response) {
      const reply = await audited(auditor, { eventId: 'sweep', request }, async () => {
        const caller = await gate.admit(request, 'delete');
        if (!caller.mayAlways('read') || !caller.mayAlways('delete')) {
          throw new NotAllowedError("The sweep removes anybody's environments, so it is for slipway.access.admins.");
        }
        const { dryRun } = parse(sweepBody, request.body);
        return background.run((signal) => sweep({ dryRun, signal }));
      });
      response.json(reply);
    },
  };

  const router = PromiseRouter();
  // Whatever its declared type: a body that was skipped would turn a dry run into a real one.
  router.use(express.json({ type: () => true }));
  for (const [route, handler] of Object.entries(handlers)) {
    const [method, path] = route.split(' ') as [string, string];
    router[method.toLowerCase() as 'get' | 'post' | 'delete'](path, handler);
  }
  router.get('/openapi.json', async (request, response) => {
    await gate.admit(request, 'read');
    response.type('json').send(await readFile(new URL('../../openapi.json', import.meta.url)));
  });
  router.use(((error, _request, _response, next) =>
    next(toHttpError(error, fleet, logger))) satisfies ErrorRequestHandler);
  return router;
}
