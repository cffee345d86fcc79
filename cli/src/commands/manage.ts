import {
  type Cluster,
  type Environment,
  type EnvironmentRef,
  extend,
  type Operation,
  pin,
  reset,
  restart,
  sleep,
  wake,
} from '@slipway/core';
import type { Command } from 'commander';
import { describeEnvironment } from '../describe.ts';
import { updateComment, updateCommentAndRethrow } from '../github.ts';
import { environmentCommand, examples, type IdentityFlags, refOf, withCluster } from '../options.ts';
import { withProgress } from '../progress.ts';
import { printJson } from '../text.ts';

interface Flags extends IdentityFlags {
  timeout: string;
  json?: boolean;
  engine: string;
  by: string;
}

type Change = (cluster: Cluster, ref: EnvironmentRef, operation: Operation, flags: Flags) => Promise<Environment>;

export function manageCommands(): Command[] {
  return [
    command('sleep', "stop an environment's pods, and keep its data", '', sleep),
    command('wake', 'start a sleeping environment, and wait until it serves', '', wake),
    command(
      'restart',
      'give an engine new pods, or run a job again',
      ' --engine web',
      (cluster, ref, operation, { engine }) => restart(cluster, ref, engine, operation),
    ).requiredOption('-e, --engine <name>', 'the engine'),
    command(
      'reset',
      'empty the volumes, drop those that nothing uses, and run the jobs again',
      ' --engine db',
      (cluster, ref, operation, { engine }) => reset(cluster, ref, { ...operation, engine }),
    ).option('-e, --engine <name>', "only this engine's volumes"),
    command('extend', 'add to the time that an environment has left', ' --by 2d', (cluster, ref, operation, { by }) =>
      extend(cluster, ref, by, operation),
    ).option('--by <duration>', 'the time to add', '1d'),
    command('pin', 'keep an environment from expiring', '', (cluster, ref, operation) =>
      pin(cluster, ref, true, operation),
    ),
    command(
      'unpin',
      'give a pinned environment back its expiry, or a fresh lifetime if that has passed',
      '',
      (cluster, ref, operation) => pin(cluster, ref, false, operation),
    ),
  ];
}

function command(name: string, description: string, example: string, change: Change): Command {
  return environmentCommand(name)
    .description(description)
    .option('--timeout <duration>', 'how long to wait', '5m')
    .option('--json', 'print the environment as JSON')
    .addHelpText('after', examples(`${name} --repo acme/shop --pr 12${example}`))
    .action((argument: string | undefined, flags: Flags) =>
      withCluster(flags, async (cluster) => {
        const environment = await withProgress((onProgress) =>
          change(cluster, refOf(flags, argument), { timeout: flags.timeout, onProgress }, flags),
        ).catch(updateCommentAndRethrow);
        if (flags.json) printJson(environment);
        else console.log(describeEnvironment(environment));
        await updateComment(environment);
      }),
    );
}
