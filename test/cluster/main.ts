import { kubectl } from './kubectl.ts';
import { builderEnv, mirrorEnv, network, paths } from './layout.ts';
import { isRunning, loopbackProblem, startCluster, stopCluster } from './lifecycle.ts';
import { ensureTools } from './tools.ts';

const USAGE = `Usage: npm run cluster -- COMMAND

  up      start the local cluster, unless it is running
  down    stop it and delete its data; the downloaded tools stay
  status  say whether it is running (exit code 1 if not)
  env     print the variables for a shell: eval "$(npm run -s cluster -- env)"
  tools   download the tools, and print their folder
  profile NAME   imitate a platform until interrupted`;

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

function printEnv(): void {
  const variables = Object.entries({ KUBECONFIG: paths.kubeconfig, ...mirrorEnv, ...builderEnv });
  const assignments = variables.map(([name, value]) => `${name}=${quote(value)}`);
  console.log(`export ${assignments.join(' ')} PATH=${quote(paths.bin)}:"$PATH"`);
}

async function status(): Promise<void> {
  if (!isRunning()) throw new Error('The local cluster is not running. Start it: npm run cluster -- up');
  console.log(`The local cluster is running.
  Node        ${network.node}
  Kubeconfig  ${paths.kubeconfig}
  Tools       ${paths.bin}
  Logs        ${paths.logs}

${await kubectl('get', 'nodes')}`);
  const problem = await loopbackProblem();
  if (problem) console.error(`\n${problem}`);
}

async function imitate(name = ''): Promise<void> {
  const { applyProfile, PROFILES } = await import('./profiles/index.ts');
  if (!Object.hasOwn(PROFILES, name)) throw new Error(`Name one of: ${Object.keys(PROFILES).join(', ')}.`);
  await startCluster();
  await using profile = await applyProfile(name, PROFILES[name as keyof typeof PROFILES]);
  const router = profile.httpPort ? ` Its router is on loopback: install with --http-port ${profile.httpPort}.` : '';
  console.log(`The local cluster imitates ${name} until you press Ctrl-C.${router}`);
  // npm passes the terminal's signal on, so it comes twice, and the second must not cut the undoing short.
  await new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

const commands = new Map<string | undefined, () => Promise<void> | void>([
  ['up', () => startCluster().then(status)],
  ['down', () => stopCluster().then(() => console.log('The local cluster is stopped.'))],
  ['status', status],
  ['profile', () => imitate(process.argv[3])],
  ['env', printEnv],
  ['tools', () => ensureTools().then(() => console.log(paths.bin))],
]);

const command = process.argv.length === (process.argv[2] === 'profile' ? 4 : 3) && commands.get(process.argv[2]);
try {
  if (command) await command();
  else {
    console.error(USAGE);
    process.exitCode = 2;
  }
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
