import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import type { GateRoute, PathMatch } from '../../../shared/src/model/shared-gate.ts';

const MAY_BE_READ_OTHERWISE = /%|\\|\/\./;

/**
 * The route with the longest path that fits, as a router would choose. A server may resolve `..` or may not, so a path
 * has to fit both as it is written and as it is resolved: `/api/../admin` is not below `/api`.
 */
export function routeFor(routes: GateRoute[], path: string): GateRoute | undefined {
  const resolved = MAY_BE_READ_OTHERWISE.test(path) ? posix.normalize(unescape(path).replaceAll('\\', '/')) : path;
  let best: GateRoute | undefined;
  let longest = -1;
  for (const route of routes) {
    for (const match of route.matches) {
      if (match.path.length > longest && fits(match, path) && fits(match, resolved))
        [best, longest] = [route, match.path.length];
    }
  }
  return best;
}

function fits({ path: start, exact }: PathMatch, path: string): boolean {
  return path === start || (!exact && (start === '/' || path.startsWith(`${start}/`)));
}
