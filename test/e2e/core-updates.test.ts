import { randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { images, importImage, kubectl, privateRegistry, until } from '../harness/cluster.ts';
import { objectsIn, pageEngine, pageOf, podsOf, preview } from '../harness/preview.ts';
import { slipway, uniqueRepo } from '../harness/slipway.ts';

const site = (web, others = {}) => ({ engines: { web, ...others }, expose: { web: { port: 8080 } } });
const crashing = { image: images.busybox, command: ['sh', '-c', 'echo broken build; exit 3'], ports: { http: 8080 } };

describe('updates', () => {
  test.concurrent('a new commit runs the new image under the same tag, and leaves the database running', async () => {
    await using app = preview();
    const image = `local.test/private/app-${randomUUID()}:latest`;
    const { server, username, password } = privateRegistry;
    const config = {
      ...site(pageEngine('cat /version', { image, pullPolicy: 'Always' }), {
        db: { image: images.redis, ports: { redis: 6379 } },
      }),
      registries: { [server]: { username, password: '${{ secrets.PULL }}' } },
    };
    const push = async (version) => {
      await importImage(image, { files: { version } });
      return app.up(config, ['--sha', version.repeat(40), '--secret', `PULL=${password}`]);
    };
    const environment = await push('1');
    const { db } = await podsOf(environment);
    await push('2');
    expect(await pageOf(environment)).toBe('2');
    expect((await podsOf(environment)).db).toBe(db);
  });

  test.concurrent('a changed job is replaced, a typo deletes nothing, and data outlives a change of kind', async () => {
    await using app = preview();
    const web = pageEngine('echo x >>/data/starts; wc -l </data/starts', { volumes: { data: '/data' } });
    const job = (word, more = {}) => ({
      migrate: { kind: 'job', image: images.busybox, command: ['echo', word], ...more },
    });
    const environment = await app.up(site(web, job('one')));
    await app.up(site({ ...web, kind: 'stateful' }, job('two')));
    expect((await app.run('logs', ['--engine', 'migrate'])).stdout).toBe('two');
    await until('the old kind to go', async () => (await pageOf(environment)) === '2', 20);

    const uids = async () => (await objectsIn(environment, 'jobs,statefulsets')).map(({ metadata }) => metadata.uid);
    const before = await uids();
    const typo = await app.tryUp(
      site(
        { ...web, kind: 'stateful' },
        job('three', { nodeSelector: {}, tolerations: [{ key: 'not a key', operator: 'Exists' }] }),
      ),
    );
    expect(typo).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/slipway.yaml:\d+: The cluster refused the Job migrate/),
    });
    expect(await uids()).toEqual(before);
    expect(await pageOf(environment)).toBe('2');
  });

  test.concurrent('a failed update puts the last good revision back, and a later one goes through', async () => {
    await using app = preview();
    const environment = await app.up(site(pageEngine('echo good')), ['--sha', 'a'.repeat(40)]);
    const failed = await app.tryUp(site(crashing, { extra: pageEngine('true') }), ['--sha', 'b'.repeat(40)]);
    expect(failed).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/broken build[^]*The last good revision is running again/),
    });
    expect(await pageOf(environment)).toBe('good');
    expect(await app.json('status')).toMatchObject({
      status: 'rolled-back',
      commit: { sha: 'a'.repeat(40) },
      diagnosis: { cause: 'crash', engine: 'web' },
    });
    expect((await objectsIn(environment, 'deployments')).map(({ metadata }) => metadata.name)).toEqual(['web']);

    expect(await app.up(site(pageEngine('echo better')))).not.toHaveProperty('diagnosis');
    expect(await pageOf(environment)).toBe('better');
  });

  test.concurrent.each(['SIGKILL', 'SIGINT'] as const)(
    'after %s during an update, the next run just works',
    async (signal) => {
      await using app = preview();
      const environment = await app.up(site(pageEngine('echo one')));
      const running = app.tryUp(site(pageEngine('sleep 99; echo two'), { stray: pageEngine('true') }));
      await until('the update to begin', () => kubectl('get', '-n', environment.namespace, 'deployment', 'stray'));
      running.kill(signal);
      await running;
      expect((await app.json('status')).status).toBe(signal === 'SIGINT' ? 'rolled-back' : 'deploying');

      await app.up(site(pageEngine('echo three')));
      expect(await pageOf(environment)).toBe('three');
      expect((await objectsIn(environment, 'deployments')).map(({ metadata }) => metadata.name)).toEqual(['web']);
    },
  );

  test.concurrent(
    'names such as Feat/a_b+1.2, and long ones with one prefix, get environments of their own',
    async () => {
      const repo = uniqueRepo();
      const { cwd } = preview({
        'slipway.yaml': site(pageEngine('echo $NAME', { env: { NAME: '${{ vars.name }}' } })),
      });
      const names = ['Feat/a_b+1.2', 'feat-a-b-1-2', `${'x'.repeat(200)}1`, `${'x'.repeat(200)}2`];
      const pages = names.map(async (name) => {
        const { stdout } = await slipway(['up', '--repo', repo, '--name', name, '--var', `name=${name}`, '--json'], {
          cwd,
        });
        return pageOf(JSON.parse(stdout));
      });
      expect(await Promise.all(pages)).toEqual(names);
      await Promise.all(names.map((name) => slipway(['down', '--repo', repo, '--name', name])));
    },
  );

  test.concurrent('the sweep removes an expired environment, unless it was pinned or extended', async () => {
    await using app = preview();
    const sweep = async (...flags) => (await slipway(['gc', '--repo', app.repo, ...flags])).stdout;
    const config = site(pageEngine('true'));
    const { name } = await app.up(config, ['--ttl', '1ms']);
    expect(await sweep('--dry-run')).toContain(`Would remove ${name}: it expired.`);
    expect(await app.json('pin')).toMatchObject({ pinned: true, expiresAt: null });
    expect(await app.up(config, ['--ttl', '1ms'])).toMatchObject({ pinned: true, expiresAt: null });
    expect(await sweep()).not.toContain(name);

    const { expiresAt } = await app.json('unpin');
    const extended = await app.json('extend', ['--by', '2d']);
    expect(Date.parse(extended.expiresAt) - Date.parse(expiresAt)).toBeCloseTo(2 * 86_400_000, -3);
    expect((await app.up(config)).expiresAt).toBe(extended.expiresAt);
    expect(await app.run('extend', ['--by', '29d'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('--max-ttl'),
    });
    expect(await sweep('--sleep-after', '1ms')).toContain(`Put to sleep ${name}`);

    await app.up(config, ['--ttl', '1ms']);
    expect(await sweep()).toContain(`Removed ${name}: it expired.`);
    expect(await app.listed()).toEqual([]);
  });
});
