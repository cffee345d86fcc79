import type { Endpoint } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import type { ChartSecrets } from './chart-secrets.ts';
import { suggest } from './problems.ts';
import { sign } from './sign.ts';
import type { Spec } from './spec.ts';

/** Where the values of a deploy's secrets come from. */
export interface SecretSources {
  /** Those that the user passed in. */
  supplied: Record<string, string>;
  /** Those that earlier deploys generated. */
  kept: Record<string, string>;
  /** Random text, drawn once for each run. New secrets derive from it, so that planning itself draws nothing. */
  seed: string;
}

/** The secrets that a step of a deploy has used. */
export interface UsedSecrets {
  /** Generated ones by name, to be kept for the environment's life. */
  kept: Record<string, string>;
  /** Every value that must never be shown. */
  masks: string[];
  /** The charts' random values, by release. They are kept for the environment's life too. */
  charts?: Record<string, ChartSecrets>;
}

/** Gives the values of a config's references, and notes which secrets were asked for. */
export class ReferenceResolver {
  readonly used: UsedSecrets = { kept: {}, masks: [] };
  readonly #spec: Pick<Spec, 'where'>;
  readonly #secrets: SecretSources;
  readonly #endpoints: Record<string, Endpoint>;
  readonly #callbackUrl: string | undefined;

  constructor(
    spec: Pick<Spec, 'where'>,
    secrets: SecretSources,
    endpoints: Record<string, Endpoint>,
    callbackUrl?: string,
  ) {
    this.#spec = spec;
    this.#secrets = secrets;
    this.#endpoints = endpoints;
    this.#callbackUrl = callbackUrl;
  }

  readonly resolve = (reference: string): string => {
    const [group, ...rest] = reference.split('.');
    if (group === 'expose') return this.#address(reference);
    if (group === 'callback') return this.#callback();
    const value = group === 'secrets' ? (this.#secrets.supplied[rest.join('.')] ?? '') : this.#generate(reference);
    this.used.masks.push(value);
    return value;
  };

  /** Hexadecimal, which needs no escaping in a URL, a shell or SQL. */
  #generate(name: string): string {
    const { kept, seed } = this.#secrets;
    return (this.used.kept[name] = kept[name] ?? sign({ salt: seed }, 'generated', name, 32));
  }

  #callback(): string {
    if (this.#callbackUrl) return this.#callbackUrl;
    const message =
      'callback.url is used, but this installation has no shared gate to return logins. Its operator starts one with "slipway install --sign-in" or "--sleep-after".';
    throw new InputError({ ...this.#spec.where([]), message });
  }

  #address(reference: string): string {
    const [, name, property] = reference.split('.') as [string, string, string];
    if (Object.hasOwn(this.#endpoints, name)) return partsOf(this.#endpoints[name]!)[property]!;
    const suggestion = suggest(name, Object.keys(this.#endpoints));
    const message = `${reference} is used, but there is no endpoint "${name}" under "expose".${suggestion}`;
    throw new InputError({ ...this.#spec.where(['expose']), message });
  }
}

/** A config can name `url`, `host` and `port`. The others serve to rewrite the addresses in a Compose file. */
function partsOf({ url, host, port }: Endpoint): Record<string, string> {
  const [scheme = '', , authority = ''] = url.split(/:?\//);
  return {
    url,
    host,
    port: String(port),
    scheme,
    authority,
    webSocketScheme: scheme.replace('http', 'ws'),
    isSecure: String(scheme === 'https'),
  };
}

export function mergeSecrets(...parts: UsedSecrets[]): UsedSecrets {
  const charts = parts.flatMap((part) => Object.entries(part.charts ?? {}));
  return {
    ...(charts.length > 0 && { charts: Object.fromEntries(charts) }),
    kept: Object.fromEntries(parts.flatMap(({ kept }) => Object.entries(kept))),
    masks: [...new Set(parts.flatMap(({ masks }) => masks))],
  };
}
