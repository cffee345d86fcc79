import {
  type Cluster,
  connect,
  type EnvironmentRef,
  type Identity,
  InputError,
  SlipwayError,
  under,
} from '@slipway/core';
import { Command, InvalidArgumentError } from 'commander';
import { originRepo } from './git.ts';

export interface ClusterFlags {
  context?: string;
  kubeconfig?: string;
  systemNamespace?: string;
}

export interface IdentityFlags extends ClusterFlags {
  repo?: string;
  pr?: number;
  name?: string;
}

export function clusterCommand(name: string): Command {
  return new Command(name)
    .optionsGroup('Cluster:')
    .option('--context <name>', "the kubeconfig's context to use")
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, or ~/.kube/config')
    .option(
      '--system-namespace <name>',
      'where Slipway is installed (default: where the kubeconfig was issued, or slipway-system)',
    )
    .optionsGroup('Options:');
}

export function identityCommand(name: string): Command {
  return clusterCommand(name)
    .option('--repo <owner/name>', "the repository (default: git's origin)")
    .option('--pr <number>', 'the pull request', wholeNumber)
    .option('--name <name>', 'a name in place of a pull request, or for one of its several previews');
}

/** For a command on an environment that exists, which can also be named as `list` shows it. */
export function environmentCommand(name: string): Command {
  return identityCommand(name).argument(
    '[environment]',
    'its name as `slipway list` shows it, in place of --repo with --pr or --name',
  );
}

export function identityOf({ repo, pr, name }: IdentityFlags, folder = '.'): Identity {
  if (pr === undefined && !name) throw new InputError('Say which environment: --pr NUMBER or --name NAME.');
  repo ??= originRepo(folder);
  if (!repo) throw new InputError('Say which repository: --repo OWNER/NAME.');
  return { repo, pr, name };
}

export function refOf(flags: IdentityFlags, argument?: string): EnvironmentRef {
  if (argument === undefined) return identityOf(flags);
  if (flags.repo || flags.pr || flags.name)
    throw new InputError(`Name the environment either as "${argument}" or with --repo, --pr and --name.`);
  return argument;
}

/** The first Ctrl-C lets the work clean up. The second ends the process. */
export async function withCluster<T>(
  { context, kubeconfig, systemNamespace }: ClusterFlags,
  work: (cluster: Cluster, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const cluster = connect({ context, kubeconfigFile: kubeconfig, systemNamespace });
  const stop = new AbortController();
  const interrupt = (): void => (stop.signal.aborted ? process.exit(1) : stop.abort(new SlipwayError('Interrupted.')));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    return await work(under(cluster, stop.signal), stop.signal);
  } catch (error) {
    throw stop.signal.aborted && !(error instanceof SlipwayError) ? stop.signal.reason : error;
  } finally {
    await cluster.close();
  }
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** For a flag that can be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function examples(...lines: string[]): string {
  return `\n${lines.length > 1 ? 'Examples' : 'Example'}:\n${lines.map((line) => `  slipway ${line}`).join('\n')}`;
}
