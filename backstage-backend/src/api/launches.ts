import { ConflictError, describeDiagnosis, NotFoundError } from '@slipway/core';
import type { Launch } from '@slipway/core/browser';
import type { Request } from 'express';
import { withoutApplicationOutput } from '../access/application-output.ts';
import type { Caller } from '../access/caller.ts';
import { audited } from '../audit.ts';
import { launchFormQuery, launchRequest } from '../launch/request.ts';
import { wordedDiagnosis, wordedFor, wordedTimeline } from '../wording/environment.ts';
import type { Context, Handlers } from './context.ts';
import { parse } from './input.ts';

type Routes = Pick<Handlers, Extract<keyof Handlers, `${string} /launch${string}`>>;

export function launchRoutes(context: Context): Routes {
  const { auditor, gate, fleet, forms, ownership, launcher, launches, settings } = context;

  async function open(request: Request): Promise<{ caller: Caller; launch: Launch }> {
    const caller = await gate.admit(request, 'create');
    const launch = await launches.read(request.params.id!, caller.ref);
    if (!launch)
      throw new NotFoundError(
        'You started no such launch in the last day. The list of previews has your environments.',
      );
    return { caller, launch };
  }

  async function shownTo(caller: Caller, launch: Launch): Promise<Launch> {
    const environment = fleet.mirror(launch.cluster).environments.get(launch.name);
    const owned = environment && (await ownership.of({ cluster: launch.cluster, environment }));
    const mayReadLogs = owned ? caller.may('logs', owned) : caller.mayAlways('logs');
    const shown = wordedLaunch(mayReadLogs ? launch : withoutLogs(launch));
    return owned && !caller.may('read', owned) ? { ...shown, url: undefined } : shown;
  }

  /** The environment of a failed launch can go on to serve, as when a slow pod comes up after all. */
  function hasHealed({ state, cluster, name, diagnosis }: Launch): boolean {
    const environment = fleet.mirror(cluster).environments.get(name);
    const isServingIt = environment?.lastDeploy === 'failed' && environment.status === 'ready';
    return state === 'failed' && diagnosis !== undefined && isServingIt;
  }

  return {
    async 'GET /launch-options'(request, response) {
      await gate.admit(request, 'create');
      response.json({ clusters: fleet.names, maxPerUser: settings.launch.maxPerUser });
    },

    async 'GET /launch-form'(request, response) {
      const caller = await gate.admit(request, 'create');
      response.json(await forms.formOf(caller, parse(launchFormQuery, request.query)));
    },

    async 'POST /launches'(request, response) {
      // A variable's value may be something that a user should not have typed there.
      const { vars = {}, ...named } = launchRequest.safeParse(request.body).data ?? {};
      const meta = { ...named, vars: Object.keys(vars) };
      const launch = await audited(auditor, { eventId: 'environment-create', request, meta }, async () => {
        const caller = await gate.admit(request, 'create');
        return launcher.start(caller, parse(launchRequest, request.body));
      });
      response.status(202).json(launch);
    },

    async 'GET /launches'(request, response) {
      const caller = await gate.admit(request, 'read');
      const all = (await launches.all(caller.ref)).filter(({ cluster }) => fleet.names.includes(cluster));
      const latest = all.filter((launch) => launch === all.find((other) => isSameEnvironment(launch, other)));
      const unsettled = latest.filter((launch) => launch.state !== 'succeeded' && !hasHealed(launch));
      response.json({ items: await Promise.all(unsettled.map((launch) => shownTo(caller, launch))) });
    },

    async 'GET /launches/:id'(request, response) {
      const { caller, launch } = await open(request);
      response.json(await shownTo(caller, launch));
    },

    async 'POST /launches/:id/cancel'(request, response) {
      await audited(auditor, { eventId: 'launch-cancel', request, meta: request.params }, async () => {
        const { launch } = await open(request);
        await launches.cancel(launch.id);
      });
      response.status(204).end();
    },

    async 'DELETE /launches/:id'(request, response) {
      const { caller, launch } = await open(request);
      if (launch.state === 'running') throw new ConflictError('The launch is still running. Stop it first.');
      const superseded = (await launches.all(caller.ref)).filter(
        (other) => isSameEnvironment(launch, other) && other.startedAt <= launch.startedAt,
      );
      await launches.remove(...superseded.map(({ id }) => id));
      response.status(204).end();
    },
  };
}

function isSameEnvironment(a: Launch, b: Launch): boolean {
  return a.cluster === b.cluster && a.name === b.name;
}

function wordedLaunch(launch: Launch): Launch {
  const { progress, diagnosis, error } = launch;
  const worded = diagnosis && wordedDiagnosis(launch, diagnosis);
  // An error that has a diagnosis begins with it, and the application's lines in there must stay as they are.
  const [quoting, rest] = worded
    ? [describeDiagnosis(worded), error?.slice(describeDiagnosis(diagnosis).length)]
    : ['', error];
  const wordedError = error && quoting + wordedFor(launch, rest ?? '');
  return { ...launch, progress: wordedTimeline(launch, progress), diagnosis: worded, error: wordedError };
}

function withoutLogs(launch: Launch): Launch {
  if (!launch.diagnosis) return launch;
  const diagnosis = withoutApplicationOutput(launch.diagnosis);
  return { ...launch, diagnosis, error: describeDiagnosis(diagnosis) };
}
