import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { spareInstance } from '../cluster/layout.ts';
import { findProgram } from '../cluster/prerequisites.ts';
import { clusterEnv, kubectlJson } from '../harness/cluster.ts';
import setup from '../harness/global-setup.ts';
import { type Options, readOptions } from './rig/options.ts';

const WIDE = ['sizes', 'latencies', 'sources', 'action', 'plan', 'fleet', 'health', 'inspect'];
const OWN = ['headline', 'builds', 'hashing', 'ready', 'base', 'release', 'gate', ...WIDE];
/** Scripts beside this one, which take no options. */
const STANDALONE = ['chains', 'portal-api', 'portal-launch', 'portal-page'];
const GROUPS = new Map([
  ['wide', WIDE],
  ['all', [...OWN, ...STANDALONE]],
]);

const USAGE = `Usage: npm run bench -- [SUITE...] [--runs N] [--tools A,B] [--steps A,B] [--peers] [--small]

  Suites   ${[...OWN, ...STANDALONE].join(', ')}
  Groups   wide (${WIDE[0]} to ${WIDE.at(-1)}), all. Default: headline.
  --runs   how often each figure is measured (default: 5)
  --tools  of the headline: slipway, helm, kubectl, floor
  --steps  of the headline, after create: unchanged, update, behind, crash, teardown
  --peers  Helm and kubectl in sizes and latencies too, and in every run, not only in three
  --small  the least input that shows that a suite works

Tables go to standard output, as Markdown, and progress to standard error.`;

async function describeMachine(): Promise<string> {
  const { serverVersion } = await kubectlJson<{ serverVersion: { gitVersion: string } }>('version');
  const { stdout: helm } = await execa('helm', ['version', '--template', '{{.Version}}'], { env: clusterEnv });
  const hardware = `${cpus().length} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}; Node ${process.version}, Kubernetes and kubectl ${serverVersion.gitVersion}, Helm ${helm}.`;
}

async function runSuite(suite: string, { runs, tools, steps, peers, small }: Options): Promise<boolean> {
  const flags = Object.entries({ runs, tools, steps, peers, small }).flatMap(([name, value]) =>
    value ? [value === true ? `--${name}` : `--${name}=${value}`] : [],
  );
  const [script = '', ...args] = OWN.includes(suite) ? ['run-suite.ts', suite, ...flags] : [`${suite}.ts`];
  // A thousand namespaces, or gigabytes of images, take minutes to delete, and a cluster one second.
  const env = ['builds', 'fleet', 'gate', 'health'].includes(suite)
    ? { SLIPWAY_CLUSTER_INSTANCE: String(spareInstance()) }
    : {};
  const command = ['--conditions=slipway-source', join(import.meta.dirname, script), ...args];
  const { failed, durationMs } = await execa(process.execPath, command, { env, stdio: 'inherit', reject: false });
  console.error(`\n${suite} ${failed ? 'failed after' : 'took'} ${Math.round(durationMs / 1000)} s`);
  return !failed;
}

function readCommandLine(): Options {
  try {
    const options = readOptions();
    const suites = options.suites.flatMap((name) => GROUPS.get(name) ?? name);
    const unknown = suites.find((suite) => !GROUPS.get('all')!.includes(suite));
    if (unknown) throw new Error(`There is no suite "${unknown}".`);
    return { ...options, suites: suites.length ? suites : ['headline'] };
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const options = readCommandLine();
if (!findProgram('time')) throw new Error('The benchmarks take peak memory from GNU time. Install the package "time".');
const stopCluster = await setup();
try {
  console.log(await describeMachine());
  for (const suite of options.suites) if (!(await runSuite(suite, options))) process.exitCode = 1;
} finally {
  await stopCluster?.();
}
