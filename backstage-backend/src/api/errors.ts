import type { LoggerService } from '@backstage/backend-plugin-api';
import * as backstage from '@backstage/errors';
import { ConflictError, InputError, LimitError, NotFoundError, SlipwayError } from '@slipway/core';
import { type ErrorReply, listedNameOf } from '@slipway/core/browser';
import type { Fleet } from '../clusters/fleet.ts';
import { worded } from '../wording/environment.ts';
import { FieldError } from './input.ts';

const UNEXPECTED =
  "The portal's backend ran into an error. Try again. If it comes back, tell the portal's administrators: the backend's log has the cause.";

/** By the `type` that Express gives a body that it can't read. */
const BODY_PROBLEMS = new Map([
  ['entity.too.large', 'The request is larger than the limit of 100 kB. Shorten its values.'],
  ['entity.parse.failed', "The request's body is not a JSON object."],
]);

/** Only the message carries over: Backstage would send every field of the core's error, and its causes. */
export function toHttpError(thrown: unknown, fleet: Fleet, logger: LoggerService): Error {
  const error = backstage.toError(thrown) as Error & { type?: string; status?: number; statusCode?: number };
  const bodyProblem = BODY_PROBLEMS.get(error.type ?? '');
  if (bodyProblem) return Object.assign(new backstage.InputError(bodyProblem), { status: error.status });
  // A sign-in can expire between Backstage's check of it and a call to another plugin.
  if (error.statusCode === 401) return new backstage.AuthenticationError('Your sign-in has expired. Sign in again.');
  const HttpError = httpClassOf(error);
  if (!HttpError) {
    // These are about the caller's credentials or address, and Backstage knows their statuses.
    if (['AuthenticationError', 'NotAllowedError', 'URIError'].includes(error.name)) return error;
    logger.error('A request failed.', error);
    return new Error(UNEXPECTED);
  }

  const named = new Map<string, NonNullable<ErrorReply['error']['environments']>[number]>();
  const message = worded(error.message, (name) => {
    const mirror = fleet.mirrors.find(({ environments }) => environments.has(name));
    const identity = mirror?.environments.get(name)?.identity;
    if (identity) named.set(name, { cluster: mirror.name, name, label: listedNameOf(identity) });
    return identity;
  });
  return Object.assign(new HttpError(message), {
    field: error instanceof FieldError ? error.field : undefined,
    environments: named.size ? [...named.values()] : undefined,
  });
}

function httpClassOf(error: Error): (new (message: string) => Error) | undefined {
  if (error instanceof backstage.NotAllowedError) return backstage.NotAllowedError;
  if (error instanceof InputError) return backstage.InputError;
  if (error instanceof NotFoundError) return backstage.NotFoundError;
  if (error instanceof ConflictError || error instanceof LimitError) return backstage.ConflictError;
  // The cluster's own 401 or 403 is about the portal's credential, and must not sign the user out.
  return error instanceof SlipwayError ? backstage.ServiceUnavailableError : undefined;
}
