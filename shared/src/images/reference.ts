import { InputError } from '../model/errors.ts';

export interface ImageName {
  /** `docker.io` where the reference names none. */
  registry: string;
  /** Without registry, tag and digest; official images have no `library/`. */
  path: string;
  tag?: string;
  digest?: string;
}

export function parseImage(image: string): ImageName {
  const [name = '', digest] = image.split('@');
  const [, repository = '', tag] = /^(.*?)(?::([^:/]+))?$/.exec(name)!;
  const [first = '', ...rest] = repository.split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasRegistry ? first : 'docker.io';
  const path = hasRegistry ? rest.join('/') : repository;
  return { registry, path: registry === 'docker.io' ? path.replace(/^library\//, '') : path, tag, digest };
}

/** Whether images of this registry are loaded straight onto nodes, so that nothing answers at its name. */
export function isSideloaded(registry: string): boolean {
  return /^(localhost|(kind|ko|dev)\.local|.*\.test)$/.test(registry);
}

/** The host that a key of Docker's `auths` or of `registries` stands for. Docker Hub goes by several names. */
export function registryHost(key: string): string {
  const host = key
    .replace(/^https?:\/\//, '')
    .split('/')[0]!
    .toLowerCase();
  return /^(index|registry-1)\.docker\.io$/.test(host) ? 'docker.io' : host;
}

/** The prefix for a run's images, as the user gave it, in the form that registries take. */
export function checkedPrefix(written: string): string {
  const prefix = written
    .replace(/^(https?|oci):\/\//, '')
    .replace(/\/+$/, '')
    .toLowerCase();
  if (/^[a-z\d][-.a-z\d]*(:\d+)?(\/[a-z\d]+([-._]+[a-z\d]+)*)*$/.test(prefix)) return prefix;
  throw new InputError(`The registry must be a prefix such as ghcr.io/acme/shop, not ${JSON.stringify(written)}.`);
}
