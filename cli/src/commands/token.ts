import { accessToken, guestLink, InputError } from '@slipway/core';
import type { Command } from 'commander';
import { environmentCommand, examples, refOf, withCluster } from '../options.ts';

interface Flags {
  link?: boolean;
  expires?: string;
  endpoint?: string;
}

export function tokenCommand(): Command {
  const command = environmentCommand('token')
    .description('print the token that opens gated endpoints, or a link for a guest')
    .option('--link', 'print a link that opens the preview in a browser, and expires')
    .option('--expires <duration>', "the link's lifetime (default: 1d; at most 30d)")
    .option('--endpoint <name>', 'where the link leads (default: the first gated endpoint)')
    .addHelpText('after', examples('token --pr 12', 'token --pr 12 --link --expires 3d'));
  return command.action((argument: string | undefined) => {
    const { link, expires, endpoint } = command.opts<Flags>();
    if (!link && (expires ?? endpoint) !== undefined)
      throw new InputError('--expires and --endpoint go with --link. The token itself lasts as long as its preview.');
    return withCluster(command.opts(), async (cluster) => {
      const ref = refOf(command.opts(), argument);
      if (!link) return console.log(await accessToken(cluster, ref));
      const { url, expiresAt } = await guestLink(cluster, ref, { duration: expires, endpoint });
      console.log(url);
      console.error(`Whoever has this link gets in until ${expiresAt.slice(0, 16).replace('T', ' ')} UTC.`);
    });
  });
}
