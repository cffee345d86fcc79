import { text } from 'node:stream/consumers';
import {
  InputError,
  install,
  type InstallOptions,
  type Limit,
  LIMIT_FLAGS,
  planInstallation,
  type PreviewDefaultOptions,
  toYaml,
} from '@slipway/core';
import type { Command } from 'commander';
import { addExposureFlags, exposureOptions } from '../exposure-flags.ts';
import { clusterCommand, collect, examples, withCluster } from '../options.ts';
import { addSignInFlags, signInOptions } from '../sign-in-flags.ts';

/** `--no-…` makes a list `false`. */
type List = string[] | false | undefined;

interface Flags extends Record<`max${string}`, string | undefined>, PreviewDefaultOptions {
  print?: boolean;
  ttl?: string;
  sleepAfter?: string | false;
  autoscaled?: boolean;
  assignedUsers?: boolean;
  allowMetadata?: boolean;
  expireBases?: boolean;
  reserveHost: List;
  nodeImage?: string;
  registry?: string | false;
  pullLogin?: string | false;
  nodesPullFrom: List;
  allowClusterKind: List;
  allowKind: List;
  oidcUser: List;
  oidcGroup: List;
}

const LIMITS: Record<Limit, [value: string, description: string]> = {
  environmentsPerRepo: ['count', 'environments of one repository (at first 100)'],
  maxTtl: ['duration', 'the longest lifetime (at first 30d)'],
  objects: ['count', 'objects in an environment (at first 1500)'],
  bytes: ['size', "the size of an environment's objects (at first 16Mi)"],
  cpu: ['cores', 'cores that an environment may request (at first 8)'],
  memory: ['size', 'memory that an environment may request (at first 16Gi)'],
  storage: ['size', 'storage that an environment may claim (at first 50Gi)'],
  pods: ['count', 'pods in an environment (at first 150)'],
};

const LISTS = {
  'allow-kind <kind>': 'let environments hold this namespaced custom kind, such as ServiceMonitor',
  'allow-cluster-kind <kind>': 'let environments hold this cluster-scoped kind, such as ClusterRole',
  'nodes-pull-from <host>': 'the nodes have a credential of their own for this private registry',
  'reserve-host <host=owner/repo:name>': 'give a named environment a plain host, as in shop=acme/shop:main',
  'oidc-user <name>': 'let this OIDC user act as the confined credential',
  'oidc-group <name>': 'let this OIDC group act as the confined credential',
};

const PREVIEW_DEFAULTS = {
  'namespace-label <key=value>': 'put this on its namespace',
  'namespace-annotation <key=value>': 'the same for an annotation',
  'pod-label <key=value>': 'put this on its workloads and pods',
  'pod-annotation <key=value>': 'the same for an annotation',
  'node-selector <key=value>': 'keep its pods to nodes with this label',
  'toleration <taint>': 'let its pods tolerate this taint, as KEY[=VALUE][:EFFECT]',
  'default-request <resource=amount>': 'for a container that names none (at first cpu=10m and memory=32Mi)',
  'default-limit <resource=amount>': 'the same for limits (at first none)',
};

export function installCommand(): Command {
  const command = addSignInFlags(addExposureFlags(clusterCommand('install')))
    .summary('set a cluster up, or change its settings')
    .description('Set a cluster up, or change its settings. A flag that is left out keeps its last value.')
    .option('--print', 'print the objects as YAML, for GitOps, and change nothing')
    .option('--ttl <duration>', 'the lifetime of an environment that names none (at first 3d)')
    .option(
      '--sleep-after <duration>',
      'start the shared gate: previews sleep when unused for this long, and a request wakes them',
    )
    .option('--no-sleep-after', 'previews stay awake (at first)')
    .option('--autoscaled', 'nodes come with demand, so wait for one that is missing')
    .option('--no-autoscaled', 'the set of nodes is fixed')
    .option('--assigned-users', 'the cluster gives each pod its user, as OpenShift does, so drop those that pods name')
    .option('--no-assigned-users', 'pods keep the users that they name')
    .option('--allow-metadata', "let previews call the cloud's metadata service, and write no egress policy")
    .option('--no-allow-metadata', 'close it (at first)')
    .option('--registry <prefix>', 'where built images go, unless a deploy names another place')
    .option('--no-registry', 'name no such place')
    .option(
      '--pull-login <host=user>',
      'a lasting credential to pull images with; its password is read from standard input',
    )
    .option('--no-pull-login', 'remove all of those')
    .option('--expire-bases', 'give a base environment a lifetime like any other')
    .option('--no-expire-bases', 'a base is pinned (at first)')
    .option('--node-image <image>', 'the Node.js image that runs chains and gates');
  for (const [limit, [value, description]] of Object.entries(LIMITS)) {
    command.option(`${LIMIT_FLAGS[limit as Limit]} <${value}>`, description);
  }
  for (const [flag, description] of Object.entries(LISTS)) {
    command.option(`--${flag}`, `${description} (repeatable)`, (value, all: List) => [...(all || []), value]);
    command.option(`--no-${flag.split(' ')[0]}`, 'empty that list');
  }
  command.optionsGroup("Every preview (repeatable; '' empties a list):");
  for (const [flag, description] of Object.entries(PREVIEW_DEFAULTS)) command.option(`--${flag}`, description, collect);
  return command
    .option('--storage-class <name>', "for new volumes that name none (at first the cluster's default)")
    .addHelpText(
      'after',
      examples('install --domain preview.acme.example', 'install --max-environments 20 --max-ttl 7d'),
    )
    .action(() => run(command));
}

