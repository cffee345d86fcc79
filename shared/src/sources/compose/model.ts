import * as z from 'zod';
import { messageOf, type Problem, type SourcePosition } from '../../model/errors.ts';
import { flag, integer, oneOrMany, portNumber, text } from '../../config/scalars.ts';
import { parsePorts, parseVolume, splitCommand } from './short-syntax.ts';
import { REFUSED_KEYS, UNUSED_KEYS } from './unsupported.ts';

// Each short form is turned into its long one here, so that merging and translating see one shape.

function parsed<T>(parse: (written: string) => T): z.ZodType<T> {
  return text.transform((written, context) => {
    try {
      return parse(written);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });
}

function pair(line: string, separator: RegExp): [string, string | null] {
  const at = line.search(separator);
  return at < 0 ? [line, null] : [line.slice(0, at), line.slice(at + 1)];
}

/** Keys that are valid Compose, and whose content Slipway doesn't read. */
function unread<Key extends string>(...keys: Key[]): Record<Key, z.ZodOptional<z.ZodUnknown>> {
  return Object.fromEntries(keys.map((key) => [key, z.unknown().optional()])) as never;
}

const section = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict> =>
  z.strictObject(shape).partial() as never;

const texts = z.array(text);
const toggle = z.union([flag, z.stringbool()], { error: 'must be true or false' });
const duration = text.pipe(
  z.string().regex(/^(0|(\d+(\.\d+)?(ns|us|ms|s|m|h))+)$/, { error: 'must be a duration such as 30s or 1m30s' }),
);
const bytes = parsed((written) => {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmgt])?i?b?$/i.exec(written) ?? [];
  if (!amount) throw new Error('must be a size such as 512m or 2g');
  return Math.round(Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase()));
});
const cores = text.transform(Number).pipe(z.number({ error: 'must be a number of cores' }).min(0));
const variables = z.union([
  z.record(z.string(), text.nullable()),
  texts.transform((lines) => Object.fromEntries(lines.map((line) => pair(line, /=/)))),
]);
const command = z.union([texts.transform((words) => ({ words, rest: '' })), parsed(splitCommand)]);

const build = section({
  context: text,
  dockerfile: text,
  dockerfile_inline: text,
  target: text,
  args: variables,
  additional_contexts: variables,
  secrets: z.array(
    z.union([
      z.looseObject({ source: text, target: text.optional() }),
      text.transform((source) => ({ source, target: undefined })),
    ]),
  ),
  labels: variables,
  tags: texts,
  no_cache: toggle,
  network: text,
  shm_size: bytes,
  ulimits: z.record(z.string(), z.union([text, z.strictObject({ soft: text, hard: text })])),
  privileged: toggle,
  entitlements: texts,
  ...unread('ssh', 'extra_hosts'),
  // Slipway has its own cache, always asks for the newest base image, and builds for the nodes' platforms.
  ...unread('cache_from', 'cache_to', 'no_cache_filter', 'pull', 'platforms', 'provenance', 'sbom', 'isolation'),
});

const port = z.union([
  z
    .strictObject({
      target: portNumber,
      published: text.optional(),
      host_ip: text.optional(),
      protocol: text.default('tcp'),
      app_protocol: text.optional(),
      ...unread('mode', 'name'),
    })
    .transform((one) => [one]),
  parsed(parsePorts),
]);
const ports = z.array(port).transform((groups) => groups.flat());

const mount = z.union([
  z.strictObject({
    type: z.enum(['bind', 'volume', 'tmpfs', 'image', 'npipe', 'cluster']),
    source: text.optional(),
    target: text,
    read_only: toggle.optional(),
    bind: section({ create_host_path: toggle, ...unread('propagation', 'selinux', 'recursive') }).optional(),
    volume: section({ subpath: text, nocopy: toggle, ...unread('labels') }).optional(),
    tmpfs: section({ size: bytes, ...unread('mode') }).optional(),
    ...unread('consistency', 'image'),
  }),
  parsed(parseVolume),
]);

const grants = z.array(
  z.union([
    z.strictObject({ source: text, target: text.optional(), mode: text.optional(), ...unread('uid', 'gid') }),
    text.transform((source) => ({ source, target: undefined, mode: undefined })),
  ]),
);

const dependency = section({
  condition: z.enum(['service_started', 'service_healthy', 'service_completed_successfully']),
  required: toggle,
  restart: toggle,
});
const attachment = z.looseObject({
  aliases: texts.optional(),
  ipv4_address: text.optional(),
  ipv6_address: text.optional(),
});
const named = <T extends z.ZodType>(details: T, short: z.output<T>): z.ZodType<Record<string, z.output<T>>> =>
  z.union([
    z.record(z.string(), details),
    texts.transform((names) => Object.fromEntries(names.map((name) => [name, short]))),
  ]);

