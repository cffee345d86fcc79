import { down, type DownRequest } from '@slipway/core';
import type { Command } from 'commander';
import { updateComment } from '../github.ts';
import { environmentCommand, examples, type IdentityFlags, refOf, withCluster } from '../options.ts';
import { withProgress } from '../progress.ts';
import { printJson } from '../text.ts';

type Flags = IdentityFlags & Pick<DownRequest, 'wait' | 'timeout'> & { json?: boolean };

export function downCommand(): Command {
  return environmentCommand('down')
    .description('take an environment down, with its data')
    .option('--wait', 'wait until its namespace is gone')
    .option('--timeout <duration>', 'how long to wait', '5m')
    .option('--json', 'print the result as JSON')
    .addHelpText('after', examples('down --repo acme/shop --pr 12', 'down shop-pr-12-3f9a1c07be --wait'))
    .action((argument: string | undefined, flags: Flags) =>
      withCluster(flags, async (cluster) => {
        const { wait, timeout } = flags;
        const { name, namespace, environment } = await withProgress((onProgress) =>
          down(cluster, refOf(flags, argument), { wait, timeout, onProgress }),
        );
        if (flags.json) printJson({ name, namespace, status: environment && !wait ? 'terminating' : 'removed' });
        else console.log(environment ? `${name} is down.` : `There is no environment ${name}, so nothing was removed.`);
        if (environment) await updateComment(environment, 'It was taken down by hand. A push brings it back.');
      }),
    );
}
