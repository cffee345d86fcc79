export interface ImageName {
  /** `docker.io` where the reference names none. */
  registry: string;
  /** Without registry, tag and digest; official images have no `library/`. */
  path: string;
  tag?: string;
  digest?: string;
}

export function parseImage(image: string): ImageName {
  const [name = '', digest] = image.split('@');
  const [, repository = '', tag] = /^(.*?)(?::([^:/]+))?$/.exec(name)!;
  const [first = '', ...rest] = repository.split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasRegistry ? first : 'docker.io';
  const path = hasRegistry ? rest.join('/') : repository;
  return { registry, path: registry === 'docker.io' ? path.replace(/^library\//, '') : path, tag, digest };
}
