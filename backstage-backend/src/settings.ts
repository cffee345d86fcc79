import {
  readSchedulerServiceTaskScheduleDefinitionFromConfig,
  type SchedulerServiceTaskScheduleDefinition,
} from '@backstage/backend-plugin-api';
import type { Config } from '@backstage/config';
import { parseDuration } from '@slipway/core';
import * as z from 'zod';

const GUARDED = ['logs', 'manage', 'delete'] as const;

/** YAML reads a heading with nothing below it as null. */
function section<T extends z.ZodType>(schema: T, empty: unknown = {}): z.ZodType<z.output<T>> {
  return z.preprocess((value) => value ?? empty, schema);
}

function distinct(names: string[]): boolean {
  return new Set(names).size === names.length;
}

const cluster = z.strictObject({
  name: z.string().regex(/^\w[\w.-]{0,62}$/, 'must be up to 63 letters, digits, dots, dashes and underscores'),
  kubeconfig: z.string().optional(),
  kubeconfigFile: z.string().optional(),
  context: z.string().optional(),
  systemNamespace: z.string().optional(),
});

const repository = z.strictObject({
  repo: z
    .string()
    .regex(/^[\w.-]+\/[\w.-]+$/, 'must be written OWNER/NAME')
    .toLowerCase(),
  // YAML has already turned 0123 or 1e3 into another number.
  secrets: section(z.record(z.string(), z.string('must be text: put the value in quotes'))),
});

// A value from an environment variable is always text.
const schema = z.strictObject({
  clusters: section(
    z
      .array(cluster)
      .min(1)
      .refine((all) => distinct(all.map(({ name }) => name)), 'names a cluster twice'),
    [{ name: 'default' }],
  ),
  githubHost: z.string().optional(),
  access: section(
    z.strictObject({
      admins: section(
        z.array(z.string().toLowerCase().includes(':', 'must be a full reference, such as group:default/platform')),
        [],
      ),
      ownersOnly: section(z.array(z.enum(GUARDED)), GUARDED),
    }),
  ),
  launch: section(
    z.strictObject({
      maxPerUser: section(z.coerce.number().int().min(1), 5),
      allowedRemotes: section(z.array(z.string().min(1)), []),
      repositories: section(
        z.array(repository).refine((all) => distinct(all.map(({ repo }) => repo)), 'names a repository twice'),
        [],
      ),
    }),
  ),
  builds: section(
    z.strictObject({
      registry: z.string().optional(),
      builder: z.string().optional(),
      logins: section(z.array(z.strictObject({ host: z.string(), username: z.string(), password: z.string() })), []),
    }),
  ),
  sweep: section(
    z.strictObject({
      enabled: section(z.union([z.boolean(), z.stringbool()]), true),
      schedule: z.unknown().optional(),
      sleepAfter: z.string().optional(),
    }),
  ),
});

export type Settings = z.output<typeof schema> & { sweepSchedule: SchedulerServiceTaskScheduleDefinition };

/** The `slipway` section of app-config. A misspelt key is refused: it could be one that restricts something. */
export function readSettings(config: Config): Settings {
  const { data, error } = schema.safeParse(config.getOptional('slipway') ?? {});
  if (error) throw new Error(`The slipway section of app-config is not valid:\n${z.prettifyError(error)}`);
  if (data.sweep.sleepAfter) parseDuration(data.sweep.sleepAfter, 'slipway.sweep.sleepAfter');
  const sweepSchedule = data.sweep.schedule
    ? readSchedulerServiceTaskScheduleDefinitionFromConfig(config.getConfig('slipway.sweep.schedule'))
    : { frequency: { minutes: 5 }, timeout: { minutes: 4 }, initialDelay: { seconds: 30 } };
  return { ...data, sweepSchedule };
}

export function secretsOf({ launch }: Settings, repo: string): Record<string, string> {
  return launch.repositories.find((listed) => listed.repo === repo.toLowerCase())?.secrets ?? {};
}
