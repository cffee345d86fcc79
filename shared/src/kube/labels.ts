/** The newest format of what Slipway stores in a cluster, and the one that it writes environments in. */
export const FORMAT = 2;

export const LABEL = {
  managedBy: 'app.kubernetes.io/managed-by',
  format: 'slipway.dev/format',
  /** The system namespace whose settings govern the environment. */
  installation: 'slipway.dev/installation',
  /** The environment's id. Ownership is an exact match on it. */
  environment: 'slipway.dev/environment',
  /** A hash of `OWNER/NAME`, which itself is no valid label value. */
  repo: 'slipway.dev/repo',
  /** A hash of the owner. */
  owner: 'slipway.dev/owner',
  /** Seconds since 1970, or `never`. */
  expires: 'slipway.dev/expires',
  engine: 'slipway.dev/engine',
  /** On a proxy of Slipway's own, which is no engine. */
  proxy: 'slipway.dev/proxy',
  /** On a pod of `slipway run`, which is no engine: the engine that it is like. */
  run: 'slipway.dev/run',
  /** On a ConfigMap or Secret that is named by its content. */
  files: 'slipway.dev/files',
} as const;

export const ANNOTATION = {
  /** On the Namespace: all that `list` shows but health. Most of it is sealed. */
  record: 'slipway.dev/record',
  /** On the Namespace: a hash of the state that a sweep last brought the pull request's comment up to. */
  commented: 'slipway.dev/commented',
  /** On one Namespace of a repository: when a pull request's run last swept the repository. */
  swept: 'slipway.dev/swept',
  /** On the Namespace: what the shared gate knows of the environment, sealed. */
  gate: 'slipway.dev/gate',
  /** On the Namespace, and the gate's to write too: whether it is awake, and when a request last came. */
  state: 'slipway.dev/state',
  used: 'slipway.dev/used',
  /** On a workload and its pods: tells this revision's pods from the last one's. */
  template: 'slipway.dev/template',
  /** On a workload: `true` or `false` overrules the guess whether a new commit brings a new image. */
  rebuilt: 'slipway.dev/rebuilt',
  /** On a workload: the milliseconds that a running container has to become ready. */
  readyWithin: 'slipway.dev/ready-within',
  commit: 'slipway.dev/commit',
  /** On a Job: `once` keeps it from running again for as long as the data that it filled lasts. */
  runs: 'slipway.dev/runs',
  /** On a claim: `true` if files of the repository are copied into it. */
  holdsCheckout: 'slipway.dev/holds-checkout',
} as const;

export const MANAGER = 'slipway';
