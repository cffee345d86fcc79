import { images } from '../../harness/cluster.ts';

export const REPO = 'acme/bench';
export const PORT = 8080;
export const CRASH_MESSAGE = 'DATABASE_URL is not set';

/** What a service serves. */
export type Version = `v${number}` | 'crash';

/** Where the first service, which is the exposed one, gives the answer of the second. */
export const INNER_PATH = '/cgi-bin/inner';

export interface Service {
  name: string;
  image: string;
  command: string[];
}

/** The first has `version` and the second `inner`. The others stay at `v1`. */
export function servicesOf(count: number, version: Version, inner: Version = 'v1'): Service[] {
  const serve = (text: string): string => `echo ${text} >/tmp/index.html; exec httpd -f -p ${PORT} -h /tmp`;
  const script = `#!/bin/sh\\necho\\nwget -qO- s1:${PORT}`;
  const relay = `mkdir /tmp/cgi-bin; printf '${script}' >/tmp${INNER_PATH}; chmod +x /tmp${INNER_PATH}`;
  const first = version === 'crash' ? `echo ${CRASH_MESSAGE}; exit 1` : `${relay}; ${serve(version)}`;
  return Array.from({ length: count }, (_, index) => ({
    name: `s${index}`,
    image: images.busybox,
    command: ['sh', '-c', [first, serve(inner)][index] ?? serve('v1')],
  }));
}

export const expose = { web: { service: 's0', port: PORT } };

export type Files = Record<string, object | string>;

export function engineFiles(services: Service[]): Files {
  const engines = Object.fromEntries(
    services.map(({ name, ...engine }) => [name, { ...engine, ports: { http: PORT } }]),
  );
  return { 'slipway.yaml': { engines, expose } };
}

export function chartFiles(objects: object[]): Files {
  return {
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
    'chart/templates/all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
  };
}
