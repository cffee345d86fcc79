import { connect, list, up } from '@slipway/core';
import { describe, expect, test } from '@jest/globals';
import { parse, parseAllDocuments } from 'yaml';
import { adminKubeconfig, kubectl, kubectlApply, kubectlJson, until } from '../harness/cluster.ts';
import { startProxy } from '../harness/proxy.ts';
import { idleApp } from '../harness/safety/app.ts';
import { asAdmin, installOwn, poolFlags, uniqueName } from '../harness/safety/installation.ts';
import { slipway, uniqueRepo } from '../harness/slipway.ts';
import { eventually, onTestFinished } from '../jest/extensions.ts';

const DOMAIN = ['--domain', 'preview.localhost'];
const KINDS =
  'clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,secrets,validatingadmissionpolicies,validatingadmissionpolicybindings';

async function settingsOf(name: string) {
  const secret = await kubectlJson<{ data: Record<string, string> }>('get', 'secret', 'slipway-settings', '-n', name);
  return JSON.parse(atob(secret.data['settings.json']!));
}

/** Whatever has the installation's name in its own, or lies in its namespace. */
async function tracesOf(name: string) {
  const lines = await kubectl(
    'get',
    KINDS,
    '-A',
    '--no-headers',
    '-o',
    'custom-columns=:kind,:metadata.namespace,:metadata.name',
  );
  return lines
    .split('\n')
    .filter((line) => line.includes(name) && !line.endsWith(' default'))
    .map((line) => line.replace(/ +/g, ' '));
}

async function findings(running: ReturnType<typeof slipway>) {
  const { stdout, exitCode } = await running;
  const all = JSON.parse(String(stdout)) as { check: string; level: string }[];
  return { exitCode, ...Object.fromEntries(all.map((finding) => [finding.check, finding])) };
}

const troubled = (level: string, message: RegExp, fix: RegExp) => ({
  level,
  message: expect.stringMatching(message),
  fix: expect.stringMatching(fix),
});

describe('install', () => {
  test.concurrent(
    'a repeat keeps the salt and every setting that it does not name; uninstall waits for the environments, then leaves nothing',
    async () => {
      const own = await installOwn('repeat', {
        pool: true,
        flags: [
          '--max-pods',
          '7',
          '--ttl',
          '2h',
          '--autoscaled',
          '--allow-kind',
          'TraefikService',
          '--allow-cluster-kind',
          'PriorityClass',
        ],
      });
      const before = await settingsOf(own.name);
      expect((await asAdmin(own.name, ['install', '--max-cpu', '2', '--l4', 'none'])).stdout).toContain(
        'Updated the installation',
      );
      const { l4: _pool, ...exposure } = before.exposure;
      expect(await settingsOf(own.name)).toEqual({
        ...before,
        exposure,
        limits: { ...before.limits, pods: 7, cpu: '2' },
        ttl: '2h',
        autoscaled: true,
      });
      expect((await tracesOf(own.name)).filter((line) => / edge |shared-service/.test(line))).toEqual([]);

      await up(own.confined, { identity: { repo: uniqueRepo(), pr: 1 }, directory: idleApp() });
      const [{ name, namespace }] = await list(own.confined);
      const custom = {
        apiVersion: 'traefik.io/v1alpha1',
        kind: 'TraefikService',
        metadata: { name: 'probe', namespace },
        spec: {},
      };
      expect(await own.confined.client.apply(custom, { dryRun: true })).toMatchObject({ kind: 'TraefikService' });
      const unowned = {
        apiVersion: 'scheduling.k8s.io/v1',
        kind: 'PriorityClass',
        metadata: { name: own.name },
        value: 1,
      };
      await expect(own.confined.client.apply(unowned, { dryRun: true })).rejects.toThrow(
        /that a preview's namespace owns/,
      );
      expect(await asAdmin(own.name, ['uninstall'])).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(name),
      });
      expect(await list(own.confined)).toHaveLength(1);

      await own.remove();
      expect(await tracesOf(own.name)).toEqual([]);
      expect(await kubectl('get', 'namespace', own.name, '--ignore-not-found', '--no-headers')).not.toContain('Active');
      expect(await asAdmin(own.name, ['uninstall'])).toMatchObject({
        exitCode: 0,
        stdout: expect.stringContaining('not installed'),
      });
    },
  );

  test.concurrent(
    'what --print gives, applied by kubectl, is a working installation; a rotation ends its earlier tokens',
    async () => {
      const name = uniqueName('gitops');
      onTestFinished(async () => void (await asAdmin(name, ['uninstall'])));
      const { stdout } = await asAdmin(name, ['install', '--print', ...DOMAIN, ...poolFlags(name)]);
      expect(await tracesOf(name)).toEqual([]);
      await kubectlApply(...parseAllDocuments(String(stdout)).map((document) => document.toJS()));

      const issue = async (...flags: string[]) => String((await asAdmin(name, ['kubeconfig', ...flags])).stdout);
      const [lasting, expiring] = [await issue(), await issue('--expires', '1h')];
      const claims = JSON.parse(Buffer.from(parse(expiring).users[0].user.token.split('.')[1], 'base64url').toString());
      expect(claims.exp - claims.iat).toBe(3600);
      const works = async (kubeconfig: string) => {
        const cluster = connect({ kubeconfig, systemNamespace: name });
        return list(cluster)
          .then(
            () => true,
            (error: { code: number }) => (error.code === 401 ? false : Promise.reject(error)),
          )
          .finally(() => cluster.close());
      };
      expect(await Promise.all([lasting, expiring].map(works))).toEqual([true, true]);

      const fresh = await issue('--rotate');
      await until('the old tokens to end', async () => !(await works(lasting)) && !(await works(expiring)), 60);
      expect(await works(fresh)).toBe(true);
    },
  );

  test.concurrent(
    "a namespace that was there before keeps its owner's objects, and a name in use is refused",
    async () => {
      const name = uniqueName('borrowed');
      onTestFinished(async () => void (await kubectl('delete', 'namespace', name, '--wait=false')));
      const account = (called: string) => ({
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata: { name: called, namespace: name },
      });
      await kubectlApply(
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
        account('theirs'),
        account('slipway-deployer'),
      );
      expect(await asAdmin(name, ['install', ...DOMAIN])).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining("is not Slipway's"),
      });
      await kubectl('delete', 'serviceaccount', 'slipway-deployer', '-n', name);
      expect((await asAdmin(name, ['install', ...DOMAIN])).exitCode).toBe(0);
      expect((await asAdmin(name, ['uninstall'])).exitCode).toBe(0);
      expect(await tracesOf(name)).toEqual([`ServiceAccount ${name} theirs`]);
      expect(await kubectl('get', 'namespace', name, '--no-headers')).toContain('Active');
    },
  );

  test.concurrent.each([
    [['--max-memory', 'lots'], '--max-memory must be a quantity'],
    [['--ttl', '9d', '--max-ttl', '1d'], '--ttl 9d is above the longest lifetime, 1d'],
    [['--allow-cluster-kind', 'ClusterRoel'], 'Did you mean "ClusterRole"?'],
    [['--oidc-group', 'system:authenticated'], '--oidc-group must be a name from an OIDC token'],
  ] as const)('%s is refused, and nothing is written', async (flags, message) => {
    const name = uniqueName('refused');
    expect(await asAdmin(name, ['install', ...DOMAIN, ...flags])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
    expect(await kubectl('get', 'namespace', name, '--ignore-not-found')).toBe('');
  });
});

