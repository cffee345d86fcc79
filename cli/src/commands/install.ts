import { install, type InstallOptions, type Limit, LIMIT_FLAGS, planInstallation, toYaml } from '@slipway/core';
import type { Command } from 'commander';
import { addExposureFlags, exposureOptions } from '../exposure-flags.ts';
import { clusterCommand, examples, withCluster } from '../options.ts';

/** `--no-…` makes a list `false`. */
type List = string[] | false | undefined;

interface Flags extends Record<`max${string}`, string | undefined> {
  print?: boolean;
  ttl?: string;
  autoscaled?: boolean;
  nodeImage?: string;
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
  'oidc-user <name>': 'let this OIDC user act as the confined credential',
  'oidc-group <name>': 'let this OIDC group act as the confined credential',
};

export function installCommand(): Command {
  const command = addExposureFlags(clusterCommand('install'))
    .summary('set a cluster up, or change its settings')
    .description('Set a cluster up, or change its settings. A flag that is left out keeps its last value.')
    .option('--print', 'print the objects as YAML, for GitOps, and change nothing')
    .option('--ttl <duration>', 'the lifetime of an environment that names none (at first 3d)')
    .option('--autoscaled', 'nodes come with demand, so wait for one that is missing')
    .option('--no-autoscaled', 'the set of nodes is fixed')
    .option('--node-image <image>', 'the Node.js image that runs chains and token gates');
  for (const [limit, [value, description]] of Object.entries(LIMITS)) {
    command.option(`${LIMIT_FLAGS[limit as Limit]} <${value}>`, description);
  }
  for (const [flag, description] of Object.entries(LISTS)) {
    command.option(`--${flag}`, `${description} (repeatable)`, (value, all: List) => [...(all || []), value]);
    command.option(`--no-${flag.split(' ')[0]}`, 'empty that list');
  }
  return command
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
    exposure: await exposureOptions(command),
    ttl: flags.ttl,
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
    nodeImage: flags.nodeImage,
    clusterKinds: list(flags.allowClusterKind),
    customKinds: list(flags.allowKind),
    oidcUsers: list(flags.oidcUser),
    oidcGroups: list(flags.oidcGroup),
  };
}
