import { readFileSync } from 'node:fs';
import { type ClientHttp2Session, type ClientHttp2Stream, connect } from 'node:http2';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { addresses, adminKubeconfig } from '../../harness/cluster.ts';

/** With HTTP/2's default of 64 KB, a long reply would take a round trip for each such piece. */
const WINDOW = 16 * 2 ** 20;

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name?: string; namespace?: string; generation?: number; deletionTimestamp?: string };
}

interface Kubeconfig {
  clusters: [{ cluster: { 'certificate-authority-data': string } }];
  users: [{ user: { token: string } }];
}

function pathOf({ apiVersion, kind, metadata: { name, namespace } }: Manifest): string {
  const plural = `${kind.toLowerCase().replace(/s$/, 'se').replace(/cy$/, 'cie')}s`;
  return [apiVersion === 'v1' ? '/api' : '/apis', apiVersion, namespace && `namespaces/${namespace}`, plural, name]
    .filter(Boolean)
    .join('/');
}

/** The administrator's bare calls over one HTTP/2 connection. It shares no code with Slipway, whose floor it measures. */
export class Api implements Disposable {
  readonly #session: ClientHttp2Session;
  readonly #authorization: string;

  constructor(server = addresses.apiServer) {
    const { clusters, users } = JSON.parse(readFileSync(adminKubeconfig, 'utf8')) as Kubeconfig;
    const options = {
      ca: atob(clusters[0].cluster['certificate-authority-data']),
      settings: { initialWindowSize: WINDOW },
    };
    this.#session = connect(server, options, (session) => session.destroyed || session.setLocalWindowSize(WINDOW));
    this.#authorization = `Bearer ${users[0].user.token}`;
  }

  #open(method: string, path: string, body?: object): ClientHttp2Stream {
    const type = body && { 'content-type': 'application/apply-patch+yaml' };
    const headers = { ':method': method, ':path': path, authorization: this.#authorization, ...type };
    return this.#session.request(headers, { endStream: false }).end(JSON.stringify(body));
  }

  async #call<T>(method: string, path: string, body?: object): Promise<T | undefined> {
    const stream = this.#open(method, path, body);
    const [{ ':status': status }] = (await once(stream, 'response')) as [{ ':status': number }];
    const reply = await text(stream);
    if (status === 404 && !body) return undefined;
    if (status >= 300) throw new Error(`${method} ${path}: ${reply}`);
    return JSON.parse(reply) as T;
  }

  /** Without a name, the list. */
  get<T = Manifest>(object: Manifest): Promise<T | undefined> {
    return this.#call('GET', pathOf(object));
  }

  apply(object: Manifest): Promise<unknown> {
    return this.#call('PATCH', `${pathOf(object)}?fieldManager=bench&force=true`, object);
  }

  /** Without a name, all of the kind. */
  delete(object: Manifest, query = ''): Promise<unknown> {
    return this.#call('DELETE', pathOf(object) + query);
  }

  log(pod: Manifest): Promise<string> {
    return text(this.#open('GET', `${pathOf(pod)}/log`));
  }

  async *watch<T>(kind: Manifest): AsyncGenerator<T> {
    const input = this.#open('GET', `${pathOf(kind)}?watch=1&timeoutSeconds=180`).on('error', () => undefined);
    for await (const line of createInterface({ input })) yield (JSON.parse(line) as { object: T }).object;
  }

  [Symbol.dispose](): void {
    this.#session.destroy();
  }
}

export const namespaceNamed = (name: string): Manifest => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
export const allOf = (apiVersion: string, kind: string, namespace: string): Manifest => ({
  apiVersion,
  kind,
  metadata: { namespace },
});
