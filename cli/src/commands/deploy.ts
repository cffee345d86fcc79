import path from 'node:path';
import {
  build,
  BuildError,
  InputError,
  plan,
  RolloutError,
  SlipwayError,
  toYaml,
  up,
  type UpRequest,
} from '@slipway/core';
import type { Command } from 'commander';
import { describeEnvironment } from '../describe.ts';
import { headCommit, rootOf } from '../git.ts';
import { updateComment, updateCommentAndRethrow } from '../github.ts';
import { collect, examples, identityCommand, type IdentityFlags, identityOf, withCluster } from '../options.ts';
import { withProgress } from '../progress.ts';
import { columns, printable, printJson } from '../text.ts';

interface Flags
  extends IdentityFlags, Pick<UpRequest, 'config' | 'ttl' | 'timeout' | 'keepOnFailure' | 'reset' | 'owner'> {
  directory?: string;
  registry?: string;
  sha?: string;
  branch?: string;
  title?: string;
  fork?: boolean;
  var?: string[];
  secret?: string[];
  image?: string[];
  json?: boolean;
}

function deployCommand(name: string): Command {
  return identityCommand(name)
    .option('--config <file>', 'default: slipway.yaml, or else a Compose file')
    .option(
      '--directory <folder>',
      "the checkout's root, outside which nothing is read (default: the config's repository)",
    )
    .option('--sha <sha>', "the commit, as pr.sha (default: git's HEAD)")
    .option('--branch <name>', 'its branch, as pr.branch')
    .option('--title <text>', "the pull request's title, as pr.title")
    .option('--fork', "the commit is a fork's, so it gets no build and no data of the base")
    .option('--var <key=value>', 'a value for vars.KEY; repeatable', collect)
    .option('--secret <key[=value]>', 'a value for secrets.KEY, by default from the variable KEY; repeatable', collect)
    .option('--image <name=image>', 'the image for an engine or image name; repeatable', collect)
    .option('--registry <prefix>', "where built images go (default: SLIPWAY_REGISTRY, or the installation's)")
    .option('--ttl <duration>', "the lifetime, over the config's")
    .option('--timeout <duration>', 'how long to wait, not counting builds', '5m')
    .option('--owner <name>', 'whose it is, if this creates it')
    .option('--keep-on-failure', 'leave a failed deploy in place, for debugging')
    .option('--reset [engines...]', "start with empty volumes: all, or these engines'")
    .option('--json', 'print the result as JSON');
}

export function upCommand(): Command {
  return deployCommand('up')
    .description('create or update an environment, and wait until it serves')
    .addHelpText(
      'after',
      examples('up --repo acme/shop --pr 12', 'up --name demo --var flavour=mint --secret STRIPE_KEY --ttl 4h'),
    )
    .action((flags: Flags) =>
      withCluster(flags, async (cluster) => {
        const request = requestOf(flags);
        const result = await withProgress((onProgress) => up(cluster, { ...request, onProgress })).catch(
          (error: unknown) => {
            if (flags.json && error instanceof RolloutError)
              printJson({ status: 'failed', ...error.aftermath.environment, diagnosis: error.diagnosis });
            if (flags.json && error instanceof BuildError) printJson({ status: 'failed', diagnosis: error.diagnosis });
            return updateCommentAndRethrow(error);
          },
        );
        if (result.outcome !== 'deployed')
          throw new SlipwayError('The environment was taken down while it was being deployed.');
        const { environment, changes, platforms, builds } = result;
        await updateComment(environment);
        if (flags.json) return printJson({ ...environment, changes, platforms, builds });
        const counts = Object.entries(changes).flatMap(([what, { length }]) => (length ? `${length} ${what}` : []));
        console.error(counts.length ? `Objects: ${counts.join(', ')}.` : 'No object changed.');
        console.log(describeEnvironment(environment));
        if (environment.whyNoUrl) console.log(printable(environment.whyNoUrl));
      }),
    );
}

export function buildCommand(): Command {
  return deployCommand('build')
    .description('make and push the images that `up` would, and deploy nothing')
    .addHelpText('after', examples('build --repo acme/shop --pr 12 --registry ghcr.io/acme/shop'))
    .action((flags: Flags) =>
      withCluster(flags, async (cluster) => {
        const request = requestOf(flags);
        const result = await withProgress((onProgress) => build(cluster, { ...request, onProgress }));
        const rows = Object.entries(result.builds).map(([name, { how, image }]) => [name, how, image]);
        if (flags.json) printJson(result);
        else console.log(rows.length ? printable(columns(rows)) : 'There is nothing to build.');
      }),
    );
}

export function planCommand(): Command {
  return deployCommand('plan')
    .description('print the objects that `up` would apply, without secret values')
    .addHelpText('after', examples('plan --repo acme/shop --pr 12 > plan.yaml'))
    .action((flags: Flags) =>
      withCluster(flags, async (cluster) => {
        const planned = await plan(cluster, requestOf(flags));
        for (const note of planned.notes) console.error(printable(note));
        if (flags.json) printJson(planned);
        else process.stdout.write(toYaml(planned.objects));
      }),
    );
}

function requestOf(flags: Flags): UpRequest {
  const { branch, title, ttl, timeout, keepOnFailure, reset, owner, registry } = flags;
  const config = flags.config && path.resolve(flags.directory ?? '.', flags.config);
  const directory = flags.directory ?? (config ? checkoutOf(config) : '.');
  return {
    identity: identityOf(flags, directory),
    commit: { sha: flags.sha ?? headCommit(directory), branch, title },
    directory,
    config,
    vars: pairs('--var', flags.var),
    secrets: pairs('--secret', flags.secret, process.env),
    images: pairs('--image', flags.image),
    via: 'cli',
    isFork: () => Promise.resolve(Boolean(flags.fork)),
    ...{ ttl, timeout, keepOnFailure, reset, owner, registry },
  };
}

function checkoutOf(config: string): string {
  const folder = path.dirname(config);
  return rootOf(folder) ?? (path.relative('.', folder).startsWith('..') ? folder : '.');
}

/** No error quotes a word, which may be a secret's value. */
function pairs(flag: string, words: string[] = [], fallback?: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    words.map((word, index) => {
      const [key = '', ...rest] = word.split('=');
      const value = rest.length ? rest.join('=') : fallback?.[key];
      if (key && value !== undefined) return [key, value];
      const which = words.length > 1 ? ` number ${index + 1}` : '';
      throw new InputError(
        `${flag}${which} must be KEY=VALUE${fallback ? ', or name an environment variable that is set' : ''}.`,
      );
    }),
  );
}
