import { grantObject } from '../../../shared/src/state/grant.ts';
import { targetOf } from '../../../shared/src/kube/names.ts';
import { connect } from '../../../shared/src/kube/cluster.ts';
import { type EnvironmentRecord, type Namespace, namespaceObject, recordOf } from '../../../shared/src/state/record.ts';
import { readSettings } from '../../../shared/src/state/settings.ts';
import type { Settings } from '../../../shared/src/config/settings.ts';
import { adminKubeconfig } from '../../harness/cluster.ts';
import { confinedKubeconfig } from '../../harness/slipway.ts';
import { Api, namespaceNamed } from '../rig/api.ts';
import { CONTENDERS } from '../rig/contenders.ts';
import { type Link, openLink } from '../rig/link.ts';
import type { Options } from '../rig/options.ts';
import { columnsOf, measure, repeat, runCold, type Sample, SLIPWAY } from '../rig/runner.ts';
import { poll, Site } from '../rig/site.ts';
import { printTable } from '../rig/table.ts';
import { engineFiles, type Files, REPO, type Service } from '../rig/workload.ts';

const EXPIRED = 10;
const cluster = connect({ kubeconfigFile: adminKubeconfig });

/** The record of a real deploy. It has no endpoint: *.localhost leads to the first local cluster, and this is another. */
async function realRecord(api: Api, link: Link): Promise<EnvironmentRecord> {
  const write = (services: Service[]): Files => ({
    'slipway.yaml': { ...(engineFiles(services)['slipway.yaml'] as object), expose: {} },
  });
  await using site = await Site.open(12, { write });
  await CONTENDERS.Slipway.deploy(site, link);
  const namespace = (await api.get<Namespace>(namespaceNamed(site.namespace)))!;
  await api.delete(namespaceNamed(site.namespace));
  await site.isGone();
  return recordOf(namespace, await readSettings(cluster));
}

/** The copies are asleep, so that only their records are read. The suite `health` has the cost of reading pods. */
async function seed(api: Api, record: EnvironmentRecord, name: string, settings: Settings): Promise<string> {
  const target = targetOf(cluster, { repo: REPO, name });
  const copy = { ...record, identity: target.identity, lifecycle: { ...record.lifecycle, isAsleep: true } };
  await api.apply(namespaceObject(cluster, target, copy, settings));
  await api.apply(grantObject(target, cluster.systemNamespace));
  return target.namespace;
}

export default async function fleet({ runs, small }: Options): Promise<void> {
  using api = new Api();
  await using link = await openLink(confinedKubeconfig, 50);
  await using adminLink = await openLink(adminKubeconfig, 50);
  const record = await realRecord(api, link);
  const settings = await readSettings(cluster);
  const time = (command: string[], through = link): Promise<Sample> =>
    measure(through, () => runCold(command, through));
  const rows = [];
  const sizes = small ? [10] : [10, 100, 1000];
  let seeded = 0;

  for (const size of sizes) {
    let last = '';
    while (seeded < size)
      last = (await Promise.all(Array.from({ length: 10 }, () => seed(api, record, `e${seeded++}`, settings)))).at(-1)!;
    // The controllers furnish 20 namespaces a second, and would compete with what is timed.
    const furnished = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'kube-root-ca.crt', namespace: last } };
    await poll('the controllers to catch up', async () => Boolean(await api.get(furnished)), 250);

    const row = (Command: string, samples: Sample[]): Record<string, string | number> => ({
      Environments: size,
      Command,
      ...columnsOf(samples),
    });
    const lists = await repeat(runs, () => time([...SLIPWAY, 'list', '--json']));
    const listed = (JSON.parse(lists[0]!.stdout!) as unknown[]).length;
    if (listed !== size) throw new Error(`slipway list shows ${listed} environments of ${size}.`);
    rows.push(
      row('`slipway list --json`', lists),
      row(
        '`kubectl get namespaces -o json`',
        await repeat(runs, () => time(['kubectl', 'get', 'namespaces', '-o', 'json'], adminLink)),
      ),
      row('`slipway gc`, none due', await repeat(runs, () => time([...SLIPWAY, 'gc']))),
    );
    if (size !== sizes.at(-1)) continue;
    const expired = { ...record, expiresAt: new Date(0).toISOString() };
    await Promise.all(Array.from({ length: EXPIRED }, (_, index) => seed(api, expired, `e${index}`, settings)));
    const sweep = await time([...SLIPWAY, 'gc']);
    if (sweep.stdout!.match(/^Removed/gm)?.length !== EXPIRED) throw new Error(`slipway gc printed:\n${sweep.stdout}`);
    rows.push(row(`\`slipway gc\`, ${EXPIRED} due (once)`, [sweep]));
  }
  await cluster.close();
  printTable(`By number of environments, 12 services each, 50 ms (runs: ${runs})`, rows);
}
