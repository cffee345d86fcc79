import { exec, type ExecRequest, InputError, run } from '@slipway/core';
import type { Command } from 'commander';
import { withStdio } from '../command-stdio.ts';
import { environmentCommand, examples, type IdentityFlags, refOf, withCluster } from '../options.ts';

type Flags = IdentityFlags & Pick<ExecRequest, 'engine' | 'container' | 'timeout'>;

export function execCommands(): Command[] {
  return [
    command('exec', "run a command in an engine's running pod", 'db -- psql -U postgres', exec),
    command('run', "run a command in a new pod like an engine's", 'api -- npm run migrate', run).option(
      '--timeout <duration>',
      'how long to wait for the pod',
      '5m',
    ),
  ];
}

function command(name: string, description: string, example: string, execute: typeof exec): Command {
  return environmentCommand(name)
    .description(description)
    .usage('[options] [environment] -- <command...>')
    .argument('[command...]', "the program and its arguments. Its exit code becomes Slipway's")
    .requiredOption('-e, --engine <name>', 'the engine')
    .option('-c, --container <name>', "default: the engine's main one")
    .addHelpText('after', examples(`${name} --pr 12 --engine ${example}`))
    .action(async (_environment, _command, flags: Flags, { args }: Command) => {
      const { environment, command } = splitAtDashes(args);
      const ref = refOf(flags, environment);
      process.exitCode = await withCluster(flags, (cluster, signal) =>
        withStdio(signal, (stdio) => execute(cluster, ref, { ...flags, ...stdio, command })),
      );
    });
}

/** Commander drops the `--` that tells an environment's name from the command. */
function splitAtDashes(args: string[]): { environment?: string; command: string[] } {
  const dashes = process.argv.indexOf('--');
  const command = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  const before = args.slice(0, args.length - command.length);
  if (!command.length || before.length > 1) throw new InputError('Put the command after "--", as in: -- sh');
  return { environment: before[0], command };
}
