import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { chainCommand } from './commands/chain.ts';
import { buildCommand, upCommand, planCommand } from './commands/deploy.ts';
import { doctorCommand } from './commands/doctor.ts';
import { downCommand } from './commands/down.ts';
import { dumpCommand } from './commands/dump.ts';
import { execCommands } from './commands/exec.ts';
import { forwardCommand } from './commands/forward.ts';
import { gcCommand } from './commands/gc.ts';
import { initCommand } from './commands/init.ts';
import { installCommand } from './commands/install.ts';
import { kubeconfigCommand } from './commands/kubeconfig.ts';
import { listCommand } from './commands/list.ts';
import { logsCommand } from './commands/logs.ts';
import { manageCommands } from './commands/manage.ts';
import { platformsCommand } from './commands/platforms.ts';
import { statusCommand } from './commands/status.ts';
import { tokenCommand } from './commands/token.ts';
import { uninstallCommand } from './commands/uninstall.ts';
import { examples } from './options.ts';

export function program(): Command {
  const groups = {
    'Deploy:': [upCommand(), planCommand(), buildCommand(), downCommand(), chainCommand()],
    'Look inside:': [
      listCommand(),
      statusCommand(),
      logsCommand(),
      ...execCommands(),
      dumpCommand(),
      forwardCommand(),
      tokenCommand(),
    ],
    'Manage:': [...manageCommands(), gcCommand()],
    'Set up:': [
      initCommand(),
      installCommand(),
      kubeconfigCommand(),
      doctorCommand(),
      platformsCommand(),
      uninstallCommand(),
    ],
  };
  const root = new Command('slipway')
    .description('Preview environments for pull requests, on any Kubernetes cluster.')
    .version(manifest.version)
    .addHelpText(
      'after',
      examples('install --domain preview.example.com', 'up --repo acme/shop --pr 12', 'down --repo acme/shop --pr 12'),
    )
    .addHelpText('after', '\nExit codes: 0 done, 1 failed, 2 bad input.');
  for (const [heading, commands] of Object.entries(groups)) {
    for (const command of commands) root.addCommand(command.helpGroup(heading));
  }
  return throwInPlaceOfExit(root);
}

function throwInPlaceOfExit(command: Command): Command {
  command.commands.forEach(throwInPlaceOfExit);
  return command.exitOverride();
}
