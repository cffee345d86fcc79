import type {
  HttpAuthService,
  PermissionsRegistryService,
  PermissionsService,
  UserInfoService,
} from '@backstage/backend-plugin-api';
import { createConditionAuthorizer } from '@backstage/plugin-permission-node';
import { find, NotFoundError } from '@slipway/core';
import { slipwayPermissions } from '@slipway/core/browser';
import type { Request } from 'express';
import type { Fleet } from '../clusters/fleet.ts';
import { describeRemoval, type Removals } from '../clusters/removals.ts';
import type { Settings } from '../settings.ts';
import { Caller, type EnvironmentRight, type Right, type Standing } from './caller.ts';
import type { OwnedEnvironment, Ownership } from './ownership.ts';
import { environmentResourceRef, rules } from './rules.ts';

const ON_ENVIRONMENTS = ['read', 'logs', 'manage', 'delete'] as const;

interface Dependencies {
  httpAuth: HttpAuthService;
  userInfo: UserInfoService;
  permissions: PermissionsService;
  permissionsRegistry: PermissionsRegistryService;
  settings: Settings;
  fleet: Fleet;
  ownership: Ownership;
  removals: Removals;
}

export interface Gate {
  /** Lets in a caller whom the policy does not deny this right outright. */
  admit(request: Request, right: Right): Promise<Caller>;
  /** Lets in a caller who has this right on the environment that the path names. */
  open(request: Request, right: EnvironmentRight): Promise<{ caller: Caller; owned: OwnedEnvironment }>;
}

/** Registers the permissions, and returns the way into every route. */
export function createGate(dependencies: Dependencies): Gate {
  const { permissionsRegistry, settings, fleet, ownership, removals } = dependencies;
  permissionsRegistry.addResourceType({
    resourceRef: environmentResourceRef,
    permissions: Object.values(slipwayPermissions),
    rules: Object.values(rules),
    getResources: (refs) =>
      Promise.all(
        refs.map((ref) => {
          const [cluster = '', name = ''] = ref.split('/');
          const environment = fleet.mirrors.find((mirror) => mirror.name === cluster)?.environments.get(name);
          return environment && ownership.of({ cluster, environment });
        }),
      ),
  });
  const authorize = createConditionAuthorizer(permissionsRegistry.getPermissionRuleset(environmentResourceRef));

  const admit: Gate['admit'] = async (request, right) => {
    const caller = new Caller(await standingOf(request, dependencies), settings.access, authorize);
    caller.requireAny(right);
    return caller;
  };
  const absenceOf = async (caller: Caller, cluster: string, name: string): Promise<NotFoundError> => {
    const removal = await removals.find(cluster, name);
    const isTold = removal && caller.may('read', await ownership.of({ cluster, environment: removal.environment }));
    const unknown = `There is no environment ${name}. Look for it in the list of previews.`;
    return new NotFoundError(isTold ? describeRemoval(removal) : unknown);
  };
  const open: Gate['open'] = async (request, right) => {
    const caller = await admit(request, right);
    const mirror = fleet.mirror(request.params.cluster);
    // Not from memory: the name may have passed to another owner while the watch was behind.
    const name = request.params.name!;
    const environment = await mirror.read((cluster) => find(cluster, name));
    if (!environment) throw await absenceOf(caller, mirror.name, name);
    const owned = await ownership.of({ cluster: mirror.name, environment });
    caller.require(right, owned);
    return { caller, owned };
  };
  return { admit, open };
}

async function standingOf(request: Request, { httpAuth, userInfo, permissions }: Dependencies): Promise<Standing> {
  const credentials = await httpAuth.credentials(request, { allow: ['user', 'service'] });
  const { principal } = credentials;
  const queries = ON_ENVIRONMENTS.map((right) => ({ permission: slipwayPermissions[right] }));
  const [info, conditional, [create]] = await Promise.all([
    principal.type === 'user' ? userInfo.getUserInfo(credentials) : undefined,
    permissions.authorizeConditional(queries, { credentials }),
    permissions.authorize([{ permission: slipwayPermissions.create }], { credentials }),
  ]);
  const ref = principal.type === 'user' ? principal.userEntityRef : principal.subject;
  const decisions = { ...Object.fromEntries(ON_ENVIRONMENTS.map((right, at) => [right, conditional[at]])), create };
  return {
    credentials,
    ref,
    claims: [ref, ...(info?.ownershipEntityRefs ?? [])],
    decisions: decisions as Standing['decisions'],
  };
}
