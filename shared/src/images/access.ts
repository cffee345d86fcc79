import type { RegistryLogin } from '../model/image.ts';
import type { Config } from '../config/config.ts';
import { replaceReferences } from '../config/references.ts';
import type { SpecRequest } from '../config/spec.ts';
import { registryHost } from './reference.ts';
import { RegistryClient, type RegistryOptions } from './registry/client.ts';

/** A server asks these without its operator's leave: none of them lies inside the operator's network. */
const PUBLIC_REGISTRIES =
  /^(docker\.io|ghcr\.io|quay\.io|([a-z]+\.)?gcr\.io|registry\.k8s\.io|mcr\.microsoft\.com|public\.ecr\.aws|registry\.gitlab\.com)$/;

export interface RegistryAccess extends Pick<RegistryOptions, 'signal' | 'laterLogins'> {
  /** Further registries that a server may ask. */
  trustedHosts?(): Promise<string[]>;
}

/** The client with which one run reads images: with the config's `registries`, and within what a server allows. */
export function registriesFor(
  config: Pick<Config, 'registries'>,
  request: SpecRequest,
  access: RegistryAccess = {},
): RegistryClient {
  const allowed = request.allowedRemotes?.map((prefix) => registryHost(prefix.replace(/^oci:\/\//, '')));
  const mayAsk = async (registry: string): Promise<boolean> =>
    PUBLIC_REGISTRIES.test(registry) ||
    allowed!.includes(registry) ||
    ((await access.trustedHosts?.()) ?? []).includes(registry);
  return new RegistryClient({ ...access, logins: configLogins(config, request), mayAsk: allowed && mayAsk });
}

/** The config's `registries`, with their secrets filled in. */
export function configLogins(
  { registries }: Pick<Config, 'registries'>,
  { secrets = {} }: SpecRequest,
): Record<string, RegistryLogin> {
  const fill = (text: string): string =>
    replaceReferences(text, (name) => secrets[name.replace(/^secrets\./, '')] ?? '');
  return Object.fromEntries(
    Object.entries(registries).map(([host, { username, password }]) => [
      host,
      { username: fill(username), password: fill(password) },
    ]),
  );
}
