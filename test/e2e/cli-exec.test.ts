import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { images, kubectlJson } from '../harness/cluster.ts';
import { objectsIn, pageEngine, preview } from '../harness/preview.ts';
import { cliPath, confinedKubeconfig, slipway } from '../harness/slipway.ts';
import { eventually } from '../jest/extensions.ts';

let app;
let environment;

beforeAll(async () => {
  app = preview();
  environment = await app.up({
    engines: {
      web: pageEngine('echo page; echo kept >/data/file', {
        kind: 'stateful',
        env: { WORD: 'hello', KEY: '${{ generated.key }}' },
        volumes: { data: '/data' },
      }),
      once: { kind: 'job', image: images.busybox, command: ['true'] },
    },
  });
}, 300_000);
afterAll(() => app.run('down'));

const shell = (verb: string, script: string, options = {}) =>
  app.run(verb, ['--engine', 'web', '--', 'sh', '-c', script], options);
const runPods = async () =>
  (await objectsIn(environment, 'pods')).filter(({ metadata }) => metadata.labels['slipway.dev/run']);

const cli = (verb: string) => `"${process.execPath}" "${cliPath}" ${verb} ${environment.name} -e web --`;
const inShell = (line: string, env = {}) =>
  execa('sh', ['-c', line], {
    env: { KUBECONFIG: confinedKubeconfig, GITHUB_ACTIONS: '', ...env },
    all: true,
    timeout: 90_000,
  });

/** Collects what a process prints while it runs. */
function outputOf({ stdout }) {
  let text = '';
  stdout.on('data', (chunk) => (text += chunk));
  return () => text;
}

test.each(['exec', 'run'])('%s passes on bytes, the end of the input and the exit code', async (verb) => {
  const input = randomBytes(2_000_000);
  const script = 'cat; echo $WORD $(cat /data/file) $(wget -qO- web:8080) >&2; exit 42';
  const { exitCode, stdout, stderr } = await shell(verb, script, {
    input,
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  expect([exitCode, Buffer.from(stderr).toString()]).toEqual([42, 'hello kept page\n']);
  expect(input.equals(stdout)).toBe(true);
  expect(await runPods()).toEqual([]);
});

test('a command that leaves endless input unread still gives its output and exit code', async () => {
  const { all } = await inShell(`yes | ${cli('exec')} sh -c 'head -n 1; sleep 2; exit 3'; echo $?`);
  expect(all).toBe('y\n3');
});

test('data keeps its secrets, and a log shows none', async () => {
  const script = `sh -c 'echo ::error::$KEY; sleep 0.2; printf %.9s $KEY >&2; sleep 0.2; echo \${KEY#?????????} >&2'`;
  const apart = await inShell(`${cli('exec')} ${script}`);
  const key = apart.stdout.replace('::error::', '');
  expect([key, apart.stderr]).toEqual([expect.stringMatching(/^\w{16,}$/), '***']);

  const inWorkflow = { GITHUB_ACTIONS: 'true' };
  expect((await inShell(`${cli('exec')} ${script} 2>&1`, inWorkflow)).all).toBe(': :error::***\n***');
  const { stdout, stderr } = await inShell(`${cli('exec')} ${script} | cat`, inWorkflow);
  expect(stdout).toBe(apart.stdout);
  expect(stderr).toContain(`::add-mask::${key}\n`);
  expect(stderr).toMatch(/^::stop-commands::(\S+)\n\*\*\*\n\n::\1::$/m);
});

test('a reader that stops early ends the run, and leaves no pod', async () => {
  expect((await inShell(`${cli('run')} yes | head -n 1`)).all).toBe('y');
  expect((await inShell(`${cli('run')} yes 2>&1 | head -n 1`)).all).toBe('y');
  expect(await runPods()).toEqual([]);
});

test('a command gets a terminal that follows its size, and Ctrl-C goes to the command', async () => {
  const script = 'trap "exit 7" INT; while sleep 0.1; do stty size; done; sleep 1';
  const line = `tty; stty rows 30 cols 100; exec "${process.execPath}" "${cliPath}" exec ${environment.name} -e web -- sh -c '${script}'`;
  const terminal = execa('script', ['-qec', line, '/dev/null'], {
    env: { KUBECONFIG: confinedKubeconfig },
    reject: false,
    timeout: 120_000,
  });
  const output = outputOf(terminal);
  await eventually(output, { timeout: 60_000 }).toContain('30 100');
  await execa('stty', ['-F', /\/dev\/pts\/\d+/.exec(output())![0], 'rows', '20', 'cols', '90']);
  await eventually(output, { timeout: 60_000 }).toContain('20 90');
  terminal.stdin.write('\x03');
  expect((await terminal).exitCode).toBe(7);
});

test('the pod of run is in no Service and no status, and goes on Ctrl-C', async () => {
  const running = shell('run', 'echo started; sleep 999');
  await eventually(outputOf(running), { timeout: 120_000 }).toContain('started');
  const [pod] = await runPods();
  expect(JSON.stringify(await kubectlJson('get', 'endpointslices', '-n', environment.namespace))).not.toContain(
    pod.metadata.name,
  );
  const { status, engines } = await app.json('status');
  expect([status, engines.find(({ name }) => name === 'web').replicas]).toEqual(['ready', { ready: 1, wanted: 1 }]);
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 1, stderr: 'Interrupted.' });
  expect(await runPods()).toEqual([]);
});

test('the pod of a run that was killed stops, and the next run deletes it', async () => {
  const running = shell('run', 'echo started; sleep 999');
  await eventually(outputOf(running), { timeout: 120_000 }).toContain('started');
  running.kill('SIGKILL');
  await eventually(async () => (await runPods())[0].status.phase, { timeout: 120_000 }).toBe('Succeeded');
  expect(await app.run('run', ['-e', 'once', '--', 'echo', '--help'])).toMatchObject({ exitCode: 0, stdout: '--help' });
  expect(await runPods()).toEqual([]);
});

test('what keeps a command from running is named', async () => {
  const refusal = async (...args: string[]) => {
    const { exitCode, stderr } = await slipway([args[0]!, environment.name, ...args.slice(1)]);
    return `${exitCode} ${stderr}`;
  };
  expect(await refusal('run', '-e', 'wbe', '--', 'true')).toMatch(/^2 .* has no engine "wbe". It has: /);
  expect(await refusal('exec', '-e', 'web', 'true')).toMatch(/^2 Put the command after "--"/);
  expect(await refusal('exec', '-e', 'once', '--', 'true')).toMatch(/^1 once has no running pod.*slipway run/);
  expect(await refusal('exec', '-e', 'web', '--', 'no-such-program')).toMatch(/^1 .*no-such-program.*not found/);
  await app.json('sleep');
  expect(await refusal('run', '-e', 'web', '--', 'true')).toMatch(/^1 .* is asleep. Wake it first.$/);
});
