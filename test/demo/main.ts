// `npm start`: deploys examples/demo with the commands that a user would type, and prints its URL.
import { join } from 'node:path';
import { execa, ExecaError } from 'execa';
import type { Environment } from '../../shared/src/model/environment.ts';
import { connect } from '../../shared/src/kube/cluster.ts';
import { findSettings } from '../../shared/src/state/settings.ts';
import { images } from '../cluster/images.ts';
import { mirrorEnv, paths } from '../cluster/layout.ts';
import { loopbackProblem, startCluster } from '../cluster/lifecycle.ts';
import { type Choice, readChoice, USAGE, UsageError } from './arguments.ts';

const ROOT = join(import.meta.dirname, '../..');
const IDENTITY = ['--repo', 'slipway/demo', '--name', 'guestbook'];
const LOCAL_IMAGES = (['busybox', 'node', 'redis'] as const).flatMap((name) => ['--var', `${name}=${images[name]}`]);

async function slipway(args: string[], { context }: Choice): Promise<string> {
  const all = context ? [...args, '--context', context] : args;
  console.error(`\n$ slipway ${all.join(' ')}`);
  const env = context ? {} : { KUBECONFIG: paths.kubeconfig, ...mirrorEnv };
  return (await execa(process.execPath, ['cli/bin/slipway.js', ...all], { cwd: ROOT, env, stderr: 'inherit' })).stdout;
}

/** An installation that exists is someone's: it changes only as the flags say. */
async function install(choice: Choice): Promise<void> {
  const { context, installFlags } = choice;
  const cluster = connect(context ? { context } : { kubeconfigFile: paths.kubeconfig });
  const isInstalled = await findSettings(cluster).finally(() => cluster.close());
  const defaults = [
    ...(installFlags.some((flag) => flag.startsWith('--domain')) ? [] : ['--domain', 'preview.localhost']),
    ...(context ? [] : ['--node-image', images.node]),
  ];
  const flags = isInstalled ? installFlags : [...defaults, ...installFlags];
  if (flags.length) console.error(await slipway(['install', ...flags], choice));
}

function nextSteps({ name, endpoints }: Environment, { context }: Choice): string {
  const command = (words: string): string => `  npx slipway ${words}${context ? ` --context ${context}` : ''}`;
  return [
    `\nThe demo is at\n\n  ${endpoints.web!.url}\n`,
    'Edit examples/demo and run this command again to update it. To look around and clean up:\n',
    ...(context ? [] : ['  eval "$(npm run -s cluster -- env)"']),
    ...['status', 'logs', 'down'].map((verb) => command(`${verb} ${name}`)),
    context ? command('uninstall') : '  npm run cluster -- down',
  ].join('\n');
}

async function demo(choice: Choice): Promise<void> {
  if (!choice.context) await startCluster();
  const { bundle } = await import('../../scripts/bundle.ts');
  await bundle('cli');
  const problem = !choice.context && (await loopbackProblem());
  if (problem) throw new Error(problem);
  await install(choice);
  const up = [
    'up',
    '--config',
    'examples/demo/slipway.yaml',
    ...IDENTITY,
    ...(choice.context ? [] : LOCAL_IMAGES),
    '--json',
  ];
  console.log(nextSteps(JSON.parse(await slipway(up, choice)) as Environment, choice));
}

try {
  const choice = readChoice(process.argv.slice(2));
  if (choice) await demo(choice);
  else console.log(USAGE);
} catch (error) {
  const isReported = error instanceof ExecaError && error.command.includes('slipway.js');
  if (!isReported) console.error((error as Error).message);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
