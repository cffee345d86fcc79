import { setOutput } from '@actions/core';
import { accessToken, type Environment, isGated, messageOf, NotFoundError } from '@slipway/core';
import type { Step } from './step.ts';

/** Offers later steps the token that opens the preview. It is masked before it is written anywhere. */
export async function offerToken({ cluster, log }: Step, { name, endpoints }: Environment): Promise<void> {
  if (!Object.values(endpoints).some(isGated)) return;
  try {
    const token = await accessToken(cluster, name);
    log.mask([token]);
    setOutput('token', token);
  } catch (error) {
    // A config that brings its own tokens leaves Slipway none to offer.
    if (!(error instanceof NotFoundError)) log.warn(`The output "token" is empty: ${messageOf(error)}`);
  }
}
