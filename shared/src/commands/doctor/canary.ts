import { type Finding, ok, problem, type Verdict, warning } from '../../install/doctor/finding.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { listPods } from '../../kube/pods.ts';
import type { Environment } from '../../model/environment.ts';
import { RolloutError, SlipwayError } from '../../model/errors.ts';
import type { UpRequest } from '../requests.ts';
import { up } from '../up.ts';
import { INNER_PORT, sampleConfig, type Trial, withSample } from './sample.ts';

/** Prints whether the port takes a connection. It tries for some seconds, as a new Service takes a moment to work. */
const PROBE = `
const { once } = require('node:events');
const { lookup } = require('node:dns/promises');
const { connect } = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
async function probe(host, port) {
  const { address } = await lookup(host);
  for (let tries = 0; tries < 4; tries++) {
    const connecting = once(connect(port, address), 'connect', { signal: AbortSignal.timeout(1000) });
    if (await connecting.catch(() => false)) return 'open';
    await sleep(500);
  }
  return 'closed';
}
probe(process.argv[1], Number(process.argv[2])).catch(() => 'unresolved').then((result) => {
  process.stdout.write(result, () => process.exit());
});`;

/** Deploys a preview, which `up` calls through its URL. A second preview then tries a port that the first keeps to itself. */
export async function runCanary(cluster: Cluster, trial: Trial): Promise<Finding[]> {
  trial.onProgress?.({ type: 'phase', message: 'Deploying a canary' });
  try {
    return await withSample(cluster, trial, sampleConfig(trial, 'unlisted'), async (request) => {
      const server = await deploy(cluster, request);
      return [
        { check: 'canary', ...judgeUrl(server) },
        { check: 'isolation', ...(await checkIsolation(cluster, trial, server)) },
      ];
    });
  } catch (error) {
    if (!(error instanceof RolloutError)) throw error;
    const { summary, advice = 'Run `slipway doctor --canary` again once that is put right.' } = error.diagnosis;
    return [{ check: 'canary', ...problem(`A small preview did not deploy: ${summary}`, advice) }];
  }
}

function judgeUrl({ endpoints: { web } }: Environment): Verdict {
  if (!web) return ok('A small preview deployed. It had no URL, for which it would need a certificate.');
  if (!web.unchecked) return ok('A small preview deployed, and answered through its URL.');
  return warning(
    `A small preview deployed, but its URL could not be confirmed. ${web.unchecked}`,
    'Put that right, or run `slipway doctor --canary` from a machine that reaches the router.',
  );
}

function checkIsolation(cluster: Cluster, trial: Trial, server: Environment): Promise<Verdict> {
  const command = ['node', '-e', PROBE, `web.${server.namespace}`, String(INNER_PORT)];
  const config = { engines: { probe: { kind: 'job', image: trial.settings.images.node, command } } };
  return withSample(cluster, trial, config, async (request) => {
    const { namespace } = await deploy(cluster, request);
    const pod = (await listPods(cluster.client, namespace)).find(({ status }) => status?.phase === 'Succeeded');
    const path = `/api/v1/namespaces/${namespace}/pods/${pod?.metadata.name}/log`;
    const result = (await cluster.client.text({ method: 'GET', path, query: { container: 'probe' } })).trim();
    if (result === 'closed')
      return ok("NetworkPolicy is enforced: a preview could not reach another's unexposed port.");
    if (result !== 'open') {
      return problem(
        "A preview's pod could not look up a Service's name.",
        "See that the cluster's DNS runs (`kubectl get pods -n kube-system`), and that no network policy of yours blocks it.",
      );
    }
    return warning(
      "NetworkPolicy is not enforced: a preview reached another's unexposed port. So the cloud's metadata service is open to previews too.",
      'Turn enforcement on: `gcloud container clusters update NAME --enable-network-policy` on GKE, `az aks update --network-policy cilium` on AKS, enableNetworkPolicy in the vpc-cni add-on on EKS. Elsewhere install Cilium or Calico.',
    );
  });
}

async function deploy(cluster: Cluster, request: UpRequest): Promise<Environment> {
  const result = await up(cluster, request);
  if (result.outcome === 'withdrawn') throw new SlipwayError('The canary was taken down while it deployed.');
  return result.environment;
}
