import type { ChangeEvent } from '@slipway/core/browser';
import type { Caller } from '../access/caller.ts';
import type { Context, Handlers } from './context.ts';
import { parse } from './input.ts';
import { listQuery, pageOf } from './page.ts';
import { sendEvents } from './stream.ts';

const STREAM_LIFETIME = 5 * 60_000;

/** These routes are answered from memory. */
export function listingRoutes(context: Context): Pick<Handlers, 'GET /environments' | 'GET /changes'> {
  const { gate, fleet, ownership, background } = context;

  async function* changesFor(caller: Caller, signal: AbortSignal): AsyncGenerator<ChangeEvent> {
    // Listening starts first, so that nothing falls between the client's fetch and the next event.
    const changes = fleet.changes(signal);
    yield { type: 'sync' };
    for await (const [change] of changes) {
      if (!change) yield { type: 'sync' };
      else if (caller.may('read', await ownership.of(change))) {
        yield { type: 'change', cluster: change.cluster, name: change.environment.name, deleted: change.deleted };
      }
    }
  }

  return {
    async 'GET /environments'(request, response) {
      const caller = await gate.admit(request, 'read');
      const query = parse(listQuery, request.query);
      const all = await Promise.all(fleet.all().map((placed) => ownership.of(placed)));
      const readable = all.filter((owned) => caller.may('read', owned));
      const page = pageOf(readable, query, (owned) => caller.owns(owned));
      response.json({
        ...page,
        items: page.items.map((owned) => caller.view(owned, owned.environment)),
        clusters: fleet.mirrors.map(({ health }) => health),
        canCreate: caller.mayAlways('create'),
      });
    },

    async 'GET /changes'(request, response) {
      const caller = await gate.admit(request, 'read');
      const bounds = { stopping: background.signal, lifetime: Math.min(STREAM_LIFETIME, caller.timeLeft) };
      await sendEvents(response, bounds, (signal) => changesFor(caller, signal));
    },
  };
}
