import { images } from '../cluster.ts';
import { repository, slipway, uniqueRepo, writeFiles } from '../slipway.ts';
import { postgres, sqlJob } from './database.ts';

/** Neither job can run twice on the same data. */
export const shopEngines = {
  db: postgres(),
  migrate: sqlJob('create table t (x text primary key)'),
  seed: sqlJob("insert into t values ('seed')", { runs: 'once', needs: ['migrate'] }),
  files: {
    image: images.busybox,
    command: ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'],
    ready: { command: ['true'] },
    env: { KEY: '${{ generated.key }}' },
    volumes: { uploads: '/uploads' },
  },
};

/** A repository whose config has `base: main`. An environment is `'main'` or a pull request's number. */
export function repositoryWithBase(engines: object, env: Record<string, string> = {}) {
  const repo = uniqueRepo();
  const cwd = repository({ 'slipway.yaml': { base: 'main', engines } });
  const used = new Set<string | number>();
  const run = (which: string | number, command: string, args: string[] = [], more: Record<string, string> = {}) => {
    used.add(which);
    const identity = ['--repo', repo, typeof which === 'number' ? '--pr' : '--name', String(which)];
    return slipway([command, ...identity, ...args], { cwd, env: { ...env, ...more } });
  };
  return {
    repo,
    cwd,
    run,
    async json(which: string | number, command: string, args: string[] = []) {
      const { exitCode, stdout, stderr } = await run(which, command, ['--json', ...args]);
      if (exitCode !== 0) throw new Error(`slipway ${command} of ${which} failed:\n${stderr}`);
      return { ...JSON.parse(String(stdout)), log: String(stderr) };
    },
    write: (changed: object) => writeFiles(cwd, { 'slipway.yaml': { base: 'main', engines: changed } }),
    [Symbol.asyncDispose]: async () => void (await Promise.all([...used].map((which) => run(which, 'down')))),
  };
}
