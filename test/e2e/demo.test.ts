import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, test } from '@jest/globals';
import { clusterName } from '../cluster/layout.ts';
import { clusterEnv, images, kubectl, tagImage } from '../harness/cluster.ts';
import { slipway } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

const cwd = join(import.meta.dirname, '../..');
const identity = ['--repo', 'slipway/demo', '--name', 'guestbook'];

const start = (args: string[], env = {}) =>
  execa('npm', ['start', '--silent', '--', ...args], { cwd, env, reject: false });
const curl = async (...args: string[]) =>
  (await execa('curl', ['-sSf', '--noproxy', '*', '--max-time', '20', ...args])).stdout;
const urlIn = (output: string) => /http:\/\/\S+\.localhost/.exec(output)![0];

afterAll(() => slipway(['down', ...identity]));

describe('the demo', () => {
  const note = 'Grüße\r\n-ERR {"looks like": "a reply"}';
  let url: string;

  test('`npm start` prints a URL at which curl finds the page, whose API keeps notes in Redis', async () => {
    const { exitCode, stdout, stderr } = await start([]);
    expectWithNote(exitCode, stderr).toBe(0);
    url = urlIn(stdout);

    expect(await curl(url)).toContain('<h1>Guest book</h1>');
    await curl(`${url}/api/book`, '--data-binary', note);
    expect(JSON.parse(await curl(`${url}/api/book`)).notes[0].note).toBe(note);
  });

  test('with --context it runs public images, and the notes outlive the pods', async () => {
    const publicImages = {
      'busybox:1.37': images.busybox,
      'node:24-alpine': images.node,
      'redis:7-alpine': images.redis,
    };
    for (const [name, image] of Object.entries(publicImages)) await tagImage(image, `local.test/library/${name}`);

    const { exitCode, stdout, stderr } = await start(['--context', clusterName], { KUBECONFIG: clusterEnv.KUBECONFIG });
    expectWithNote(exitCode, stderr).toBe(0);
    expect(stderr).not.toContain('slipway install');
    expect(urlIn(stdout)).toBe(url);

    const { namespace } = JSON.parse((await slipway(['status', ...identity, '--json'])).stdout);
    const running = await kubectl(
      'get',
      'deployments,statefulsets',
      '-n',
      namespace,
      '-o',
      'jsonpath={..containers[0].image}',
    );
    expect(running.split(' ').sort()).toEqual(Object.keys(publicImages));
    expect(JSON.parse(await curl(`${url}/api/book`)).notes[0].note).toBe(note);
  });
});

describe('where the demo cannot run, it says why and what to do', () => {
  const pretending = (code: string, ...args: string[]) =>
    execa(process.execPath, ['--import', `data:text/javascript,${code}`, 'test/demo/main.ts', ...args], {
      cwd,
      env: clusterEnv,
      reject: false,
    });

  test.concurrent.each([
    ['on macOS', 'Object.defineProperty(process, "platform", { value: "darwin" })', "can't run on macOS"],
    ['without root', 'process.getuid = () => 1000', 'needs root'],
  ])('%s', async (_, code, cause) => {
    const { exitCode, stderr } = await pretending(code!);
    expect(exitCode).toBe(1);
    expect(stderr).toContain(cause);
    expect(stderr).toContain('npm start -- --context NAME');
  });

  test.concurrent.each([
    [['--context'], 2, '--context needs a name'],
    [['staging'], 2, 'Flags go after two hyphens'],
    [['--context', 'nowhere'], 1, 'nowhere'],
  ] as const)('given %j', async (args, code, message) => {
    const { exitCode, stderr } = await pretending('', ...args);
    expect([exitCode, stderr]).toEqual([code, expect.stringContaining(message)]);
  });
});
