import { describe, expect, test } from '@jest/globals';
import { images, kubectl, until } from '../harness/cluster.ts';
import { pageEngine, pageOf, preview } from '../harness/preview.ts';
import { installSlipway } from '../harness/slipway.ts';

const shell = (script, more = {}) => ({ image: images.busybox, command: ['sh', '-c', script], ...more });
const ports = { http: 8080 };

describe('a first deploy that fails says why, well before its timeout, and leaves nothing', () => {
  test.concurrent.each([
    [
      'a crash',
      shell('echo "Error: DATABASE_URL is not set"; exit 1', { ports }),
      'crash',
      /web exited with code 1, [^]*DATABASE_URL is not set/,
    ],
    ['a crash of an engine without ports', shell('echo oops; exit 7'), 'crash', /web exited with code 7[^]*oops/],
    [
      'a missing image',
      { image: 'local.test/missing:1', ports },
      'image',
      /can't pull the image local.test\/missing:1: .*not found/,
    ],
    [
      'a missing command',
      { image: images.busybox, command: ['nope'], ports },
      'crash',
      /web can't start: .*"nope".*not found/,
    ],
    [
      'too little memory',
      shell('x=$(yes | head -c 200000000)', { ports, resources: { limits: { memory: '32Mi' } } }),
      'out-of-memory',
      /ran out of memory at its limit of 32Mi/,
    ],
    [
      'a failed job',
      shell('echo no such table; exit 2', { kind: 'job' }),
      'job',
      /The job web exited with code 2[^]*no such table/,
    ],
    [
      'a failed init container',
      pageEngine('true', { init: { setup: shell('echo bad setup; exit 4') } }),
      'crash',
      /web \(container setup\) exited with code 4[^]*bad setup/,
    ],
    [
      'a port that never opens',
      shell('echo on 3000; httpd -f -p 3000', { ports, ready: { within: '3s' } }),
      'not-ready',
      /never opened port 8080[^]*on 3000/,
    ],
  ] as const)('%s', async (_, web, cause, message) => {
    await using app = preview();
    const { exitCode, stdout, stderr } = await app.tryUp({ engines: { web } }, ['--json']);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain('The time ran out');
    expect(stderr).toContain('The environment was removed.');
    expect({ exitCode, cause: JSON.parse(stdout).diagnosis.cause }).toEqual({ exitCode: 1, cause });
    expect(await app.listed()).toEqual([]);
  });
});

describe('before any write', () => {
  test.concurrent.each([
    [
      'a node selector that no node has',
      { nodeSelector: { gpu: 'yes' } },
      1,
      /unschedulable[^]*lacks the label gpu=yes/,
    ],
    ['a platform that no node has', { platforms: 'linux/s390x' }, 1, /unschedulable[^]*does not match its platforms/],
    [
      'more memory than the quota',
      { resources: { requests: { memory: '17Gi' } } },
      1,
      /over its quota of 16Gi.*--max-memory/,
    ],
    [
      'more storage than the quota',
      { volumes: { data: { path: '/data', size: '900Gi' } } },
      1,
      /over its quota of 50Gi.*--max-storage/,
    ],
    [
      'a misspelt key',
      { port: 80 },
      2,
      /slipway.yaml:\d+: engines.web.port is not a known key. Did you mean "ports"\?/,
    ],
    ['a missing secret', { env: { A: '${{ secrets.A }}' } }, 2, /secrets.A, which is not supplied/],
    ['an unknown endpoint', { env: { A: '${{ expose.api.url }}' } }, 2, /no endpoint "api"/],
  ] as const)('%s is refused', async (_, more, exitCode, message) => {
    const app = preview();
    expect(await app.tryUp({ engines: { web: pageEngine('true', more) } })).toMatchObject({
      exitCode,
      stderr: expect.stringMatching(message),
    });
    expect((await app.run('status')).stderr).toContain('There is no environment');
  });
});

