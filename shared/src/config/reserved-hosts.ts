import * as z from 'zod';
import { InputError } from '../model/errors.ts';

/** A plain host under the domain, which the operator has given to one named environment of one repository. */
export const reservedHostSchema = z.object({
  host: z.string(),
  repo: z.string(),
  name: z.string(),
  /** The host of its config that gets it. Default: the first. */
  endpoint: z.string().optional(),
});

export type ReservedHost = z.output<typeof reservedHostSchema>;

/** The shared gate's own host under the domain. */
export const GATE_HOST = 'slipway-gate';

const WRITTEN = /^([a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?)=([\w.-]+(?:\/[\w.-]+)+):([^:]+)(?::([^:]+))?$/;

/** Reads the values of `--reserve-host`. */
export function parseReservedHosts(values: string[]): ReservedHost[] {
  const hosts = values.map((value) => {
    const [, host, repo, name, endpoint] = WRITTEN.exec(value) ?? [];
    if (host === GATE_HOST)
      throw new InputError(`--reserve-host can't give away ${host}, which is the gate's own host.`);
    if (host && repo && name) return { host, repo, name, endpoint };
    throw new InputError(
      `--reserve-host takes HOST=OWNER/REPO:NAME[:ENDPOINT], as in shop=acme/shop:main, where HOST is one lower-case label under the domain. It got ${JSON.stringify(value)}.`,
    );
  });
  const twice = hosts.find(({ host }, index) => hosts.findIndex((other) => other.host === host) < index);
  if (twice) throw new InputError(`--reserve-host gives the host ${twice.host} twice.`);
  return hosts;
}
