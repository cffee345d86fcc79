import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { kubectl } from '../../harness/cluster.ts';
import { inEngine, postgres, sql } from '../../harness/data/database.ts';
import { objectsIn } from '../../harness/preview.ts';
import { confinedKubeconfig, repository, uniqueRepo } from '../../harness/slipway.ts';
import type { Options } from '../rig/options.ts';
import { coldEnvironment, runCold, SLIPWAY, stagger, withPeakMemory } from '../rig/runner.ts';
import { median, printTable, spread } from '../rig/table.ts';

const DATA = '/var/lib/postgresql/data';
/** A row takes about 135 bytes in its table and 22 in its index. */
const ROWS_PER_MB = 6_400;

/** Past this size the base gets further databases like its first, which is quick. The peers stop here. */
const LARGEST_DATABASE = 1000;

/** In seconds, but for the CLI's memory. */
interface Sample {
  up: number;
  /** The snapshot and the download, with the start of all their pods. */
  copy: number;
  /** The part of that for which the base's database has no pod. */
  stopped: number;
  dump?: number;
  tar?: number;
  megabytes: number;
}

export default async function base({ runs, small }: Options): Promise<void> {
  const sizes = (process.env.SLIPWAY_SIZES ?? (small ? '10' : '100,1000,5000')).split(',').map(Number);
  const repo = uniqueRepo('base');
  const cwd = repository({ 'slipway.yaml': { base: 'main', engines: { db: postgres() } } });
  const slipway = (...args: string[]) =>
    runCold([...SLIPWAY, ...args, '--repo', repo], { kubeconfig: confinedKubeconfig }, { cwd });
  const main = JSON.parse((await slipway('up', '--name', 'main', '--json')).stdout!);
  const results = new Map<number, Sample[]>();
  try {
    await sql(main, 'create table t (id int primary key, body text)');
    let [pr, rows, databases] = [0, 0, 1];
    for (const size of [0, ...sizes]) {
      const wanted = Math.min(size, LARGEST_DATABASE) * ROWS_PER_MB;
      await sql(
        main,
        `insert into t select id, repeat(md5(id::text), 3) from generate_series(${rows + 1}, ${wanted}) id`,
      );
      rows = wanted;
      await sql(main, 'vacuum freeze t');
      for (; databases * LARGEST_DATABASE < size; databases++)
        await sql(main, `create database more_${databases} template postgres strategy file_copy`);
      const samples: Sample[] = [];
      for (let run = 0; run < runs; run++) {
        await execa('sync');
        await stagger(run, runs);
        const { preview, ...times } = await deployPreview(repo, ++pr, cwd);
        try {
          if ((await sql(preview, 'select count(*) from t')) !== String(rows)) throw new Error('The copy lacks rows.');
          samples.push({ ...times, ...(size <= LARGEST_DATABASE && (await runPeers(main, preview))) });
        } finally {
          await slipway('down', '--pr', String(pr), '--wait');
        }
        console.error(`${size} MB: ${JSON.stringify(samples.at(-1))}`);
      }
      results.set(size, samples);
    }
  } finally {
    await slipway('down', '--name', 'main', '--wait');
  }

  printTable(
    `Copying a base: seconds (runs: ${runs})`,
    [...results].map(([size, samples]) => rowOf(size, samples, results.get(0)!)),
  );
}

function rowOf(size: number, samples: Sample[], empty: Sample[]): Record<string, string | number> {
  const column = (key: keyof Sample, of = samples): number[] => of.flatMap((sample) => sample[key] ?? []);
  const gross = (key: keyof Sample): number => median(column(key));
  // What an empty database takes is the time that pods need to start and stop.
  const net = (key: keyof Sample): number => gross(key) - median(column(key, empty));
  const ratio = (above: keyof Sample, below: keyof Sample): string =>
    `${(gross(above) / gross(below)).toFixed(1)} (${(net(above) / net(below)).toFixed(1)})`;
  const hasPeers = column('dump').length > 0;
  return {
    'Tables (MB)': size,
    '`up`': spread(column('up'), 1),
    Copy: spread(column('copy'), 1),
    'Net, per GB': size ? ((1000 * net('copy')) / size).toFixed(1) : '',
    'Base stopped': spread(column('stopped'), 1),
    '`pg_dump` to `psql`': hasPeers ? spread(column('dump'), 1) : '',
    '`tar` pipe': hasPeers ? spread(column('tar'), 1) : '',
    'Dump ÷ copy (net)': size && hasPeers ? ratio('dump', 'copy') : '',
    'Copy ÷ `tar` (net)': size && hasPeers ? ratio('copy', 'tar') : '',
    "CLI's memory (MB)": spread(column('megabytes'), 0),
  };
}

/** Times the deploy's steps by when it reports them. */
function deployPreview(repo: string, pr: number, cwd: string) {
  return withPeakMemory(async ([time = '', ...args], home) => {
    const start = performance.now();
    const env = coldEnvironment(confinedKubeconfig, home);
    const running = execa(
      time,
      [...args, ...SLIPWAY, 'up', '--repo', repo, '--pr', String(pr), '--json', '--timeout', '20m'],
      { cwd, env },
    );
    const lines: [string, number][] = [];
    createInterface(running.stderr).on('line', (line) => lines.push([line, performance.now()]));
    const preview = JSON.parse((await running).stdout);
    const at = (words: string): number => lines.find(([line]) => line.includes(words))![1] / 1000;
    return {
      preview,
      up: (performance.now() - start) / 1000,
      copy: at('began as a copy') - at('Creating'),
      stopped: at('Copying the data') - at('Stopping main'),
    };
  }) as Promise<{ preview: { namespace: string } } & Omit<Sample, 'dump' | 'tar'>>;
}

/** Both go from one pod to another. `tar` takes the files that the copy took, so not the base's old log. */
async function runPeers(
  main: { namespace: string },
  preview: { namespace: string },
): Promise<Pick<Sample, 'dump' | 'tar'>> {
  const addressOf = async (environment: { namespace: string }): Promise<string> =>
    (await objectsIn(environment, 'pods')).find(({ metadata }) => metadata.name === 'db-0').status.podIP;
  const timed = async (work: () => Promise<unknown>): Promise<number> => {
    await execa('sync');
    const start = performance.now();
    await work();
    return (performance.now() - start) / 1000;
  };
  const shell = (environment: { namespace: string }, script: string) =>
    inEngine(environment, 'db', 'sh', '-ec', script);
  await kubectl('wait', '--for=condition=Ready', 'pod/db-0', '-n', main.namespace, '--timeout=120s');
  const [mainAddress, password] = [await addressOf(main), await shell(main, 'echo $POSTGRES_PASSWORD')];

  const listening = shell(main, `mkdir ${DATA}/piped; cd ${DATA}/piped; nc -l -p 9000 -e tar xf -`);
  await shell(main, 'until netstat -ltn | grep -q :9000; do sleep 0.1; done');
  const tar = await timed(() =>
    Promise.all([shell(preview, `cd ${DATA}; nc ${mainAddress} 9000 -e tar cf - .`), listening]),
  );
  await shell(main, `rm -r ${DATA}/piped`);

  await sql(preview, 'drop table t');
  const dump = await timed(() =>
    shell(
      preview,
      `PGPASSWORD=${password} pg_dump -h ${mainAddress} -U postgres | psql -q -U postgres -v ON_ERROR_STOP=1`,
    ),
  );
  return { dump, tar };
}
