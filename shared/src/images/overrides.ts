import { parseImage } from './reference.ts';

/**
 * The key of `images` or `builds` that applies to a container. A workload's name comes first. An image's name without
 * a tag matches every tag, unless another key names the very tag.
 */
export function overrideKey(overrides: Record<string, unknown>, image: string, workload?: string): string | undefined {
  if (workload && Object.hasOwn(overrides, workload)) return workload;
  const { registry, path } = parseImage(image);
  const keys = Object.keys(overrides).filter(
    (key) => parseImage(key).registry === registry && parseImage(key).path === path,
  );
  return (
    keys.find((key) => key === image || (parseImage(key).tag && fullName(key) === fullName(image))) ??
    keys.find((key) => !parseImage(key).tag)
  );
}

/** One spelling for all the ways to write an image: `redis` is `docker.io/redis:latest`. */
export function fullName(image: string): string {
  const { registry, path, tag = 'latest', digest } = parseImage(image);
  return `${registry}/${path}${digest ? `@${digest}` : `:${tag}`}`;
}
