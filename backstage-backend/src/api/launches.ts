import { describeDiagnosis, NotFoundError } from '@slipway/core';
import type { Launch } from '@slipway/core/browser';
import { withoutApplicationOutput } from '../access/application-output.ts';
import { audited } from '../audit.ts';
import { launchRequest } from '../launch/request.ts';
import type { Context, Handlers } from './context.ts';
import { parse } from './input.ts';

type Routes = Pick<Handlers, 'GET /launch-options' | 'POST /launches' | 'GET /launches/:id'>;

export function launchRoutes({ auditor, gate, fleet, ownership, launcher, launches, settings }: Context): Routes {
  return {
    async 'GET /launch-options'(request, response) {
      await gate.admit(request, 'create');
      response.json({ clusters: fleet.names, maxPerUser: settings.launch.maxPerUser });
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

    async 'GET /launches/:id'(request, response) {
      const caller = await gate.admit(request, 'create');
      const launch = await launches.read(request.params.id!, caller.ref);
      if (!launch) throw new NotFoundError('You started no such launch in the last day.');
      const environment = fleet.mirror(launch.cluster).environments.get(launch.name);
      const owned = environment && (await ownership.of({ cluster: launch.cluster, environment }));
      const mayReadLogs = owned ? caller.may('logs', owned) : caller.mayAlways('logs');
      const shown = mayReadLogs ? launch : withoutLogs(launch);
      response.json(owned && !caller.may('read', owned) ? { ...shown, url: undefined } : shown);
    },
  };
}

function withoutLogs(launch: Launch): Launch {
  if (!launch.diagnosis) return launch;
  const diagnosis = withoutApplicationOutput(launch.diagnosis);
  return { ...launch, diagnosis, error: describeDiagnosis(diagnosis) };
}
