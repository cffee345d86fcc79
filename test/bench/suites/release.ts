import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { extract } from 'tar';
import { adminKubeconfig, images } from '../../harness/cluster.ts';
import { repository } from '../../harness/slipway.ts';
import { type Link, openLink } from '../rig/link.ts';
import type { Options } from '../rig/options.ts';
import { columnsOf, measure, type Outcome, runCold, Samples, SLIPWAY } from '../rig/runner.ts';
import { printTable } from '../rig/table.ts';
import { engineFiles, REPO, servicesOf } from '../rig/workload.ts';

interface Contender extends AsyncDisposable {
  link: Link;
  up(): Promise<Outcome>;
}

/** Gives a build of the CLI an installation and an environment of its own. */
async function deployWith(cli: string[], systemNamespace: string, cwd: string): Promise<Contender> {
  const run = (args: string[], through = { kubeconfig: adminKubeconfig }): Promise<Outcome> =>
    runCold([...cli, ...args, '--system-namespace', systemNamespace], through, { cwd });
  await run(['install', '--domain', 'preview.localhost', '--node-image', images.node]);
  const kubeconfig = join(repository(), 'kubeconfig');
  await writeFile(kubeconfig, (await run(['kubeconfig'])).stdout!, { mode: 0o600 });
  const link = await openLink(kubeconfig, 50);
  const identity = ['--repo', REPO, '--name', 'unchanged'];
  await run(['up', ...identity], link);
  return {
    link,
    up: () => run(['up', ...identity], link),
    async [Symbol.asyncDispose]() {
      await link[Symbol.asyncDispose]();
      await run(['down', '--wait', ...identity]);
      await run(['uninstall']);
    },
  };
}

/** What the code that has come since release 0.1.0 costs a deploy that changes nothing. */
export default async function release({ runs, small }: Options): Promise<void> {
  const services = small ? 2 : 12;
  const [cwd, released] = [repository(engineFiles(servicesOf(services, 'v1'))), repository()];
  await extract({ file: join(import.meta.dirname, '../../fixtures/release/0.1.0.tar.gz'), cwd: released });
  await using old = await deployWith([process.execPath, join(released, 'cli/bin/slipway.js')], 'bench-old', cwd);
  await using current = await deployWith(SLIPWAY, 'bench-current', cwd);

  const contenders = Object.entries({ '0.1.0': old, 'This one': current });
  const samples = new Samples();
  for (let run = 0; run < runs; run++) {
    for (const [name, { link, up }] of run % 2 ? contenders.toReversed() : contenders)
      samples.add(name, await measure(link, up));
  }
  printTable(
    `Nothing changed, ${services} services, 50 ms (runs: ${runs})`,
    [...samples].map(([Release, all]) => ({ Release, ...columnsOf(all) })),
  );
}
