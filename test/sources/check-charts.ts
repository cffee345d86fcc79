// Installs and then upgrades each chart with real Helm and with Slipway's planner on the local cluster, and lists the
// differences that docs/sources.md doesn't. The objects are really applied, but nothing waits for their pods.
import { cp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { load } from '../../shared/src/commands/load.ts';
import { render } from '../../shared/src/commands/render.ts';
import { connect } from '../../shared/src/kube/cluster.ts';
import { TYPES } from '../../shared/src/kube/resources.ts';
import { planRevision } from '../../shared/src/plan/plan.ts';
import { clusterEnv } from '../harness/cluster.ts';
import { repository, uniqueRepo } from '../harness/slipway.ts';
import { HelmOracle } from './helm-oracle.ts';

const { positionals: folders } = parseArgs({ allowPositionals: true });
if (!folders.length) throw new Error('Usage: npm run check:charts -- CHART_FOLDER...');
Object.assign(process.env, clusterEnv);
const cluster = connect();

async function check(folder: string): Promise<void> {
  const release = basename(folder);
  const directory = repository({ 'slipway.yaml': { sources: [{ helm: { chart: 'chart', release } }] } });
  await cp(folder, join(directory, 'chart'), { recursive: true });
  const inputs = await load(cluster, { identity: { repo: uniqueRepo(), pr: 1 }, directory });
  const { namespace } = inputs.target;
  const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
  await cluster.client.create({ ...TYPES.namespace, metadata: { name: namespace, labels } });
  const oracle = new HelmOracle();
  try {
    let { state } = inputs;
    for (const [index, step] of ['install', 'upgrade'].entries()) {
      const request = { ...inputs.request, commit: { sha: String(index).repeat(40) } };
      const { revision, secrets } = planRevision(await render(cluster, { ...inputs, request, state }));
      for (const { object } of revision.objects) await cluster.client.apply(object);
      state = { ...state, ...secrets, good: revision };
      await oracle.upgrade(release, join(directory, 'chart'));
      const { objects, unlisted } = await oracle.compare(namespace);
      console.log(
        [`${release}, ${step}: ${objects} objects, ${unlisted.length} unlisted differences`, ...unlisted].join('\n  '),
      );
      if (unlisted.length) process.exitCode = 1;
    }
  } finally {
    await Promise.all([oracle.close(), cluster.client.delete({ ...TYPES.namespace, name: namespace })]);
    await rm(directory, { recursive: true });
  }
}

try {
  for (const folder of folders) await check(folder);
} finally {
  await cluster.close();
}
