// A source's own public address, such as `https://api.acme.com`, would lead a preview's pages and calls to production.
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { SourceRoute } from '../routes.ts';
import { replaceTexts } from '../texts.ts';
import { holdsNoAddress } from './addresses.ts';
import type { Report } from './report.ts';

/** An endpoint of the preview. */
export interface ExposedService {
  service: string;
  port: number | string;
  url: string;
}

/**
 * Puts the preview's own address in place of each host of the sources' routes whose Service is exposed. A secret value
 * that changes by it is added to `secrets` in its new form.
 */
export function redirectHosts(
  objects: KubeObject[],
  routes: SourceRoute[],
  { exposed, secrets }: { exposed: ExposedService[]; secrets: Set<string> },
  report: Report,
): void {
  for (const host of new Set(routes.flatMap((route) => (route.host?.includes('.') ? [route.host] : [])))) {
    const rules = routes
      .filter((route) => route.host === host)
      .sort((a, b) => (a.path ?? '').length - (b.path ?? '').length);
    const [endpoint] = rules.flatMap(({ service, port }) => {
      const ofService = exposed.filter((one) => one.service === service);
      return [...ofService.filter((one) => one.port === port), ...ofService];
    });
    const address = addressPattern(host);
    const redirect = (text: string): string => (endpoint ? replaceAddress(text, address, new URL(endpoint.url)) : text);
    const change = endpoint
      ? `names the preview's own host in place of ${host}`
      : `names ${host}, which leads outside the preview. Expose ${rules[0]!.service}, and that endpoint takes its place`;
    for (const object of objects.filter((one) => !isType(one, TYPES.service))) {
      replaceTexts(object, (text, path) => {
        if (holdsNoAddress(path) || text.search(address) < 0) return text;
        report.note(object, change);
        return redirect(text);
      });
    }
    for (const secret of [...secrets]) secrets.add(redirect(secret));
  }
}

/** The host as a whole name, with its scheme and a web port. After an @, or with another port, it is something else. */
function addressPattern(host: string): RegExp {
  const start = String.raw`(?:\b(http|ws)s?://|(?<![-.\w@/]))`;
  const end = String.raw`(:(?:80|443))?(?![-\w]|\.\w|:\d)`;
  return new RegExp(start + host.replaceAll('.', '\\.') + end, 'gi');
}

function replaceAddress(text: string, address: RegExp, own: URL): string {
  const ownPort = own.port || (own.protocol === 'https:' ? '443' : '80');
  return text.replace(address, (_, scheme?: string, port?: string) => {
    if (scheme) return own.origin.replace('http', scheme.toLowerCase());
    return port ? `${own.hostname}:${ownPort}` : own.hostname;
  });
}