describe('other failures', () => {
  test.concurrent('an app that crashes until its database is up gets its chance', async () => {
    await using app = preview();
    const db = shell('sleep 4; exec httpd -f -p 5432', { ports: { sql: 5432 } });
    const web = shell(
      'nc -w 1 db 5432 </dev/null || { echo no luck; exit 1; }; echo up >/tmp/index.html; httpd -f -p 8080 -h /tmp',
      { ports },
    );
    expect(await pageOf(await app.up({ engines: { db, web }, expose: { web: { port: 8080 } } }))).toBe('up');
  });

  test.concurrent('when the time runs out, the slow engine is named, not the one that crashes without it', async () => {
    await using app = preview();
    const db = shell('sleep 999', { ports: { sql: 5432 } });
    const web = shell('nc -w 1 db 5432 </dev/null || exit 1', { ports });
    const { stdout, stderr } = await app.tryUp({ engines: { web, db } }, ['--timeout', '30s', '--json']);
    expect(stderr).toMatch(
      /The time ran out\. db is running but never opened port 5432\. web exited .* waiting for db/,
    );
    expect(JSON.parse(stdout).diagnosis).toMatchObject({ cause: 'not-ready', engine: 'db' });
  });

  test.concurrent('an engine that starts on its third try is deployed, and one that needs it reaches it', async () => {
    await using app = preview();
    const script = 'echo >>/data/runs; [ $(wc -l </data/runs) -ge 3 ] || exit 1; echo up >/tmp/index.html';
    const api = shell(`${script}; exec httpd -f -p 8080 -h /tmp`, { ports, volumes: { data: { path: '/data' } } });
    const web = pageEngine('wget -qO- api:8080', { needs: ['api'] });
    expect(await pageOf(await app.up({ engines: { api, web }, expose: { web: { port: 8080 } } }))).toBe('up');
  });

  test.concurrent('in an autoscaled cluster, a pod waits for its node for as long as the timeout allows', async () => {
    const { env } = await installSlipway('slipway-autoscaled', ['--autoscaled']);
    await using app = preview({}, env);
    const web = pageEngine('true', { nodeSelector: { pool: 'late' } });
    const { stderr } = await app.tryUp({ engines: { web } }, ['--timeout', '32s']);
    expect(stderr).toContain('The time ran out. web is unschedulable');
  });

  test.concurrent("a database's crash is reported though a job is still waiting for it", async () => {
    await using app = preview();
    const db = { image: images.redis, args: ['--no-such-option'], ports: { redis: 6379 } };
    const { stderr } = await app.tryUp({ engines: { db, seed: shell('sleep 999', { kind: 'job' }) } });
    expect(stderr).toMatch(/^db exited with code 1[^]*no-such-option/m);
    expect(stderr).not.toContain('The time ran out');
  });

  test.concurrent('keep-on-failure leaves the environment, its diagnosis and its logs', async () => {
    await using app = preview();
    const { stderr } = await app.tryUp({ engines: { web: shell('echo last words; exit 1', { ports }) } }, [
      '--keep-on-failure',
    ]);
    expect(stderr).toContain('is left as it is');
    expect(await app.json('status')).toMatchObject({
      status: 'failed',
      diagnosis: { cause: 'crash', logs: ['last words'] },
    });
    await until(
      'the previous log',
      async () => (await app.run('logs', ['--previous'])).stdout === 'web | last words',
      40,
    );
  });

  test.concurrent("an update without room for its old and new pod fails with the quota's figures", async () => {
    const { env } = await installSlipway('slipway-small', ['--max-pods', '1']);
    await using app = preview({}, env);
    const deploy = (word) => app.tryUp({ engines: { web: pageEngine(`echo ${word}`) } });
    expect((await deploy('one')).exitCode).toBe(0);
    expect((await deploy('two')).stderr).toMatch(/web does not fit the environment's quota: .*pods=1[^]*running again/);
  });

  test.concurrent('a timeout names the engine that was still starting', async () => {
    await using app = preview();
    const { stderr } = await app.tryUp({ engines: { slow: pageEngine('sleep 99') } }, ['--timeout', '20s']);
    expect(stderr).toMatch(/The time ran out\. slow is/);
    expect(await app.listed()).toEqual([]);
  });

  test.concurrent('an engine that breaks later makes the environment degraded, with the cause', async () => {
    await using app = preview();
    const web = shell('httpd -p 8080; until [ -e /work/stop ]; do sleep 0.2; done; echo disk full; exit 5', {
      ports,
      volumes: { work: { path: '/work', type: 'temporary' } },
    });
    const { namespace } = await app.up({ engines: { web } });
    await kubectl('exec', '-n', namespace, 'deployment/web', '--', 'touch', '/work/stop').catch(() => {});
    const detail = await until('a diagnosis', () => app.json('status').then((found) => found.diagnosis && found), 60);
    expect(detail).toMatchObject({ status: 'degraded', diagnosis: { cause: 'crash', engine: 'web' } });
  });
});
