import { randomBytes } from 'node:crypto';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Deployment, V1Pod } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';
import { addresses, adminKubeconfig } from '../../harness/cluster.ts';
import { writeFiles } from '../../harness/slipway.ts';
import { allOf, Api, type Manifest, namespaceNamed } from './api.ts';
import { runCold, scratchFolder, SLIPWAY } from './runner.ts';
import { chartFiles, engineFiles, type Files, REPO, type Service, servicesOf, type Version } from './workload.ts';

const PATIENCE = 180_000;

export async function poll(what: string, check: () => Promise<boolean>, pause = 20): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  while (!(await check())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(pause);
  }
}

function page(host: string, path = '/'): Promise<string> {
  const options = { host: addresses.node, path, headers: { host }, agent: false, signal: AbortSignal.timeout(300) };
  return new Promise<string>((resolve, reject) =>
    get(options, (response) => resolve(text(response))).on('error', reject),
  ).then(
    (body) => body.trim(),
    () => '',
  );
}

type Writer = (services: Service[]) => Files;

interface SiteOptions {
  write?: Writer;
  /** The flags that name the environment. */
  identity?: string[];
}

const emptied: string[] = [];

/** Deleting a namespace keeps the cluster busy for ten seconds, so the emptied ones go together when a suite ends. */
export async function removeEmptied(): Promise<void> {
  using api = new Api();
  const namespaces = emptied.splice(0).map(namespaceNamed);
  await Promise.all(namespaces.map((namespace) => api.delete(namespace)));
  for (const namespace of namespaces) await poll('a namespace to go', async () => !(await api.get(namespace)), 250);
}

/** One copy of the services for one tool: a checkout, a namespace and a host of its own. */
export class Site implements AsyncDisposable {
  namespace = '';
  host = '';
  /** What Slipway would apply, and so what its peers get. */
  objects: Manifest[] = [];
  /** When a pod last became ready, by `performance.now()`. */
  readyAt = 0;
  readonly folder: string;
  readonly identity: string[];
  readonly #scratch: AsyncDisposable;
  readonly #count: number;
  readonly #write: Writer;
  readonly #api = new Api();

  private constructor(scratch: { path: string } & AsyncDisposable, count: number, options: SiteOptions) {
    [this.#scratch, this.folder, this.#count] = [scratch, scratch.path, count];
    this.#write = options.write ?? engineFiles;
    this.identity = options.identity ?? ['--repo', REPO, '--name', randomBytes(4).toString('hex')];
  }

  static async open(count: number, options: SiteOptions = {}): Promise<Site> {
    const site = new Site(await scratchFolder(), count, options);
    site.checkOut('v1');
    const { stdout = '' } = await runCold(
      [...SLIPWAY, 'plan', ...site.identity],
      { kubeconfig: adminKubeconfig },
      { cwd: site.folder },
    );
    const planned = parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS() as Manifest);
    site.objects = planned.filter(({ kind }) => kind !== 'Namespace');
    site.namespace = site.objects[0]!.metadata.namespace!;
    site.host = /[\w.-]+\.localhost/.exec(stdout)?.[0] ?? '';
    site.#watchPods().catch(() => {});
    return site;
  }

  async #watchPods(): Promise<void> {
    const seenReady = new Set<string | undefined>();
    for await (const { metadata, status } of this.#api.watch<V1Pod>(allOf('v1', 'Pod', this.namespace))) {
      const isReady = status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
      if (!isReady || seenReady.has(metadata?.uid)) continue;
      seenReady.add(metadata?.uid);
      this.readyAt = performance.now();
    }
  }

  /** Writes Slipway's config and, for its peers, the planned objects as a chart and as one list. */
  checkOut(version: Version, inner?: Version): void {
    const services = servicesOf(this.#count, version, inner);
    for (const { name, command } of services) {
      const deployment = this.objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === name);
      if (deployment) (deployment as V1Deployment).spec!.template.spec!.containers[0]!.command = command;
    }
    const list = { apiVersion: 'v1', kind: 'List', items: [namespaceNamed(this.namespace), ...this.objects] };
    writeFiles(this.folder, this.#write(services));
    writeFiles(`${this.folder}/peers`, { ...chartFiles(this.objects), 'all.json': list });
  }

  serves(version: Version, path?: string): Promise<void> {
    return poll(`${this.host} to serve ${version}`, async () => (await page(this.host, path)) === version);
  }

  isDead(): Promise<void> {
    return poll(`${this.host} to stop`, async () => (await page(this.host)).startsWith('404'));
  }

  isGone(): Promise<void> {
    return poll(`${this.namespace} to go`, async () => !(await this.#api.get(namespaceNamed(this.namespace))), 100);
  }

  async pods(): Promise<Manifest[]> {
    return (await this.#api.get<{ items: Manifest[] }>(allOf('v1', 'Pod', this.namespace)))!.items;
  }

  /** Until the replaced pods are gone and the controllers have caught up, so that no step pays for the one before it. */
  isQuiet(): Promise<void> {
    const isQuiet = async (): Promise<boolean> => {
      const deployments = await this.#api.get<{ items: V1Deployment[] }>(
        allOf('apps/v1', 'Deployment', this.namespace),
      );
      const isLeaving = (await this.pods()).some(({ metadata }) => metadata.deletionTimestamp);
      return !isLeaving && deployments!.items.every(({ status }) => status?.availableReplicas);
    };
    return poll('the cluster to come to rest', isQuiet, 200);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using api = this.#api;
    const kinds = [
      ['networking.k8s.io/v1', 'Ingress'],
      ['apps/v1', 'Deployment'],
      ['apps/v1', 'ReplicaSet'],
      ['v1', 'Service'],
    ] as const;
    for (const [apiVersion, kind] of kinds) await api.delete(allOf(apiVersion, kind, this.namespace));
    // A second is less than the pods' sleep before their SIGTERM, which nothing needs now.
    await api.delete(allOf('v1', 'Pod', this.namespace), '?gracePeriodSeconds=1');
    await poll('the pods to go', async () => !(await this.pods()).length, 200);
    emptied.push(this.namespace);
    await this.#scratch[Symbol.asyncDispose]();
  }
}