async function run(command: Command): Promise<void> {
  const options = await optionsOf(command);
  const { print } = command.opts<Flags>();
  await withCluster(command.opts(), async (cluster) => {
    const { objects, settings, isUpdate, notes } = await (print ? planInstallation : install)(cluster, options);
    for (const note of notes) console.error(note);
    if (print) {
      process.stdout.write(toYaml(objects));
      console.error('The Secrets in this output hold real values. Encrypt them before you commit them.');
      return;
    }
    const done = isUpdate ? 'Updated the installation' : 'Installed Slipway';
    console.log(`${done} in ${cluster.systemNamespace}. Previews get hosts under ${settings.exposure.domain}.`);
    if (!isUpdate)
      console.error('Next: `slipway doctor` checks it, and `slipway kubeconfig` prints a credential for CI.');
  });
}

async function optionsOf(command: Command): Promise<InstallOptions> {
  const flags = command.opts<Flags>();
  const list = (value: List): string[] | undefined => (value === false ? [] : value);
  return {
    ...signInOptions(command),
    exposure: await exposureOptions(command),
    ttl: flags.ttl,
    sleepAfter: flags.sleepAfter === false ? '' : flags.sleepAfter,
    limits: {
      environmentsPerRepo: flags.maxEnvironments,
      maxTtl: flags.maxTtl,
      objects: flags.maxObjects,
      bytes: flags.maxBytes,
      cpu: flags.maxCpu,
      memory: flags.maxMemory,
      storage: flags.maxStorage,
      pods: flags.maxPods,
    },
    autoscaled: flags.autoscaled,
    expireBases: flags.expireBases,
    reservedHosts: list(flags.reserveHost),
    assignedUsers: flags.assignedUsers,
    allowMetadata: flags.allowMetadata,
    namespaceLabel: flags.namespaceLabel,
    namespaceAnnotation: flags.namespaceAnnotation,
    podLabel: flags.podLabel,
    podAnnotation: flags.podAnnotation,
    nodeSelector: flags.nodeSelector,
    toleration: flags.toleration,
    defaultRequest: flags.defaultRequest,
    defaultLimit: flags.defaultLimit,
    storageClass: flags.storageClass,
    nodeImage: flags.nodeImage,
    registry: flags.registry === false ? '' : flags.registry,
    pullLogins: flags.pullLogin ? await readPullLogin(flags.pullLogin) : flags.pullLogin === false ? false : undefined,
    nodesPullFrom: list(flags.nodesPullFrom),
    clusterKinds: list(flags.allowClusterKind),
    customKinds: list(flags.allowKind),
    oidcUsers: list(flags.oidcUser),
    oidcGroups: list(flags.oidcGroup),
  };
}

/** The password comes from standard input, since a command line is visible to every user of the machine. */
async function readPullLogin(written: string): Promise<InstallOptions['pullLogins']> {
  const [, host, username] = /^([^=\s]+)=([^:]+)$/.exec(written) ?? [];
  const password = host && !process.stdin.isTTY && (await text(process.stdin)).replace(/\r?\n$/, '');
  if (password) return { [host]: { username: username!, password } };
  throw new InputError('Give the password on standard input: echo "$TOKEN" | slipway install --pull-login HOST=USER');
}
