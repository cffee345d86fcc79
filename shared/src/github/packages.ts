import { slugOf } from '../kube/names.ts';

/** A repository's own space in the container registry of the GitHub at `hostname`. */
export function packagesOf(hostname: string, repo: string): { host: string; prefix: string } {
  const host = hostname === 'github.com' ? 'ghcr.io' : `containers.${hostname}`;
  // GitHub allows names such as ".github", which a registry doesn't.
  const parts = repo
    .toLowerCase()
    .split('/')
    .map((part) => (/^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/.test(part) ? part : slugOf(part, 100)));
  return { host, prefix: [host, ...parts].join('/') };
}
