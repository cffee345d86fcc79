import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { images, kubectl } from '../harness/cluster.ts';
import { confinedKubeconfig, repository, slipway, uniqueRepo } from '../harness/slipway.ts';

const SECRETS = {
  API_KEY: 'planted"key/+ &7f3a9c1e',
  PEM: '-----BEGIN PLANTED-----\nZmlyc3QtcGxhbnRlZC1saW5l\nc2Vjb25kLXBsYW50ZWQtbGluZQ\n-----END PLANTED-----',
};
const HOSTILE = '\u001b]0;owned\u0007\n::error::owned ##[error]owned';

const CRASH = `
echo "key is $API_KEY"; echo "url is $DATABASE_URL"; cat /etc/key.pem; echo
printf %s "$API_KEY" | base64; printf 'Basic %s\\n' "$(printf 'user:%s' "$API_KEY" | base64)"
printf '\\033[2J\\n::set-output name=url::owned\\n  ::error::owned\\nsee ##[error]owned\\r::warning::owned\\n'
printf 'GET /?key=%s\\n' "$(printf %s "$API_KEY" | sed 's/+/%2B/; s/ /+/; s/"/%22/; s,/,%2F,; s/&/%26/')"
echo "last words $API_KEY" > /dev/termination-log; echo "giving up"; exit 1`;

const cwd = repository({
  'slipway.yaml': {
    engines: {
      web: {
        image: images.busybox,
        command: ['sh', '-c', CRASH],
        env: {
          API_KEY: '${{ secrets.API_KEY }}',
          DATABASE_URL: 'postgres://me:${{ generated.db }}@db/app',
          TITLE: '${{ pr.title }}',
        },
        files: { '/etc/key.pem': '${{ secrets.PEM }}' },
        ports: { http: 8080 },
      },
    },
  },
});
const which = ['--repo', uniqueRepo(), '--pr', '1'];

/** What each command printed or wrote. */
const printed: Record<string, string> = {};
const written: Record<string, string> = {};
let forbidden: string[];

beforeAll(async () => {
  const run = async (command: string, ...flags: string[]) => {
    const { stdout, stderr } = await slipway([...command.split(' '), ...flags], {
      cwd,
      env: { ...SECRETS, GITHUB_ACTIONS: 'true' },
    });
    printed[command] = `${stdout}\n${stderr}`;
  };
  const deploy = [...which, '--secret', 'API_KEY', '--secret', 'PEM', '--title', HOSTILE, '--branch', HOSTILE];
  await run('up --keep-on-failure --json', ...deploy);
  const dump = repository();
  await Promise.all([
    run('plan', ...deploy),
    run('list', ...which.slice(0, 2)),
    run('list --json', ...which.slice(0, 2)),
    run('dump', ...which, '--output', dump),
    ...['status', 'status --json', 'logs', 'logs --engine web', 'logs --json'].map((command) => run(command, ...which)),
  ]);
  for (const path of readdirSync(dump, { recursive: true, encoding: 'utf8' })) {
    if (statSync(join(dump, path)).isFile()) written[`dump ${path}`] = readFileSync(join(dump, path), 'utf8');
  }

  const [{ namespace }] = JSON.parse(printed['list --json']!);
  written['the Namespace'] = await kubectl('get', 'namespace', namespace, '-o', 'yaml');
  written['the other objects'] = await kubectl(
    'get',
    'deployments,replicasets,configmaps,services,leases,events',
    '-n',
    namespace,
    '-o',
    'yaml',
  );
  const all = await kubectl(
    'get',
    'secrets',
    '-n',
    namespace,
    '-o',
    'go-template={{range .items}}{{range .data}}{{. | base64decode}}{{end}}{{end}}',
  );
  const generated = /postgres:\/\/me:(\w+)@/.exec(all)![1]!;
  const { salt } = JSON.parse(
    await kubectl(
      'get',
      'secret',
      'slipway-settings',
      '-n',
      'slipway-system',
      '-o',
      'go-template={{range .data}}{{. | base64decode}}{{end}}',
    ),
  );
  const { token } = parse(readFileSync(confinedKubeconfig, 'utf8')).users[0].user;
  const { API_KEY, PEM } = SECRETS;
  forbidden = [
    '7f3a9c1e',
    btoa(API_KEY).slice(0, -4),
    btoa(`user:${API_KEY}`).slice(8, -4),
    ...PEM.split('\n').slice(1, 3),
    btoa(PEM).slice(0, 60),
    generated,
    salt,
    token,
  ];
});

afterAll(() => slipway(['down', ...which]));

test('a secret that the app prints while crashing is in no output, plan, dump or object but a Secret', () => {
  for (const command of ['up --keep-on-failure --json', 'status', 'logs'])
    expect(printed[command]).toContain('key is ***');
  expect(Object.values(written).join()).toContain('url is postgres://me:***@db/app');
  expect(printed.logs).toContain('GET /?key=***');
  const leaks = Object.entries({ ...printed, ...written }).flatMap(([where, text]) =>
    forbidden.filter((value) => text.includes(value)).map((value) => `${where}: ${value}`),
  );
  expect(leaks).toEqual([]);
});

test('in a workflow, a hostile title, branch or log line issues no command and steers no terminal', () => {
  expect(printed.logs).toContain('owned');
  // A plan is for kubectl, so it has each value exactly as it is.
  const { plan: _asWritten, ...shown } = printed;
  const obeyed = Object.entries(shown).flatMap(([command, text]) =>
    text
      .split(/[\r\n]/)
      .filter((line) => /^\s*::|##\[/.test(line) || line.includes('\u001b'))
      .map((line) => `${command}: ${line}`),
  );
  expect(obeyed).toEqual([]);
  const logs = [
    printed['logs --json'],
    ...Object.entries(written).flatMap(([where, text]) => (where.startsWith('dump logs') ? [text] : [])),
  ];
  expect(logs.join()).not.toMatch(/\u001b|\\u001b/);
});
