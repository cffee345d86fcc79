import { type CredentialOptions, issueCredential, toYaml } from '@slipway/core';
import { type Command, Option } from 'commander';
import { clusterCommand, examples, withCluster } from '../options.ts';

export function kubeconfigCommand(): Command {
  const command = clusterCommand('kubeconfig')
    .description('print a kubeconfig for CI that can only make previews')
    .option('--server <url>', "the API server's address as CI reaches it")
    .option('--expires <duration>', 'how long the token lasts (default: until it is rotated)')
    .option('--rotate', 'end every token that was issued before')
    .addOption(new Option('--oidc', 'hold no token, for signing in by OIDC').conflicts(['expires', 'rotate']));
  command.addHelpText('after', examples('kubeconfig | gh secret set KUBECONFIG', 'kubeconfig --rotate --expires 90d'));
  return command.action(() =>
    withCluster(command.opts(), async (cluster) => {
      const { kubeconfig, expiresAt } = await issueCredential(cluster, command.opts<CredentialOptions>());
      process.stdout.write(toYaml([kubeconfig]));
      if (expiresAt) console.error(`The token expires at ${expiresAt}.`);
    }),
  );
}
