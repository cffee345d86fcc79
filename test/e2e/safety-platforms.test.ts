import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { startRancherProxy } from '../cluster/profiles/rancher.ts';
import { addresses, adminKubeconfig, kubectl, kubectlJson } from '../harness/cluster.ts';
import { objectsIn, pageEngine, preview } from '../harness/preview.ts';
import { asAdmin, installOwn } from '../harness/safety/installation.ts';
import { slipway } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

test.concurrent(
  "what others add to a preview's objects blocks no update, and is not the credential's to change",
  async () => {
    const own = await installOwn('labels', { flags: ['--namespace-label=team=shop', '--namespace-label=tier=low'] });
    onTestFinished(own.remove);
    const app = preview({}, own.env);
    const engines = { web: pageEngine('echo hello') };
    const environment = await app.up({ engines, expose: { web: { port: 'http', cors: { origins: '*' } } } });
    const { namespace } = environment;
    const labels = async () => (await kubectlJson('get', 'namespace', namespace)).metadata.labels;
    expect(await labels()).toMatchObject({ team: 'shop', tier: 'low' });
    const [{ spec: policy }] = (await objectsIn(environment, 'networkpolicy')).filter(
      ({ metadata }) => metadata.name === 'slipway-defaults',
    );
    expect(policy.egress.at(-1).ports).toContainEqual({ protocol: 'TCP', port: 6443 });

    const asController = ['-n', namespace, '--field-manager=controller'];
    await kubectl('annotate', 'ingress', '--all', ...asController, 'ingress.kubernetes.io/backends={}');
    await kubectl('annotate', 'service', 'web', ...asController, 'external-dns.kubernetes.io/owner=x');
    await kubectl('label', 'namespace', namespace, '--field-manager=controller', 'network=closed');
    expect(await app.up({ engines, expose: { web: { port: 'http' } } })).toMatchObject({ status: 'ready' });

    const patch = (metadata: object) =>
      own.confined.client.text({
        method: 'PATCH',
        path: `/api/v1/namespaces/${namespace}`,
        query: { dryRun: 'All' },
        contentType: 'application/merge-patch+json',
        body: { metadata },
      });
    const stranger = { manager: 'webhook', operation: 'Update', fieldsType: 'FieldsV1', fieldsV1: { 'f:spec': {} } };
    // The policies tell a webhook's keys by the record of managers, which a caller may send too.
    for (const managedFields of [
      undefined,
      [{}],
      [{ ...stranger, apiVersion: 'v1' }],
      [{ ...stranger, apiVersion: 'a/b/c' }],
    ]) {
      for (const change of [{ network: 'open' }, { network: null }, { other: 'x' }, { team: 'bank' }, { team: null }])
        await expect(patch({ labels: change, managedFields })).rejects.toThrow("may only change Slipway's own labels");
    }

    await asAdmin(own.name, ['install', '--namespace-label=team=bank']);
    expect(await labels()).toMatchObject({ team: 'bank', network: 'closed' });
    expect(await labels()).not.toHaveProperty('tier');
  },
);

test.concurrent(
  "behind a proxy that refuses CI's token, kubeconfig asks for --server, and then trusts the API server's authority",
  async () => {
    using proxy = await startRancherProxy();
    const issue = (...flags: string[]) => slipway(['kubeconfig', ...flags], { env: { KUBECONFIG: proxy.kubeconfig } });
    const [refused, direct, unreachable] = await Promise.all([
      issue(),
      issue('--server', addresses.apiServer),
      // Nothing listens there: it stands for an address that only CI reaches.
      issue('--server', 'https://127.0.0.1:9'),
    ]);
    expect(refused).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining(`--server. Within its own network it is ${addresses.apiServer}`),
    });
    const [{ cluster }] = parse(await kubectl('config', 'view', '--raw', '--kubeconfig', adminKubeconfig)).clusters;
    expect(parse(direct.stdout).clusters[0].cluster).toEqual(cluster);
    expect(parse(unreachable.stdout).clusters[0].cluster).toEqual({ ...cluster, server: 'https://127.0.0.1:9' });
  },
);

test.concurrent(
  "doctor's canary deploys, finds that this cluster enforces no NetworkPolicy, and leaves nothing",
  async () => {
    const own = await installOwn('canary');
    onTestFinished(own.remove);
    const { exitCode, stdout } = await own.run(['doctor', '--canary', '--json']);
    const findings = Object.fromEntries(JSON.parse(stdout).map((finding) => [finding.check, finding]));
    expect({ exitCode, ...findings }).toMatchObject({
      exitCode: 0,
      'dry-run': { level: 'ok' },
      // Where another cluster has this machine's port 80, the URL is confirmed at the load balancer's address.
      canary: { message: expect.stringMatching(/answered through its URL|It answers at/) },
      isolation: { level: 'warning', message: expect.stringContaining('is not enforced'), fix: expect.any(String) },
    });
    expect(await kubectl('get', 'namespaces', '-o', 'name', '-l', `slipway.dev/installation=${own.name}`)).toBe('');
  },
);
