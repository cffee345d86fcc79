import * as z from 'zod';
import { DURATION_HINT } from '../model/duration.ts';
import { buildSchema } from './build.ts';
import { chainsSchema } from './chains.ts';
import { exposeSchema } from './expose.ts';
import { sourcesSchema } from './sources.ts';
import { engineSchema } from './engine.ts';
import { dnsName, duration, oneOrMany, text } from './scalars.ts';

const registry = z.strictObject({
  username: text.describe('The account to pull with.'),
  password: text.describe('Its password or token, from `secrets`.'),
});

/** `slipway.yaml`. The types, the errors, the JSON Schema and the reference all come from here. */
export const configSchema = z.strictObject({
  $schema: z.string().optional().describe("For editors. Slipway doesn't read it."),
  ttl: duration
    .optional()
    .describe("How long the environment lives after its last deploy. Default: the installation's."),
  sleepAfter: z
    .union([z.literal('never'), duration], { error: `${DURATION_HINT}, or never` })
    .optional()
    .describe(
      "How long it may go unused before the shared gate puts it to sleep, or `never`. Default: the installation's.",
    ),
  base: text
    .pipe(z.string().min(1, { error: 'must name an environment, such as main' }))
    .optional()
    .describe("The name of the repository's environment whose data new volumes start as a copy of."),
  resetOn: oneOrMany(z.string())
    .default([])
    .describe('Files or folders of migrations. The data starts afresh when a file there is edited or removed.'),
  vars: z.record(z.string(), text).default({}).describe('Defaults for `vars`.'),
  engines: z.record(dnsName, engineSchema).default({}).describe('Workloads by name. Each has a Service of that name.'),
  sources: sourcesSchema.default([]).describe('Compose files, manifests, overlays and charts to deploy as well.'),
  images: z
    .record(z.string(), text)
    .default({})
    .describe('Images by engine or image name, over those that the sources give.'),
  builds: z
    .record(z.string(), buildSchema)
    .default({})
    .describe('Builds by the name of an image that a manifest, overlay or chart runs.'),
  registries: z
    .record(z.string(), registry)
    .default({})
    .describe('Pull credentials by registry host, for every workload.'),
  expose: exposeSchema.default({}).describe('Endpoints by name. Nothing else is reachable from outside.'),
  chains: chainsSchema.default([]).describe('Network functions on the calls to an engine.'),
});

export type Config = z.output<typeof configSchema>;
