import { messageOf, SlipwayError } from '../../model/errors.ts';
import type { RegistryLogin } from '../../model/image.ts';
import { isSideloaded, parseImage, registryHost } from '../reference.ts';
import { apiOrigin, isLocal, mirrorOf } from './address.ts';
import { authorize, type Challenge, parseChallenge } from './auth.ts';
import { dockerLogin, IDENTITY_TOKEN } from './docker-config.ts';
import { isDenied, RegistryError } from './errors.ts';
import { type HttpRequest, type HttpResponse, redirected, refusalOf, send } from './http.ts';
import { Repository } from './repository.ts';

export interface RegistryOptions {
  /** By host. They are tried before Docker's own credentials. */
  logins?: Record<string, RegistryLogin>;
  /** More of them, to try after Docker's own. They are asked for only then. */
  laterLogins?(): Promise<Record<string, RegistryLogin>>;
  /** Use no credential at all, as a node without a pull secret would. */
  anonymous?: boolean;
  /** For a server that reads strangers' repositories: whether it may ask a registry. */
  mayAsk?(registry: string): Promise<boolean>;
  signal?: AbortSignal;
}

/** Speaks the OCI distribution API to any number of registries, and signs in where one asks for it. */
export class RegistryClient {
  readonly #options: RegistryOptions;
  readonly #sessions = new Map<string, RegistrySession>();

  constructor(options: RegistryOptions = {}) {
    this.#options = options;
  }

  /** The repository that holds an image. The tag and digest in the name are not used. */
  repository(image: string, access: 'pull' | 'pull,push' = 'pull'): Repository {
    const { registry, path } = parseImage(image);
    const name = registry === 'docker.io' && !path.includes('/') ? `library/${path}` : path;
    if (!/^[-\w.]+(:\d+)?$/.test(registry) || !/^[a-z\d][-\w.]*(\/[a-z\d][-\w.]*)*$/.test(name))
      throw new RegistryError(`${JSON.stringify(image)} is not the name of an image.`);
    const session = this.#sessions.get(registry) ?? new RegistrySession(registry, this.#options);
    this.#sessions.set(registry, session);
    const scope = `repository:${name}:${access}`;
    return new Repository(registry, (address, request) =>
      session.send(/^(https?:|\/)/.test(address) ? address : `/v2/${name}/${address}`, scope, request),
    );
  }

  /** The login with which an image's registry last granted a request, by host. */
  acceptedLogin(image: string): Record<string, RegistryLogin> {
    const { registry } = parseImage(image);
    const login = this.#sessions.get(registry)?.acceptedLogin;
    // Only Docker's own config can hold an identity token, and it still does.
    return login && login.username !== IDENTITY_TOKEN ? { [registry]: login } : {};
  }
}

/** What one run has learnt of one registry: its address, how to sign in, and its tokens. */
class RegistrySession {
  acceptedLogin?: RegistryLogin;
  readonly #registry: string;
  readonly #options: RegistryOptions;
  readonly #mirror: string | undefined;
  readonly #authorizations = new Map<string, Promise<string | undefined>>();
  #origin: string;
  #challenge?: Challenge;
  #dockerLogin?: Promise<RegistryLogin | undefined>;

  constructor(registry: string, options: RegistryOptions) {
    this.#registry = registry;
    this.#options = options;
    this.#mirror = mirrorOf(registry);
    this.#origin = this.#mirror ?? apiOrigin(registry);
  }

  async send(address: string, scope: string, request: HttpRequest = {}): Promise<HttpResponse> {
    await this.#checkMayAsk();
    try {
      return await this.#sendSignedIn(address, scope, request);
    } catch (error) {
      this.#options.signal?.throwIfAborted();
      if (error instanceof SlipwayError) throw error;
      const reason = (error as NodeJS.ErrnoException).code ?? messageOf(error);
      throw new RegistryError(`${this.#registry} can't be reached (${reason}).`);
    }
  }

  async #checkMayAsk(): Promise<void> {
    const registry = this.#registry;
    if (this.#mirror === 'none') throw new RegistryError(`SLIPWAY_REGISTRY_MIRRORS says not to ask ${registry}.`);
    if (this.#mirror) return;
    if (isSideloaded(registry)) throw new RegistryError(`${registry} is a name for images that are loaded onto nodes.`);
    if ((await this.#options.mayAsk?.(registry)) === false)
      throw new RegistryError(`This server may not ask ${registry}. Its operator can add it to "allowedRemotes".`);
  }

  async #sendSignedIn(address: string, scope: string, request: HttpRequest): Promise<HttpResponse> {
    const known = this.#authorizations.get(scope);
    // Once a registry has asked for a sign-in, a first request without one would be a wasted round trip.
    if (known ?? !this.#challenge) {
      const response = await this.#sendAs(await known?.catch(() => undefined), address, request);
      // A token of a login that may only pull gets either answer to a push.
      if (response.statusCode !== 401 && !(known && response.statusCode === 403)) return response;
      response.resume();
      this.#challenge ??= parseChallenge(response.headers['www-authenticate'] ?? '', new URL(this.#origin));
    }
    let refusal: unknown;
    for await (const login of this.#logins()) {
      try {
        const authorization = authorize(this.#challenge!, [scope], login, this.#options.signal);
        this.#authorizations.set(scope, authorization);
        const response = await this.#sendAs(await authorization, address, request);
        if (response.statusCode === 401 || response.statusCode === 403) throw await refusalOf(response, this.#registry);
        if (login) this.acceptedLogin = login;
        return response;
      } catch (error) {
        if (!isDenied(error)) throw error;
        refusal ??= error;
      }
    }
    throw refusal;
  }

  /** Ends with no login, so that a stale one doesn't stand in the way of a public image. */
  async *#logins(): AsyncGenerator<RegistryLogin | undefined> {
    const { logins, laterLogins, anonymous } = this.#options;
    const ours = (all: Record<string, RegistryLogin> = {}): RegistryLogin[] =>
      Object.entries(all).flatMap(([host, login]) => (registryHost(host) === this.#registry ? [login] : []));
    if (anonymous) return yield undefined;
    yield* ours(logins);
    const stored = await (this.#dockerLogin ??= dockerLogin(this.#registry));
    if (stored) yield stored;
    yield* ours(await laterLogins?.());
    yield undefined;
  }

  async #sendAs(authorization: string | undefined, address: string, request: HttpRequest): Promise<HttpResponse> {
    const headers = { ...request.headers, ...(authorization && { authorization }) };
    const origin = this.#origin;
    const [url, signed] = redirected(new URL(origin), address, { ...request, headers, signal: this.#options.signal });
    // This is how containerd tells a mirror which registry is meant.
    if (this.#mirror) url.searchParams.set('ns', this.#registry);
    try {
      return await send(url, signed);
    } catch (error) {
      const speaksPlainHttp = (error as NodeJS.ErrnoException).code === 'EPROTO' && origin.startsWith('https:');
      if (!speaksPlainHttp || !isLocal(this.#registry) || this.#mirror) throw error;
      this.#origin = `http://${this.#registry}`;
      return this.#sendAs(authorization, address, request);
    }
  }
}