describe('doctor', () => {
  test.concurrent(
    'passes a sound installation, and names a lost right and a lost policy, which install puts back',
    async () => {
      const own = await installOwn('doctor', { pool: true });
      onTestFinished(own.remove);
      const both = () =>
        Promise.all([findings(asAdmin(own.name, ['doctor', '--json'])), findings(own.run(['doctor', '--json']))]);
      const fine = Object.fromEntries(
        ['access', 'rights', 'confinement', 'nodes', 'router', 'dns', 'storage', 'ports'].map((check) => [
          check,
          { level: 'ok' },
        ]),
      );
      expect(await both()).toMatchObject([
        { exitCode: 0, ...fine },
        { exitCode: 0, ...fine },
      ]);

      await kubectl(
        'delete',
        '-n',
        'edge',
        `rolebinding/slipway.${own.name}.ports`,
        `validatingadmissionpolicybinding/slipway.${own.name}.outside`,
      );
      await eventually(both, { timeout: 60_000, interval: 1000 }).toMatchObject([
        {
          exitCode: 1,
          confinement: troubled(
            'problem',
            /lacks ValidatingAdmissionPolicyBinding .*outside, RoleBinding/,
            /slipway install/,
          ),
        },
        {
          exitCode: 1,
          rights: troubled('problem', /may not get services in edge/, /slipway install/),
          confinement: troubled('problem', /write outside previews/, /slipway install/),
        },
      ]);

      await asAdmin(own.name, ['install']);
      await eventually(() => findings(own.run(['doctor', '--json'])), {
        timeout: 60_000,
        interval: 1000,
      }).toMatchObject({ exitCode: 0, ...fine });
    },
  );

  test.concurrent('gives the fix for no installation, no usable node and no default storage class', async () => {
    const list = (...items: object[]) => ({ status: 200, body: { items, metadata: {} } });
    await using proxy = await startProxy({
      kubeconfig: adminKubeconfig,
      intercept: ({ path }) =>
        path.endsWith('/nodes')
          ? list({ metadata: { name: 'one' }, spec: { unschedulable: true } })
          : path.endsWith('/storageclasses')
            ? list({ metadata: { name: 'slow' } })
            : undefined,
    });
    const { exitCode, stdout } = await slipway(['doctor', '--system-namespace', uniqueName('absent')], {
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/problem +installation .*not installed.*\n +Fix: Run `slipway install --domain DOMAIN`/);
    expect(stdout).toMatch(/problem +nodes .*one is cordoned.*\n +Fix: .*--autoscaled/);
    expect(stdout).toMatch(/warning +storage .*\n +Fix: .*kubectl annotate storageclass slow/);
  });

  test.concurrent('stops at a cluster that does not answer', async () => {
    await using proxy = await startProxy({ kubeconfig: adminKubeconfig, intercept: () => 'reset' });
    const found = await findings(slipway(['doctor', '--json'], { env: { KUBECONFIG: proxy.kubeconfig } }));
    expect(found).toEqual({
      exitCode: 1,
      access: { check: 'access', ...troubled('problem', /Could not reach the cluster/, /kubectl/) },
    });
  });
});
