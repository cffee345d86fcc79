import * as z from 'zod';
import { exposureSettingsSchema } from './exposure-settings.ts';
import { reservedHostSchema } from './reserved-hosts.ts';
import { duration, integer, quantity } from './scalars.ts';

const limitsSchema = z.object({
  environmentsPerRepo: integer(1, 100_000).default(100).describe('Environments of one repository.'),
  maxTtl: duration.default('30d').describe('The longest lifetime that a deploy or `extend` may give.'),
  objects: integer(1, 100_000).default(1500).describe('Objects in one environment.'),
  bytes: quantity.default('16Mi').describe("The size of one environment's objects."),
  cpu: quantity.default('8').describe('Cores that one environment may request.'),
  memory: quantity.default('16Gi').describe('Memory that one environment may request.'),
  storage: quantity.default('50Gi').describe('Storage that one environment may claim.'),
  pods: integer(1, 10_000).default(150).describe('Pods in one environment.'),
});

const subjects = z
  .array(
    z.string().regex(/^(?!system:)\S/, { error: 'must be a name from an OIDC token, and none of the "system:" ones' }),
  )
  .default([]);

const pairs = z.record(z.string(), z.string()).default({});

const toleration = z.object({
  key: z.string(),
  operator: z.string(),
  value: z.string().optional(),
  effect: z.string().optional(),
});

const names = z.array(z.string());

/** The client secret is not among them. */
const signInSchema = z.object({
  provider: z.string(),
  clientId: z.string(),
  githubUrl: z.string().optional(),
  orgs: names,
  teams: names,
  groups: names,
  emailDomains: names,
  groupsClaim: z.string(),
  scopes: names,
  /** Whether a new environment's endpoints get `access: team` unless they name another. */
  isDefault: z.boolean(),
});

/** What `slipway install` stores. */
export const settingsSchema = z.object({
  /** Hosts and signatures derive from it. Never shown. */
  salt: z.string().min(32),
  ttl: duration.default('3d'),
  exposure: exposureSettingsSchema,
  signIn: signInSchema.optional(),
  limits: limitsSchema.prefault({}),
  /** For a container that names none. */
  requests: z.object({ cpu: quantity.default('10m'), memory: quantity.default('32Mi') }).prefault({}),
  defaultLimits: z.object({ cpu: quantity.optional(), memory: quantity.optional() }).default({}),
  /** What the operator asks of every preview's namespace and pods. */
  namespaces: z.object({ labels: pairs, annotations: pairs }).prefault({}),
  pods: z
    .object({ labels: pairs, annotations: pairs, nodeSelector: pairs, tolerations: z.array(toleration).default([]) })
    .prefault({}),
  /** For a new claim that names none, in place of the cluster's default. */
  storageClass: z.string().optional(),
  /** The platforms that `install` recognised. */
  platforms: z.array(z.string()).default([]),
  /** The cluster gives each pod its user and group, and refuses one that names its own. */
  assignsUsers: z.boolean().default(false),
  /** Cluster-scoped kinds that an environment may hold. `ClusterRole` also allows bindings and `clusterRules`. */
  clusterKinds: z.array(z.string()).default([]),
  /** Namespaced custom kinds that the confined credential may write. */
  customKinds: z.array(z.string()).default([]),
  /** Who may act as the confined credential, as the API server names them. */
  oidc: z.object({ users: subjects, groups: subjects }).prefault({}),
  /** Nodes come and go with demand, so a missing one is no reason to refuse a deploy. */
  autoscaled: z.boolean().default(false),
  /** Whether a base environment gets a lifetime like any other. */
  basesExpire: z.boolean().default(false),
  /** With it, deploys lead their routes through the shared gate. */
  gate: z.object({ sleepAfter: duration.optional() }).optional(),
  reservedHosts: z.array(reservedHostSchema).default([]),
  egress: z
    .object({
      /** Previews may call the cloud's metadata service, and Slipway writes no egress rule at all. */
      allowsMetadata: z.boolean().default(false),
      /** Open to every address, as some network plugins can't name a node by its own. */
      apiServerPort: z.int().default(6443),
    })
    .prefault({}),
  /** The prefix under which built images go, unless a deploy names another. */
  registry: z.string().optional(),
  /** By host. An environment gets those of the registries that its pods pull from. */
  pullLogins: z.record(z.string(), z.object({ username: z.string(), password: z.string() })).default({}),
  /** Private registries for which the nodes have credentials of their own. */
  nodesPullFrom: z.array(z.string()).default([]),
  images: z.object({ node: z.string().default('node:24-alpine') }).prefault({}),
});

export type Settings = z.output<typeof settingsSchema>;
