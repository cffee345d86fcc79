import { NotAllowedError } from '@backstage/errors';
import type { BackstageCredentials } from '@backstage/backend-plugin-api';
import { AuthorizeResult, type PolicyDecision } from '@backstage/plugin-permission-common';
import { type Environment, type PortalFacts, slipwayPermissions } from '@slipway/core/browser';
import type { Settings } from '../settings.ts';
import { wordedEnvironment } from '../wording/environment.ts';
import { withoutApplicationOutput } from './application-output.ts';
import type { OwnedEnvironment } from './ownership.ts';
import { rules } from './rules.ts';

export type Right = keyof typeof slipwayPermissions;
export type EnvironmentRight = Exclude<Right, 'create'>;

const PHRASES: Record<Right, string> = {
  read: 'see',
  logs: 'read the logs of',
  create: 'launch',
  manage: 'change',
  delete: 'delete',
};

export interface Standing {
  credentials: BackstageCredentials;
  /** A user's entity reference, or a service's subject. */
  ref: string;
  /** `ref`, and the groups that it belongs to. */
  claims: string[];
  decisions: Record<Right, PolicyDecision>;
}

type Authorizer = (decision: PolicyDecision, resource: OwnedEnvironment) => boolean;

/** Whoever sent a request. A right takes both the permission policy's consent and, by default, ownership. */
export class Caller {
  readonly ref: string;
  readonly credentials: BackstageCredentials;
  readonly #claims: string[];
  readonly #decisions: Standing['decisions'];
  readonly #authorize: Authorizer;
  readonly #ownersOnly: readonly Right[];

  constructor({ ref, credentials, claims, decisions }: Standing, access: Settings['access'], authorize: Authorizer) {
    this.ref = ref;
    this.credentials = credentials;
    this.#claims = claims;
    this.#decisions = decisions;
    this.#authorize = authorize;
    this.#ownersOnly = claims.some((claim) => access.admins.includes(claim.toLowerCase())) ? [] : access.ownersOnly;
  }

  /** Milliseconds until the caller's sign-in expires. */
  get timeLeft(): number {
    return (this.credentials.expiresAt?.getTime() ?? Infinity) - Date.now();
  }

  owns(owned: OwnedEnvironment): boolean {
    return rules.isOwner.apply(owned, { claims: this.#claims });
  }

  may(right: EnvironmentRight, owned: OwnedEnvironment): boolean {
    return this.#policyAllows(right, owned) && (!this.#ownersOnly.includes(right) || this.owns(owned));
  }

  /** Whatever the environment, and whoever owns it. */
  mayAlways(right: Right): boolean {
    return this.#decisions[right].result === AuthorizeResult.ALLOW && !this.#ownersOnly.includes(right);
  }

  /** Refuses a caller whom the policy denies outright, before anything is looked up for them. */
  requireAny(right: Right): void {
    if (this.#decisions[right].result === AuthorizeResult.DENY) throw refusal(right, 'preview environments');
  }

  require(right: EnvironmentRight, owned: OwnedEnvironment): void {
    const { name, identity } = owned.environment;
    if (!this.#policyAllows('read', owned)) throw refusal('read', 'this environment');
    if (!this.#policyAllows(right, owned)) throw refusal(right, name);
    if (this.may(right, owned)) return;
    throw new NotAllowedError(
      `You may not ${PHRASES[right]} ${name}: it is neither yours nor your group's. ` +
        `Ask its owner, or the team that owns ${identity.repo} in the catalog.`,
    );
  }

  /** The environment, or a later state of it, as this caller may see it. */
  view<T extends Environment>(owned: OwnedEnvironment, environment: T): T & PortalFacts {
    const { cluster, ownerRef, components } = owned;
    const can = { logs: this.may('logs', owned), manage: this.may('manage', owned), delete: this.may('delete', owned) };
    const whole = environment.diagnosis;
    const diagnosis = whole && !can.logs ? withoutApplicationOutput(whole) : whole;
    return {
      ...wordedEnvironment({ ...environment, diagnosis }),
      cluster,
      ownerRef,
      components,
      mine: this.owns(owned),
      can,
    };
  }

  #policyAllows(right: EnvironmentRight, owned: OwnedEnvironment): boolean {
    return this.#authorize(this.#decisions.read, owned) && this.#authorize(this.#decisions[right], owned);
  }
}

function refusal(right: Right, what: string): NotAllowedError {
  const permission = slipwayPermissions[right].name;
  return new NotAllowedError(
    `You may not ${PHRASES[right]} ${what}. Ask the portal's administrators for the permission ${permission}.`,
  );
}
