import type { Identity } from './environment.ts';

/** How people know an environment: `acme/shop#12`, or `guest/main of acme/shop`. */
export function listedNameOf({ repo, pr, name }: Identity): string {
  const source = pr ? `${repo}#${pr}` : repo;
  return name ? `${name} of ${source}` : source;
}
