import type { RegistryLogin } from '../model/image.ts';
import type { Config } from '../config/config.ts';
import { replaceReferences } from '../config/references.ts';
import type { SpecRequest } from '../config/spec.ts';
import { registryHost } from './reference.ts';
import { RegistryClient } from './registry/client.ts';

/** A server asks these without its operator's leave: none of them lies inside the operator's network. */
const PUBLIC_REGISTRIES =
  /^(docker\.io|ghcr\.io|quay\.io|([a-z]+\.)?gcr\.io|registry\.k8s\.io|mcr\.microsoft\.com|public\.ecr\.aws|registry\.gitlab\.com)$/;

/** The client with which one run asks registries: with the config's `registries`, and within what a server allows. */
export function registriesFor(
  { registries }: Pick<Config, 'registries'>,
  { secrets = {}, allowedRemotes }: SpecRequest,
  signal?: AbortSignal,
): RegistryClient {
  const fill = (text: string): string =>
    replaceReferences(text, (name) => secrets[name.replace(/^secrets\./, '')] ?? '');
  const logins = Object.entries(registries).map(([host, { username, password }]): [string, RegistryLogin] => [
    host,
    { username: fill(username), password: fill(password) },
  ]);
  const allowed = allowedRemotes?.map((prefix) => registryHost(prefix.replace(/^oci:\/\//, '')));
  return new RegistryClient({
    logins: Object.fromEntries(logins),
    mayAsk: allowed && ((registry) => PUBLIC_REGISTRIES.test(registry) || allowed.includes(registry)),
    signal,
  });
}
