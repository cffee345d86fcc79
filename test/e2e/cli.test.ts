import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from '@jest/globals';
import { adminKubeconfig } from '../harness/cluster.ts';
import { pageEngine, preview } from '../harness/preview.ts';
import { cliPath, confinedKubeconfig, repository, slipway, uniqueRepo } from '../harness/slipway.ts';

const config = { engines: { web: pageEngine('true') }, expose: { web: { port: 8080 } } };

describe('the CLI', () => {
  test.concurrent.each([
    [['upp'], /unknown command 'upp'[^]*Did you mean up/],
    [['up', '--repo', 'a/b'], /--pr NUMBER or --name NAME/],
    [['up', '--repo', 'a/b', '--pr', '#1'], /must be a whole number/],
    [['up', '--repo', 'a/b', '--pr', '1', '--timeout', '5'], /timeout must be a duration with a unit/],
    [['up', '--repo', 'a/b', '--pr', '1', '--config', 'nope.yaml'], /nope.yaml does not exist/],
    [
      ['up', '--repo', 'a/b', '--pr', '1', '--secret', 'hunter2hunter2'],
      /^--secret must be KEY=VALUE, or name [^h]*that is set.$/,
    ],
    [['list', '--context', 'nope'], /no usable context "nope"/],
  ] as const)('exits with 2 on %j', async (args, message) => {
    expect(await slipway([...args])).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test.concurrent('has examples in its help', async () => {
    expect(await slipway(['up', '--help'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('slipway up --repo acme/shop --pr 12'),
    });
  });

  test.concurrent('says how to install where Slipway is not', async () => {
    const app = preview({ 'slipway.yaml': config });
    const up = (env) => app.run('up', ['--system-namespace', 'nowhere'], { env });
    expect((await up({ KUBECONFIG: adminKubeconfig })).stderr).toContain('not installed on this cluster (in nowhere)');
    expect((await up({})).stderr).toContain('This credential may not read the installation in nowhere');
  });

  test.concurrent('takes the repository and the commit from git, and a config from another folder', async () => {
    const [cwd, repo] = [
      repository({
        'deploy/slipway.yaml': {
          engines: { web: pageEngine('true', { env: { AT: '${{ repo.owner }} ${{ pr.sha }}' } }) },
        },
      }),
      uniqueRepo(),
    ];
    const git = execa({ cwd });
    await git`git init`;
    await git`git remote add origin git@github.com:${repo}.git`;
    await git`git -c user.name=test -c user.email=test@example.com commit --allow-empty -m first`;
    const { stdout } = await slipway(['plan', '--pr', '1', '--config', join(cwd, 'deploy/slipway.yaml')]);
    expect(stdout).toContain(`${repo.split('/')[0]} ${(await git`git rev-parse HEAD`).stdout}`);
  });

  test.concurrent('redraws a line per engine on a terminal, and prints plain lines elsewhere', async () => {
    await using app = preview({ 'slipway.yaml': config });
    const command = `stty cols 100 rows 40; "${process.execPath}" "${cliPath}" up --repo ${app.repo} --pr 1`;
    const { stdout } = await execa('script', ['-qec', command, '/dev/null'], {
      cwd: app.cwd,
      env: { KUBECONFIG: confinedKubeconfig, TERM: 'xterm', NO_COLOR: '1' },
    });
    expect(stdout).toContain('\x1b[2K');
    expect(stdout).toMatch(/✔ web {2}ready/);
    expect((await app.run('up')).stderr).toMatch(/^Updating app-pr-1-\w+\n {2}web: ready\nNo object changed.$/);
  });
});
