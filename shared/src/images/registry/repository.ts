import type { Readable } from 'node:stream';
import { readCached, writeCached } from './cache.ts';
import { RegistryError } from './errors.ts';
import { type HttpRequest, type HttpResponse, readBody, refusalOf } from './http.ts';
import {
  type Descriptor,
  digestOf,
  entryFor,
  type ImageConfig,
  type ImageIndex,
  type ImageManifest,
  MEDIA_TYPE,
} from './manifest.ts';

const ACCEPT = [MEDIA_TYPE.index, MEDIA_TYPE.manifest, MEDIA_TYPE.dockerIndex, MEDIA_TYPE.dockerManifest].join(', ');
const MAX_CONFIG_BYTES = 16 * 1024 * 1024;

/** An image for one platform. */
export interface RemoteImage {
  /** Of what the tag names, which may be an index of several platforms. */
  digest: string;
  manifest: ImageManifest;
  config: ImageConfig;
}

/** An image for one platform, whose layers are in the repository and whose config is not yet. */
export interface PlatformImage {
  manifest: Pick<ImageManifest, 'mediaType' | 'layers'> & { config: Pick<Descriptor, 'mediaType'> };
  config: ImageConfig;
}

export interface StoredManifest {
  digest: string;
  content: ImageManifest | ImageIndex;
  bytes: Buffer;
}

type Send = (address: string, request?: HttpRequest) => Promise<HttpResponse>;

/** One repository of a registry. A `reference` is a tag or a digest. */
export class Repository {
  readonly #registry: string;
  readonly #send: Send;

  constructor(registry: string, send: Send) {
    this.#registry = registry;
    this.#send = send;
  }

  /** Undefined if there is no such manifest. A digest that was read before costs no request. */
  async manifest(reference: string): Promise<StoredManifest | undefined> {
    const isDigest = reference.includes(':');
    let content = isDigest ? await readCached(reference) : undefined;
    if (!content) {
      const response = await this.#send(`manifests/${checked(reference)}`, { headers: { accept: ACCEPT } });
      if (response.statusCode === 404) return void response.resume();
      content = await this.#verified(await this.#expect(response, 200), isDigest ? reference : undefined);
    }
    return { digest: digestOf(content), content: this.#parse(content), bytes: content };
  }

  /** Always asks the registry, so it also shows whether this client may read the repository. */
  async exists(reference: string): Promise<boolean> {
    const request = { method: 'HEAD', headers: { accept: ACCEPT } };
    const response = await this.#send(`manifests/${checked(reference)}`, request);
    if (response.statusCode !== 404) await this.#expect(response, 200);
    return response.resume().statusCode === 200;
  }

  /** The image for a platform. Where there is none for it, or none is named, any image for Linux. */
  async image(reference: string, platform = 'linux/amd64'): Promise<RemoteImage | undefined> {
    const named = await this.manifest(reference);
    if (!named) return undefined;
    let manifest: ImageManifest | ImageIndex | undefined = named.content;
    if ('manifests' in manifest) {
      const entry: Descriptor | undefined =
        entryFor(manifest, platform) ?? manifest.manifests.find((one) => one.platform?.os === 'linux');
      manifest = entry && (await this.manifest(entry.digest))?.content;
    }
    if (!manifest || !('config' in manifest)) throw new RegistryError(`${this.#registry} has no Linux image there.`);
    return { digest: named.digest, manifest, config: await this.config<ImageConfig>(manifest.config.digest) };
  }

  /** A blob of JSON. One that was read before costs no request. */
  async config<T>(digest: string): Promise<T> {
    return this.#parse((await readCached(digest)) ?? (await this.#verified(await this.blob(digest), digest)));
  }

  async blob(digest: string): Promise<HttpResponse> {
    return this.#expect(await this.#send(`blobs/${checked(digest)}`), 200);
  }

  async putBlob({ digest, size }: Pick<Descriptor, 'digest' | 'size'>, body: Buffer | (() => Readable)): Promise<void> {
    const location = await this.beginUpload();
    const headers = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
    const address = `${location}${location.includes('?') ? '&' : '?'}digest=${digest}`;
    (await this.#expect(await this.#send(address, { method: 'PUT', headers, body }), 201)).resume();
  }

  /** Returns the address to upload to. It fails where the credential may not push. */
  async beginUpload(): Promise<string> {
    const response = await this.#send('blobs/uploads/', { method: 'POST', headers: { 'content-length': '0' } });
    return (await this.#expect(response, 202)).resume().headers.location ?? '';
  }

  /** Stores an image under a tag, as an index if it is for several platforms. Returns its digest. */
  async putImage(images: PlatformImage[], tag: string): Promise<string> {
    const storing = images.map(async ({ manifest, config }) => {
      const body = Buffer.from(JSON.stringify(config));
      const blob = { mediaType: manifest.config.mediaType, digest: digestOf(body), size: body.length };
      await this.putBlob(blob, body);
      const whole: ImageManifest = { schemaVersion: 2, ...manifest, config: blob };
      const stored = await this.putManifest(whole, images.length === 1 ? tag : undefined);
      return { ...stored, platform: { os: config.os, architecture: config.architecture, variant: config.variant } };
    });
    const manifests = await Promise.all(storing);
    if (manifests.length === 1) return manifests[0]!.digest;
    const mediaType = manifests[0]!.mediaType === MEDIA_TYPE.dockerManifest ? MEDIA_TYPE.dockerIndex : MEDIA_TYPE.index;
    return (await this.putManifest({ schemaVersion: 2, mediaType, manifests }, tag)).digest;
  }

  /** Stores a manifest under a tag, or else under its digest alone. */
  putManifest(content: ImageManifest | ImageIndex, tag?: string): Promise<Descriptor> {
    const bytes = Buffer.from(JSON.stringify(content));
    const digest = digestOf(bytes);
    return this.tag({ digest, content, bytes }, tag ?? digest);
  }

  async tag({ digest, content: manifest, bytes: body }: StoredManifest, tag: string): Promise<Descriptor> {
    const mediaType = manifest.mediaType ?? ('manifests' in manifest ? MEDIA_TYPE.index : MEDIA_TYPE.manifest);
    const request = { method: 'PUT', headers: { 'content-type': mediaType }, body };
    (await this.#expect(await this.#send(`manifests/${tag}`, request), 201)).resume();
    return { mediaType, digest, size: body.length };
  }

  async #expect(response: HttpResponse, status: number): Promise<HttpResponse> {
    if (response.statusCode === status) return response;
    throw await refusalOf(response, this.#registry);
  }

  async #verified(response: HttpResponse, expected?: string): Promise<Buffer> {
    const content = await readBody(response, MAX_CONFIG_BYTES);
    const digest = digestOf(content);
    if (expected && digest !== expected)
      throw new RegistryError(`${this.#registry} gave something other than ${expected}.`);
    await writeCached(digest, content);
    return content;
  }

  #parse<T>(content: Buffer): T {
    try {
      return Object(JSON.parse(content.toString())) as T;
    } catch {
      throw new RegistryError(`${this.#registry} does not answer as a registry.`);
    }
  }
}

/** A reference becomes part of a URL's path. */
function checked(reference: string): string {
  if (/^(\w[-\w.]{0,127}|sha256:[\da-f]{64})$/.test(reference)) return reference;
  throw new RegistryError(`${JSON.stringify(reference)} is neither a tag nor a digest.`);
}
