import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { ANNOTATION, LABEL } from '../../../shared/src/kube/labels.ts';
import type { KubeObject } from '../../../shared/src/kube/object.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import type { SharedGateConfig } from '../../../shared/src/model/shared-gate.ts';
import { follow } from './follow.ts';
import { Preview } from './preview.ts';

/** The installation's previews, by namespace and by host, from one watch of the Namespaces. */
export class Directory {
  readonly #client: KubeClient;
  readonly #config: SharedGateConfig;
  readonly #byNamespace = new Map<string, Preview>();
  readonly #byHost = new Map<string, Preview>();
  readonly #hostsOf = new Map<Preview, string[]>();
  /** Resolves once every preview is known. */
  readonly loaded: Promise<void>;

  constructor(client: KubeClient, config: SharedGateConfig) {
    this.#client = client;
    this.#config = config;
    const selection = { ...TYPES.namespace, labelSelector: `${LABEL.installation}=${config.systemNamespace}` };
    this.loaded = new Promise((resolve) => {
      const onList = (namespaces: KubeObject[]): void => {
        const names = new Set(namespaces.map(({ metadata }) => metadata.name));
        for (const preview of this.all) if (!names.has(preview.namespace)) this.#remove(preview);
        for (const namespace of namespaces) this.#set(namespace, false);
        resolve();
      };
      void follow(client, selection, { onList, onChange: (namespace, isDeleted) => this.#set(namespace, isDeleted) });
    });
  }

  get all(): Iterable<Preview> {
    return this.#byNamespace.values();
  }

  find(hostname: string): Preview | undefined {
    const preview = this.#byHost.get(hostname);
    return preview && Object.hasOwn(preview.plan.access.hosts, hostname) ? preview : undefined;
  }

  #set(namespace: KubeObject, isDeleted: boolean): void {
    const { name, uid, deletionTimestamp, annotations } = namespace.metadata;
    const isServed = !isDeleted && !deletionTimestamp && annotations?.[ANNOTATION.gate];
    const known = this.#byNamespace.get(name);
    if (known && (!isServed || known.uid !== uid)) this.#remove(known);
    if (!isServed) return;
    let preview = this.#byNamespace.get(name);
    try {
      preview?.update(namespace);
      preview ??= new Preview(this.#client, this.#config, namespace);
    } catch {
      console.error(`${name}: its annotation ${ANNOTATION.gate} is damaged. Deploy it again.`);
      return preview && this.#remove(preview);
    }
    this.#byNamespace.set(name, preview);
    this.#claimHosts(preview);
  }

  /** A reserved host can pass from one preview to another, and then belongs to the one that was deployed last. */
  #claimHosts(preview: Preview): void {
    this.#releaseHosts(preview);
    const { access, updatedAt } = preview.plan;
    const won = Object.keys(access.hosts).filter(
      (hostname) => (this.find(hostname)?.plan.updatedAt ?? '') <= updatedAt,
    );
    for (const hostname of won) this.#byHost.set(hostname, preview);
    this.#hostsOf.set(preview, won);
  }

  #releaseHosts(preview: Preview): void {
    for (const hostname of this.#hostsOf.get(preview) ?? [])
      if (this.#byHost.get(hostname) === preview) this.#byHost.delete(hostname);
    this.#hostsOf.delete(preview);
  }

  #remove(preview: Preview): void {
    this.#releaseHosts(preview);
    this.#byNamespace.delete(preview.namespace);
    preview.remove();
  }
}
