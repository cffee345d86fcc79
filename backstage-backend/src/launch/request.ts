import type { Entity } from '@backstage/catalog-model';
import { InputError, parseDuration } from '@slipway/core';
import { type Identity, type LaunchRequest, PROJECT_SLUG_ANNOTATION } from '@slipway/core/browser';
import * as z from 'zod';

/** The config file of a component that shares its repository with others. */
const CONFIG_ANNOTATION = 'slipway.dev/config';

/** A form sends a field that was left empty as empty text. */
function optional(schema: z.ZodString): z.ZodType<string | undefined> {
  return z
    .string()
    .trim()
    .transform((text) => text || undefined)
    .pipe(schema.optional())
    .optional();
}

function isDuration(text: string): boolean {
  try {
    return parseDuration(text, 'ttl') > 0;
  } catch {
    return false;
  }
}

export const launchRequest = z.strictObject({
  entityRef: z.string().trim().min(1).max(300),
  ref: optional(
    z
      .string()
      .max(150)
      // What git itself refuses in a name. In a URL, `..` would lead to another repository.
      .refine(
        (ref) => !/[\p{Cc}\s~^:?*[\\]|\.\.|@\{|(^|\/)[./]|[./]$/u.test(ref),
        'is not the name of a branch, tag or commit. Check it for spaces and stray characters',
      ),
  ),
  name: optional(z.string().max(100)),
  vars: z.record(z.string(), z.string()).optional(),
  ttl: optional(z.string().max(100).refine(isDuration, 'must be a duration with a unit, such as 4h or 3d')),
  cluster: optional(z.string().max(63)),
}) satisfies z.ZodType<LaunchRequest>;

export const launchFormQuery = launchRequest.omit({ vars: true, ttl: true });

/**
 * The repository follows from the slug alone, as its secrets do: were it the entity's source location, an entity
 * could pair its own code with another repository's secrets.
 */
export function repoOf({ metadata }: Entity): string {
  const repo = metadata.annotations?.[PROJECT_SLUG_ANNOTATION] ?? '';
  if (/^[\w-][\w.-]*\/(?!\.+$)[\w.-]+$/.test(repo)) return repo;
  throw new InputError(
    `${metadata.name} needs the annotation ${PROJECT_SLUG_ANNOTATION}: OWNER/NAME in its catalog-info.yaml.`,
  );
}

/** What a launch deploys, and under which name. */
export function subjectOf(
  entity: Entity,
  owner: string,
  { name, ref }: { name?: string; ref: string },
): { identity: Identity; config?: string } {
  const config = entity.metadata.annotations?.[CONFIG_ANNOTATION];
  // The owner comes first, so that nobody takes a name that a colleague or a workflow is going to use.
  const user = owner.replace(/^user:(default\/)?/, '');
  const prefix = config ? `${user}/${entity.metadata.name}/` : `${user}/`;
  // The list shows the name with its prefix, so that is how people type it.
  const isListedName = name?.toLowerCase().startsWith(prefix.toLowerCase());
  const ownPart = isListedName ? name?.slice(prefix.length) : name;
  return { identity: { repo: repoOf(entity), name: prefix + (ownPart || ref) }, config };
}
