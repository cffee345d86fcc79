import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import { parse } from 'yaml';
import { builderEnv, mirrorEnv, toolsPath } from './cluster.ts';
import { type GitHub, tokens, type WorkflowEvent } from './github.ts';

export const ROOT: string = join(import.meta.dirname, '../..');

export interface ActionRun {
  event: WorkflowEvent;
  /** The checkout. */
  workspace: string;
  /** Without one, the token is empty and the Action calls no GitHub. */
  github?: GitHub;
  /** By their names in action.yml, whose defaults apply. */
  inputs?: Record<string, string>;
  env?: Record<string, string>;
  /** Where action.yml and action/dist are. Default: this repository. */
  from?: string;
  /** The command that starts Node, such as `['time', 'node']`. Default: this process's Node. */
  node?: string[];
  /** Is given the main step's process, to cancel or kill it. */
  onStart?(process: ResultPromise): void;
}

export interface StepResult {
  exitCode?: number;
  /** Standard output and error, with the workflow commands in it, except those that name a value to mask. */
  log: string;
  masked: string[];
  outputs: Record<string, string>;
  summary: string;
  durationMs: number;
}

export function scheduled(repo: string): WorkflowEvent {
  return { name: 'schedule', repo, payload: { schedule: '17 * * * *' } };
}

/** Runs the bundle as a runner would, with none of this process's variables. `post` runs its post step. */
export async function runAction(run: ActionRun): Promise<StepResult & { post(): Promise<StepResult> }> {
  const { event, github, from = ROOT } = run;
  const action = parse(await readFile(join(from, 'action.yml'), 'utf8'));
  const given = { 'github-token': github ? tokens.workflow : '', ...run.inputs };
  const unknown = Object.keys(given).filter((name) => !(name in action.inputs));
  if (unknown.length) throw new Error(`action.yml has no input ${unknown.join(', ')}.`);
  const defaults = Object.entries<{ default?: string }>(action.inputs).map(([name, input]) => [
    name,
    input.default ?? '',
  ]);
  const inputs = Object.entries({ ...Object.fromEntries(defaults), ...given });
  const env = {
    ...Object.fromEntries(inputs.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
    PATH: toolsPath,
    GITHUB_ACTIONS: 'true',
    GITHUB_ACTOR: 'maintainer',
    GITHUB_API_URL: github?.apiUrl ?? 'http://127.0.0.1:9',
    GITHUB_EVENT_NAME: event.name,
    GITHUB_REPOSITORY: event.repo,
    GITHUB_RUN_ID: String(Date.now()),
    GITHUB_SERVER_URL: 'https://github.example',
    GITHUB_WORKSPACE: run.workspace,
    ...mirrorEnv,
    ...builderEnv,
    ...run.env,
  };
  const { state, ...result } = await runStep(join(from, action.runs.main), env, run);
  const saved = Object.fromEntries(Object.entries(state).map(([name, value]) => [`STATE_${name}`, value]));
  return {
    ...result,
    post: () => runStep(join(from, action.runs.post), { ...env, ...saved }, { ...run, onStart: undefined }),
  };
}

async function runStep(
  script: string,
  env: Record<string, string>,
  { event, workspace, onStart, node: [program = process.execPath, ...args] = [] }: ActionRun,
): Promise<StepResult & { state: Record<string, string> }> {
  const home = await mkdtemp(join(tmpdir(), 'slipway-runner-'));
  const files = {
    GITHUB_OUTPUT: '',
    GITHUB_STATE: '',
    GITHUB_STEP_SUMMARY: '',
    GITHUB_EVENT_PATH: JSON.stringify(event.payload),
  };
  const read = (name: keyof typeof files): Promise<string> => readFile(join(home, name), 'utf8');
  try {
    await Promise.all(Object.entries(files).map(([name, content]) => writeFile(join(home, name), content)));
    const step = execa(program, [...args, script], {
      cwd: workspace,
      env: { HOME: home, ...Object.fromEntries(Object.keys(files).map((name) => [name, join(home, name)])), ...env },
      extendEnv: false,
      reject: false,
      all: true,
      // A step that hangs must not outlive its test.
      timeout: 200_000,
      killSignal: 'SIGKILL',
    });
    onStart?.(step as ResultPromise);
    const { exitCode, all, durationMs } = await step;
    const mask = /^::add-mask::(.*)\n?/gm;
    return {
      exitCode,
      log: all.replace(mask, ''),
      masked: [...all.matchAll(mask)].map(([, value = '']) => decodeURIComponent(value)),
      outputs: valuesIn(await read('GITHUB_OUTPUT')),
      state: valuesIn(await read('GITHUB_STATE')),
      summary: await read('GITHUB_STEP_SUMMARY'),
      durationMs,
    };
  } finally {
    await rm(home, { recursive: true });
  }
}

function valuesIn(file: string): Record<string, string> {
  return Object.fromEntries(
    [...file.matchAll(/^(.+?)<<(\S+)\n(.*?)\n\2\n/gms)].map(([, name, , value]) => [name, value]),
  );
}

export interface WorkflowRun {
  event: WorkflowEvent;
  /** A checkout with .github/workflows. */
  workspace: string;
  github: GitHub;
  secrets?: Record<string, string>;
  /** The folder of each action, by `OWNER/NAME@REF`. */
  actions: Record<string, string>;
  /** Of the runner. */
  env?: Record<string, string>;
}

/** Runs the workspace's workflows under act, on this machine and with no network. */
export async function runWorkflow({
  event,
  workspace,
  github,
  secrets,
  actions,
  env: runnerEnv = {},
}: WorkflowRun): Promise<Pick<StepResult, 'exitCode' | 'log'>> {
  const home = await mkdtemp(join(tmpdir(), 'slipway-act-'));
  try {
    await writeFile(join(home, 'event.json'), JSON.stringify(event.payload));
    const values = { GITHUB_TOKEN: tokens.workflow, ...secrets };
    const args = [
      ...[event.name, '-e', join(home, 'event.json'), '-P', 'ubuntu-latest=-self-hosted', '--action-offline-mode'],
      ...['--actor', 'maintainer'],
      ...['--no-cache-server', '--cache-server-addr', '127.0.0.1', '--artifact-server-addr', '127.0.0.1'],
      ...[
        '--container-daemon-socket',
        '-',
        '--env',
        `GITHUB_API_URL=${github.apiUrl}`,
        '--env',
        `GITHUB_REPOSITORY=${event.repo}`,
      ],
      ...Object.entries(actions).flatMap(([name, folder]) => ['--local-repository', `${name}=${folder}`]),
      ...Object.entries(runnerEnv).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
      ...Object.keys(values).flatMap((name) => ['-s', name]),
    ];
    // act also looks for a Docker engine by itself, unless it is told where one is.
    const env = {
      ...values,
      ...mirrorEnv,
      HOME: home,
      PATH: toolsPath,
      ACT_DISABLE_VERSION_CHECK: '1',
      DOCKER_HOST: `unix://${home}/none`,
    };
    const { exitCode, all } = await execa('act', args, {
      cwd: workspace,
      env,
      extendEnv: false,
      reject: false,
      all: true,
    });
    return { exitCode, log: all };
  } finally {
    await rm(home, { recursive: true });
  }
}
