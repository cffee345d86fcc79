import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { type Cluster, dump, events, logs, messageOf, NotFoundError, status } from '@slipway/core';
import type { Environment, LogEvent, LogsQuery } from '@slipway/core/browser';
import { pack } from 'tar-stream';
import * as z from 'zod';
import { withoutProbeOutput } from '../access/application-output.ts';
import { inPortalTerms } from '../wording/advice.ts';
import type { Context, Handlers } from './context.ts';
import { parse } from './input.ts';
import { sendEvents } from './stream.ts';

/** As long as a Backstage token lasts. */
const LOGS_LIFETIME = 60 * 60_000;

const logsQuery = z.strictObject({
  engine: z.string().max(253).optional(),
  container: z.string().max(253).optional(),
  follow: z.stringbool().default(false),
  previous: z.stringbool().default(false),
  tail: z.coerce.number().int().min(0).max(10_000).default(500),
}) satisfies z.ZodType<LogsQuery>;

type Routes = Pick<Handlers, `GET /environments/:cluster/:name${'' | '/removal' | '/events' | '/logs' | '/dump'}`>;

export function inspectionRoutes({ gate, fleet, background, forms, ownership, removals }: Context): Routes {
  return {
    async 'GET /environments/:cluster/:name'(request, response) {
      const { caller, owned } = await gate.open(request, 'read');
      const [detail, relaunch] = await Promise.all([
        fleet.mirror(owned.cluster).read((cluster) => status(cluster, owned.environment.name)),
        forms.relaunchOf(caller, owned),
      ]);
      // A user may have typed into a variable what only the application's owners should see.
      const variables = caller.may('logs', owned)
        ? detail.variables
        : detail.variables.map(({ name, isGiven }) => ({ name, isGiven }));
      response.json({ ...caller.view(owned, detail), variables, relaunch });
    },

    async 'GET /environments/:cluster/:name/removal'(request, response) {
      const caller = await gate.admit(request, 'read');
      const cluster = fleet.mirror(request.params.cluster).name;
      const removal = await removals.find(cluster, request.params.name!);
      if (!removal) throw new NotFoundError('The portal has seen no environment of that name go in the last week.');
      const owned = await ownership.of({ cluster, environment: removal.environment });
      caller.require('read', owned);
      response.json({ ...removal, environment: caller.view(owned, removal.environment) });
    },

    async 'GET /environments/:cluster/:name/events'(request, response) {
      const { caller, owned } = await gate.open(request, 'read');
      const all = await fleet.mirror(owned.cluster).read((cluster) => events(cluster, owned.environment.name));
      const items = caller.may('logs', owned)
        ? all
        : all.map((event) => ({ ...event, message: withoutProbeOutput(event.message) }));
      response.json({ items });
    },

    async 'GET /environments/:cluster/:name/logs'(request, response) {
      const { caller, owned } = await gate.open(request, 'logs');
      const asked = parse(logsQuery, request.query);
      const query = { ...asked, follow: asked.follow && !isFinishedJob(owned.environment, asked.engine) };
      const { cluster } = fleet.mirror(owned.cluster);
      const bounds = { stopping: background.signal, lifetime: Math.min(LOGS_LIFETIME, caller.timeLeft) };
      await sendEvents(response, bounds, (signal) => logEvents(cluster, owned.environment.name, query, signal));
    },

    async 'GET /environments/:cluster/:name/dump'(request, response) {
      const { owned } = await gate.open(request, 'logs');
      const { name } = owned.environment;
      const archive = pack();
      for (const { path, content } of await fleet.mirror(owned.cluster).read((cluster) => dump(cluster, name))) {
        archive.entry({ name: `${name}/${path}` }, content);
      }
      archive.finalize();
      await pipeline(archive, createGzip(), response.attachment(`${name}.tar.gz`).type('application/gzip'));
    },
  };
}

/** A rollout waits for its jobs, so afterwards a job has nothing more to print. */
function isFinishedJob({ status, engines }: Environment, engine?: string): boolean {
  return status !== 'deploying' && engines.some(({ name, kind }) => name === engine && kind === 'job');
}

async function* logEvents(
  cluster: Cluster,
  name: string,
  query: LogsQuery,
  signal: AbortSignal,
): AsyncGenerator<LogEvent> {
  try {
    for await (const line of logs(cluster, name, { ...query, signal })) yield { type: 'line', line };
    if (!signal.aborted) yield { type: 'end' };
  } catch (error) {
    if (!signal.aborted) yield { type: 'error', message: inPortalTerms(messageOf(error)) };
  }
}
