import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import type { KubeConfig, V1APIResourceList } from '@kubernetes/client-node';
import { MANAGER } from './labels.ts';
import { ignoring, KubeError } from './errors.ts';
import { type KubeObject, type ObjectRef, type ObjectType, refOf } from './object.ts';
import { builtInResource, type Resource } from './resources.ts';
import type { Call, Transport } from './transport.ts';

export interface Selection extends ObjectType {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Leave out all but the metadata. */
  metadataOnly?: boolean;
}

export interface ObjectList<T> {
  items: T[];
  resourceVersion: string;
}

export interface ApplyOptions {
  fieldManager?: string;
  /** Take fields over from other managers. On unless turned off. */
  force?: boolean;
  dryRun?: boolean;
}

export interface DeleteOptions {
  preconditions?: { uid?: string; resourceVersion?: string };
  propagationPolicy?: 'Background' | 'Foreground';
  gracePeriodSeconds?: number;
}

const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json';

/** Unless told otherwise, the API leaves a Job's pods behind. */
const IN_BACKGROUND = { propagationPolicy: 'Background' };

type Discovery = Map<string, Promise<V1APIResourceList | undefined>>;

/** The Kubernetes API, on raw JSON. */
export class KubeClient {
  readonly #transport: Transport;
  readonly #discovery: Discovery;
  readonly signal?: AbortSignal;

  constructor(transport: Transport, signal?: AbortSignal, discovery: Discovery = new Map()) {
    this.#transport = transport;
    this.#discovery = discovery;
    this.signal = signal;
    if (signal) setMaxListeners(0, signal);
  }

  /** The same connections, with every request under this signal in place of the present one. */
  with(signal: AbortSignal | undefined): KubeClient {
    return new KubeClient(this.#transport, signal, this.#discovery);
  }

  /** The same connections, with every request under this signal as well as the present one. */
  under(signal: AbortSignal): KubeClient & { signal: AbortSignal } {
    const any = AbortSignal.any([signal, ...(this.signal ? [this.signal] : [])]);
    return this.with(any) as KubeClient & { signal: AbortSignal };
  }

  /** Connects ahead of the first request. */
  open(): void {
    this.#transport.open();
  }

  async request<T>(call: Call): Promise<T> {
    return JSON.parse(await this.text(call)) as T;
  }

  text(call: Call): Promise<string> {
    return this.#transport.text({ signal: this.signal, ...call });
  }

  stream(call: Call): Promise<Readable> {
    return this.#transport.stream({ signal: this.signal, ...call });
  }

  kubeconfig(): Promise<KubeConfig> {
    return this.#transport.kubeconfig();
  }

  /** To be called after granting ourselves rights. */
  expectRights(): void {
    this.#transport.expectRights();
  }

  async get<T = KubeObject>(ref: ObjectRef): Promise<T | undefined> {
    return this.#at<T>(ref, { method: 'GET' }).catch(ignoring(404));
  }

  async list<T = KubeObject>(selection: Selection): Promise<ObjectList<T>> {
    const { apiVersion, kind, labelSelector, fieldSelector } = selection;
    const list = await this.#at<{ items: T[] | null; metadata: { resourceVersion: string } }>(selection, {
      method: 'GET',
      query: { labelSelector, fieldSelector },
      accept: selection.metadataOnly ? METADATA_LIST : undefined,
    });
    // A list's items come without their type.
    return {
      items: (list.items ?? []).map((item) => ({ ...item, apiVersion, kind })),
      resourceVersion: list.metadata.resourceVersion,
    };
  }

  create<T = KubeObject>(object: KubeObject, { dryRun }: Pick<ApplyOptions, 'dryRun'> = {}): Promise<T> {
    const query = { fieldManager: MANAGER, fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined };
    return this.#at({ ...refOf(object), name: undefined }, { method: 'POST', query, body: object });
  }

  /** Replaces an object, provided that it is still at its `resourceVersion`. */
  update<T = KubeObject>(object: KubeObject): Promise<T> {
    return this.#at(refOf(object), { method: 'PUT', query: { fieldManager: MANAGER }, body: object });
  }

  apply<T = KubeObject>(
    object: KubeObject,
    { fieldManager = MANAGER, force = true, dryRun }: ApplyOptions = {},
  ): Promise<T> {
    const query = { fieldManager, force, fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined };
    return this.#at(refOf(object), {
      method: 'PATCH',
      query,
      body: object,
      contentType: 'application/apply-patch+yaml',
    });
  }

  /** A JSON merge patch. */
  async patch<T = KubeObject>(ref: ObjectRef, body: object, subresource?: 'scale'): Promise<T> {
    return this.request({
      method: 'PATCH',
      path: (await this.path(ref)) + (subresource ? `/${subresource}` : ''),
      query: { fieldManager: MANAGER },
      body,
      contentType: 'application/merge-patch+json',
    });
  }

  /** Whether there was anything to delete. */
  async delete(ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    const body = { ...IN_BACKGROUND, ...options };
    return (await this.#at(ref, { method: 'DELETE', body }).catch(ignoring(404))) !== undefined;
  }

  async deleteAll(selection: Selection, options: DeleteOptions = {}): Promise<void> {
    const query = { labelSelector: selection.labelSelector, fieldSelector: selection.fieldSelector };
    await this.#at(selection, { method: 'DELETE', query, body: { ...IN_BACKGROUND, ...options } }).catch(ignoring(404));
  }

  /** How the cluster serves a kind, if it does. */
  async resource(type: ObjectType): Promise<Resource | undefined> {
    const known = builtInResource(type);
    if (known) return known;
    const { apiVersion, kind } = type;
    if (!this.#discovery.has(apiVersion)) {
      const asking = this.request<V1APIResourceList>({ method: 'GET', path: apiPath(apiVersion) });
      this.#discovery.set(apiVersion, asking.catch(ignoring(404)));
    }
    let found;
    try {
      found = (await this.#discovery.get(apiVersion))?.resources.find((r) => r.kind === kind && !r.name.includes('/'));
    } finally {
      // Its definition may be installed later.
      if (!found) this.#discovery.delete(apiVersion);
    }
    return found && { plural: found.name, namespaced: found.namespaced };
  }

  async path(ref: ObjectType & { name?: string; namespace?: string }): Promise<string> {
    const resource = await this.resource(ref);
    if (!resource)
      throw new KubeError(404, { message: `The cluster serves no kind ${ref.kind} in ${ref.apiVersion}.` });
    const scope = resource.namespaced && ref.namespace ? ['namespaces', ref.namespace] : [];
    const segments = [...scope, resource.plural, ...(ref.name === undefined ? [] : [ref.name])];
    return `${apiPath(ref.apiVersion)}/${segments.map(segment).join('/')}`;
  }

  async #at<T>(ref: ObjectType & { name?: string; namespace?: string }, call: Omit<Call, 'path'>): Promise<T> {
    return this.request({ ...call, path: await this.path(ref) });
  }
}

function apiPath(apiVersion: string): string {
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion.split('/', 2).map(segment).join('/')}`;
}

/** Names come from pull requests' files, and must not steer a request to another path. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name))
    throw new KubeError(400, { message: `${JSON.stringify(name)} is not a valid name.` });
  return encodeURIComponent(name);
}