const amounts = section({ cpus: cores, memory: bytes, ...unread('pids', 'devices', 'generic_resources') });
const hooks = z.array(z.looseObject({ command }));

export const serviceSchema = section({
  ...(unread(
    ...Object.keys(REFUSED_KEYS),
    ...Object.keys(UNUSED_KEYS),
    'attach',
    'develop',
    'pull_refresh_after',
  ) as object),
  image: text,
  build: z.union([build, text.transform((context) => build.parse({ context }))]),
  extends: z.union([
    z.strictObject({ service: text, file: text.optional() }),
    text.transform((name) => ({ service: name, file: undefined })),
  ]),
  profiles: texts,
  labels: variables,
  entrypoint: command.nullable(),
  command: command.nullable(),
  environment: variables,
  env_file: oneOrMany(
    z.union([
      z.strictObject({ path: text, required: toggle.default(true), format: z.literal('raw').optional() }),
      text.transform((path) => ({ path, required: true, format: undefined })),
    ]),
  ),
  user: text,
  working_dir: text,
  ports,
  expose: ports,
  healthcheck: section({
    test: z.union([texts, text.transform((line) => ['CMD-SHELL', line])]),
    disable: toggle,
    retries: integer(0, 1e6),
    interval: duration,
    timeout: duration,
    start_period: duration,
    start_interval: duration,
  }),
  depends_on: named(dependency, { condition: 'service_started', required: true }),
  links: texts,
  networks: named(attachment, {}),
  network_mode: text,
  container_name: text,
  hostname: text,
  extra_hosts: z.union([
    texts.transform((lines) => lines.map((line) => pair(line, line.includes('=') ? /=/ : /:/))),
    z
      .record(z.string(), oneOrMany(text))
      .transform((hosts) =>
        Object.entries(hosts).flatMap(([host, ips]) => ips.map((ip): [string, string | null] => [host, ip])),
      ),
  ]),
  volumes: z.array(mount),
  volumes_from: texts,
  tmpfs: oneOrMany(text),
  shm_size: bytes,
  configs: grants,
  secrets: grants,
  restart: text,
  scale: integer(0, 100),
  deploy: section({
    mode: text,
    replicas: integer(0, 100),
    resources: section({ limits: amounts, reservations: amounts }),
    restart_policy: z.looseObject({ condition: text.optional() }),
    ...unread('endpoint_mode', 'labels', 'placement', 'update_config', 'rollback_config'),
  }),
  cpus: cores,
  mem_limit: bytes,
  mem_reservation: bytes,
  platform: text,
  pull_policy: text,
  stop_grace_period: duration,
  post_start: hooks,
  pre_stop: hooks,
  privileged: toggle,
  read_only: toggle,
  stdin_open: toggle,
  tty: toggle,
  cap_add: texts,
  cap_drop: texts,
  security_opt: texts,
  'x-slipway': section({
    kind: z.enum(['service', 'stateful', 'job']),
    runs: z.enum(['once', 'on-change']),
    expose: z.union([z.boolean(), oneOrMany(portNumber)], { error: 'must be true, false, or one or more ports' }),
  }),
});

const content = section({
  file: text,
  environment: text,
  content: text,
  ...unread('external', 'name', 'labels', 'driver', 'driver_opts', 'template_driver'),
});
const volume = section({
  driver_opts: z.record(z.string(), text),
  driver: text,
  name: text,
  ...unread('external', 'labels'),
});

export const composeFileSchema = z.strictObject({
  name: text.optional(),
  include: z
    .array(
      z.union([
        z.strictObject({
          path: oneOrMany(text),
          project_directory: text.optional(),
          env_file: oneOrMany(text).optional(),
        }),
        text.transform((file) => ({ path: [file], project_directory: undefined, env_file: undefined })),
      ]),
    )
    .default([]),
  services: z
    .record(z.string().regex(/^[-.\w]+$/, { error: 'may hold only letters, digits, ".", "_" and "-"' }), serviceSchema)
    .default({}),
  volumes: z.record(z.string(), volume).default({}),
  networks: z.record(z.string(), z.looseObject({})).default({}),
  configs: z.record(z.string(), content).default({}),
  secrets: z.record(z.string(), content).default({}),
  ...unread('version', 'models'),
});

export interface Service extends z.output<typeof serviceSchema> {
  /** Where each key was last written. The service's own place is under `''`. */
  origins: Record<string, SourcePosition>;
  /** What is wrong with the keys that could not be read. It matters only if the service is to run. */
  problems?: Problem[];
}

/** Paths in it are relative to the checkout. */
export interface Project extends Omit<z.output<typeof composeFileSchema>, 'services'> {
  services: Record<string, Service>;
}
