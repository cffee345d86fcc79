import { split } from 'shlex';
import * as z from 'zod';
import { messageOf } from '../model/errors.ts';
import type { ImageFacts } from '../model/image.ts';
import { type Build, buildSchema } from './build.ts';
import { dnsName, duration, flag, integer, oneOrMany, portNumber, quantity, text } from './scalars.ts';

const words = z.union([
  z.array(text),
  z.string().transform((line, context) => {
    try {
      return split(line);
    } catch (error) {
      context.addIssue(`can't be split into words: ${messageOf(error)}`);
      return z.NEVER;
    }
  }),
]);

const absolutePath = z.string().regex(/^\//, { error: 'must be an absolute path' });
const bytes = quantity.refine((amount) => /[kMGT]i?$/.test(amount) || Number(amount) >= 2 ** 20, {
  error: 'needs a unit, as in 512Mi or 2Gi',
});
const amounts = z.strictObject({
  cpu: quantity.optional().describe('Cores, such as `250m` or `2`.'),
  memory: bytes.optional().describe('Such as `512Mi`.'),
});

const container = {
  image: text
    .pipe(
      z.string().regex(/^[a-z0-9][-\w.:/@]*\w$/i, { error: 'is not an image reference such as ghcr.io/acme/web:1.2' }),
    )
    .describe('The image to run.'),
  command: words.optional().describe("Replaces the image's entry point. A list, or one line that is split into words."),
  args: words.optional().describe("Replaces the image's arguments."),
  env: z
    .record(z.string().regex(/^[-._a-zA-Z][-.\w]*$/, { error: 'is not a valid variable name' }), text)
    .default({})
    .describe('Environment variables. A value that holds a secret is stored in a Secret.'),
  workingDir: absolutePath.optional().describe('The folder to start in.'),
  user: text
    .pipe(z.string().regex(/^\d+(:\d+)?$/, { error: 'must be a numeric UID or UID:GID' }))
    .optional()
    .describe('`UID` or `UID:GID`.'),
  resources: z
    .strictObject({
      requests: amounts.optional().describe("What the scheduler reserves. Default: the installation's."),
      limits: amounts.optional().describe('What the container may use.'),
    })
    .optional()
    .describe('CPU and memory.'),
  pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional().describe('Default: `Always` for a rebuilt image.'),
};

const port = z.union([
  z.strictObject({
    port: portNumber.describe('The number that the container listens on.'),
    protocol: z.enum(['tcp', 'udp']).default('tcp').describe('The transport.'),
  }),
  text
    .pipe(z.string().regex(/^\d+(\/(tcp|udp))?$/, { error: 'must be a port such as 8080 or 53/udp' }))
    .transform((written) => ({
      port: parseInt(written),
      protocol: written.endsWith('udp') ? ('udp' as const) : ('tcp' as const),
    }))
    .refine(({ port }) => port >= 1 && port <= 65_535, { error: 'must be a port from 1 to 65535' }),
]);

const volumeDetails = z.strictObject({
  path: absolutePath.describe('Where it is mounted.'),
  type: z
    .enum(['persistent', 'temporary', 'memory'])
    .default('persistent')
    .describe('A `temporary` or `memory` volume ends with its pod.'),
  size: bytes.optional().describe('Default: `1Gi` for a persistent volume.'),
  storageClass: z.string().optional().describe("Default: the cluster's."),
  shared: flag.default(false).describe('One volume for all engines that use this name. They run on one node.'),
  readOnly: flag.default(false).describe('Mount it read-only.'),
});

const file = z.union([
  z
    .strictObject({
      from: z.string().optional().describe('A file or folder of the repository, relative to the config file.'),
      content: text.optional().describe("The file's text."),
      executable: flag.optional().describe("Default: the repository file's own run bit."),
    })
    .refine(({ from, content }) => (from === undefined) !== (content === undefined), {
      error: 'needs either "from" or "content"',
    }),
  text.transform((content) => ({ content, from: undefined, executable: undefined })),
]);

const ready = z
  .strictObject({
    port: z.union([portNumber, z.string()]).optional().describe('A name or number. Default: the first TCP port.'),
    http: absolutePath.optional().describe('A path that answers 200 to 399.'),
    grpc: z
      .union([z.boolean(), z.string()])
      .optional()
      .describe('`true`, or the service to ask the gRPC health check about.'),
    command: words.optional().describe('A command that exits with 0.'),
    timeout: duration.optional().describe('How long one check may take. Default: `3s`.'),
    within: duration
      .optional()
      .describe('How long a running container may take to become ready. Default: the whole timeout.'),
  })
  .refine(({ http, grpc, command }) => [http, grpc, command].filter(Boolean).length < 2, {
    error: 'takes only one of "http", "grpc" and "command"',
  });

const rule = z.strictObject({
  apiGroups: oneOrMany(z.string()).default(['']).describe('Default: the core group.'),
  resources: oneOrMany(z.string()).describe('Such as `pods`.'),
  resourceNames: oneOrMany(z.string()).optional().describe('Only these objects.'),
  verbs: oneOrMany(z.string()).describe('Such as `get` and `list`.'),
});

const toleration = z.strictObject({
  key: z.string().optional().describe("The taint's key."),
  operator: z.enum(['Equal', 'Exists']).optional().describe('Default: `Equal`.'),
  value: text.optional().describe("The taint's value."),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional().describe('Default: any.'),
  tolerationSeconds: integer(0, 2 ** 31)
    .optional()
    .describe('How long to stay on a node with a `NoExecute` taint.'),
});

const portName = z.string().regex(/^(?=.*[a-z])(?!.*--)[a-z0-9]([-a-z0-9]{0,13}[a-z0-9])?$/, {
  error: 'must have at most 15 lower-case letters, digits and hyphens, with a letter among them',
});

export const engineSchema = z.strictObject({
  kind: z
    .enum(['service', 'stateful', 'job', 'pod'])
    .default('service')
    .describe('A `job` runs to its end; a `pod` is never restarted.'),
  runs: z
    .enum(['once', 'on-change'])
    .optional()
    .describe('For a job. `once`: for the life of the data, as a seed does. Default: `on-change`.'),
  ...container,
  image: container.image
    .optional()
    .describe('The image to run. With `build`, the name by which others may run it too.'),
  build: buildSchema.optional().describe('Builds its image: a folder with a Dockerfile, or details.'),
  ports: z.record(portName, port).default({}).describe('Ports by name: `8080` or `53/udp`.'),
  anyPort: flag
    .default(false)
    .describe("Make the engine's name lead straight to its pods, on any port. So it is for an engine without ports."),
  aliases: oneOrMany(z.string().regex(/^\w([-.\w]{0,61}\w)?$/, { error: 'is not a host name' }))
    .default([])
    .describe('Further names by which other engines reach it.'),
  ready: z
    .union([z.literal(false), ready])
    .optional()
    .describe('When it counts as ready. Default: its first TCP port is open. `false`: once it runs.'),
  needs: oneOrMany(z.string())
    .default([])
    .describe('Engines that must be ready, or jobs that must have succeeded, before it starts.'),
  replicas: integer(0, 100).default(1).describe('Pods of a `service` or `stateful` engine.'),
  files: z
    .record(absolutePath, file)
    .default({})
    .describe("Read-only files by path: the file's text, or `{ from: PATH }`."),
  volumes: z
    .record(dnsName, z.union([volumeDetails, absolutePath.transform((path) => volumeDetails.parse({ path }))]))
    .default({})
    .describe('Volumes by name: a path, or details.'),
  init: z
    .record(dnsName, z.strictObject(container))
    .default({})
    .describe('Containers that run to their end, in order, before the engine starts. They see its files and volumes.'),
  sidecars: z
    .record(dnsName, z.strictObject(container))
    .default({})
    .describe('Containers that run beside it. They see its files and volumes.'),
  stopWithin: duration
    .optional()
    .describe('Time between SIGTERM and SIGKILL. Default: `1s`, or `10s` with a persistent volume.'),
  rebuilt: flag
    .optional()
    .describe('Whether each commit pushes a new image under the same tag. Default: judged from its name.'),
  platforms: oneOrMany(
    z.string().regex(/^[a-z]+\/[a-z0-9]+(\/v\d+)?$/, { error: 'must be a platform such as linux/arm64' }),
  )
    .optional()
    .describe('The platforms that the image was built for.'),
  nodeSelector: z.record(z.string(), text).optional().describe('Labels that its node must have.'),
  tolerations: z.array(toleration).optional().describe('Taints that its node may have.'),
  rbac: z
    .strictObject({
      rules: z.array(rule).default([]).describe('Rights inside the environment.'),
      clusterRules: z
        .array(rule)
        .default([])
        .describe('Rights across the cluster, where the installation allows them.'),
    })
    .optional()
    .describe('Gives the engine an API token with these rights.'),
});

export type EngineConfig = z.output<typeof engineSchema>;
export type Container = EngineConfig['init'][string];

export interface FileContent {
  /** Text may hold references; bytes are mounted as they are. */
  content: string | Uint8Array;
  executable: boolean;
  /** Store it in a Secret and mask it, though it holds no reference to one. */
  secret?: boolean;
}

/** One file, or a folder's files by relative path. */
export type Mount = FileContent | { folder: Record<string, FileContent> };

/** Puts files into the `data` folder of one of an engine's volumes, each time a pod starts. */
export type VolumeSeed = CheckoutSeed | ImageSeed;

/** Keeps the repository's files in a volume in step with the commit, beside those that the application writes. */
export interface CheckoutSeed {
  volume: string;
  /** A single file is named `file` in the volume. */
  files: Mount;
  /** The image that holds further files in `/files`, where they are too large for ConfigMaps. */
  layer?: string;
  /** A folder of another volume that held this one's content before it was mounted by itself. */
  movedFrom?: { volume: string; subPath: string };
}

/** Starts a volume with what the engine's image has at `imagePath`. */
export interface ImageSeed {
  volume: string;
  imagePath: string;
  /** The same for every version of the image. Only the image that first filled a volume updates it. */
  imageName: string;
}

/** An engine whose files have been read. */
export interface Engine extends Omit<EngineConfig, 'files' | 'image' | 'build'> {
  image: string;
  files: Record<string, Mount>;
  /** How its image is made. `image` is then only the name that the files know it by. */
  build?: Build;
  /** What its image says of itself. Absent where that was not needed, or could not be read. */
  imageFacts?: ImageFacts;
  /** Pod settings that only a source can ask for. */
  pod?: {
    hostname?: string;
    /** Its name leads to its pods before they are ready. */
    publishEarly?: boolean;
    hostAliases?: { ip: string; hostnames: string[] }[];
    /** In place of one mount for each of `volumes`. */
    mounts?: { volume: string; path: string; subPath?: string; readOnly?: boolean }[];
    seeds?: VolumeSeed[];
    /** Merged into the main container. */
    container?: Record<string, unknown>;
  };
}
