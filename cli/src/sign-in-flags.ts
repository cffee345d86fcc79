import type { SignInOptions } from '@slipway/core';
import type { Command } from 'commander';
import { collect } from './options.ts';

export function addSignInFlags(command: Command): Command {
  return command
    .optionsGroup("Sign-in (lists are repeatable; '' empties one):")
    .option('--sign-in <provider>', "github, or an OIDC issuer's URL; it starts the shared gate")
    .option('--no-sign-in', 'end sign-in')
    .option('--sign-in-client-id <id>', 'the OAuth client; its secret is read from SLIPWAY_SIGN_IN_CLIENT_SECRET')
    .option('--sign-in-org <name>', 'let in the members of this GitHub organisation', collect)
    .option('--sign-in-team <org/team>', 'let in the members of this GitHub team', collect)
    .option('--sign-in-group <name>', 'let in the members of this group of the issuer', collect)
    .option('--sign-in-email-domain <domain>', 'let in whoever has a verified address at this domain', collect)
    .option('--sign-in-groups-claim <name>', 'the claim that lists the groups (default: groups)')
    .option('--sign-in-scope <scope>', 'ask the provider for this scope too', collect)
    .option('--sign-in-github-url <url>', 'the address of your GitHub Enterprise')
    .optionsGroup('Options:');
}

/** The secret is no flag, since a command line is visible to every user of the machine. */
export function signInOptions(command: Command): SignInOptions {
  const flags = Object.entries(command.opts()).filter(([name]) => name.startsWith('signIn'));
  return { ...Object.fromEntries(flags), signInClientSecret: process.env.SLIPWAY_SIGN_IN_CLIENT_SECRET };
}
