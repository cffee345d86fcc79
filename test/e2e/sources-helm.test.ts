import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { isAlive, openShop, shaOf } from '../fixtures/action/shop.ts';
import { images, kubectl, kubectlApply, kubectlJson } from '../harness/cluster.ts';
import { podsOf, preview } from '../harness/preview.ts';
import { get, repository } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';
import { HelmOracle } from '../sources/helm-oracle.ts';

const chartFile = (name: string) => ({ apiVersion: 'v2', name, version: '1.0.0' });
const secretIn = async (namespace: string, name: string) => {
  const { data } = await kubectlJson<{ data: object }>('get', 'secret', name, '-n', namespace);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
};

const APP = `
{{- $old := (lookup "v1" "Secret" .Release.Namespace "auth").data | default dict }}
{{- $password := get $old "password" | b64dec | default (randAlphaNum 16) }}
apiVersion: v1
kind: Secret
metadata: { name: auth }
stringData:
  password: {{ $password | quote }}
  basic: {{ printf "%s:%s" .Values.user $password | b64enc | quote }}
  bare: {{ randAlphaNum 16 | quote }}
  {{- if .Release.IsUpgrade }}
  hash: {{ $password | sha256sum | quote }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: "release-{{ .Release.Revision }}" }
data:
  release: {{ omit .Release "Namespace" | toJson | quote }}
  cluster: "{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"
  found: {{ (lookup "v1" "ConfigMap" .Release.Namespace "by-hook").data | toJson | quote }}
{{- if .Release.IsInstall }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: install-only }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: by-policy, annotations: { helm.sh/resource-policy: keep } }
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: by-hook, annotations: { helm.sh/hook: pre-install } }
data: { user: {{ .Values.user }} }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: on-upgrade, annotations: { helm.sh/hook: post-upgrade } }
data: { user: {{ .Values.user }} }
---
apiVersion: v1
kind: Service
metadata: { name: app }
spec: { type: NodePort, selector: { app: app }, ports: [{ name: a, port: 80 }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: app }
spec: { maxUnavailable: 1, selector: { matchLabels: { app: app } } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: app }
spec:
  selector: { matchLabels: { app: app } }
  template:
    metadata: { labels: { app: app }, annotations: { roll: {{ randAlphaNum 5 | quote }} } }
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: ${images.busybox}
          command: [sleep, '600']
          env: [{ name: DEPLOYED, value: {{ now | quote }} }]
          volumeMounts:
            - { name: scratch, mountPath: /one, subPath: first }
            - { name: scratch, mountPath: /two, subPath: second }
      volumes: [{ name: scratch, emptyDir: {} }]
`;

const LATE = `
apiVersion: v1
kind: ConfigMap
metadata: { name: late, annotations: { helm.sh/hook: post-install } }
data: { release: "{{ .Release.Revision }} {{ .Release.IsInstall }}" }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: late }
`;

test.concurrent('charts install and upgrade as with Helm, but for what the docs list', async () => {
  await using app = preview({
    'app/Chart.yaml': chartFile('app'),
    'app/templates/all.yaml': APP,
    'late/Chart.yaml': chartFile('late'),
    'late/templates/all.yaml': LATE,
  });
  const oracle = new HelmOracle();
  onTestFinished(() => oracle.close());
  const deploy = async (user: string, charts: string[]) => {
    const [environment] = await Promise.all([
      app.up({ sources: charts.map((chart) => ({ helm: { chart, set: { user } } })) }),
      ...charts.map((chart) => oracle.upgrade(chart, join(app.cwd, chart), [`--set=user=${user}`])),
    ]);
    const { objects, unlisted } = await oracle.compare(environment.namespace);
    expect(unlisted).toEqual([]);
    expect(objects).toBeGreaterThan(7);
    return environment;
  };

  const first = await deploy('alice', ['app']);
  const [before, pods] = await Promise.all([secretIn(first.namespace, 'auth'), podsOf(first)]);
  expect((await app.up()).changes).toEqual({ created: [], updated: [], removed: [] });
  expect(await podsOf(first)).toEqual(pods);

  await deploy('bob', ['app', 'late']);
  const digest = await crypto.subtle.digest('SHA-256', Buffer.from(before.password));
  expect(await secretIn(first.namespace, 'auth')).toEqual({
    ...before,
    basic: btoa(`bob:${before.password}`),
    hash: Buffer.from(digest).toString('hex'),
  });
});

test.concurrent("a chart's lookup finds its environment's objects, and nothing of Slipway's or of others", async () => {
  const template = `
apiVersion: v1
kind: ConfigMap
metadata: { name: seen }
data:
  secrets: "{{ range (lookup "v1" "Secret" "" "").items }}{{ .metadata.name }} {{ end }}"
  state: "{{ lookup "v1" "Secret" .Release.Namespace "slipway-state" | len }}"
  elsewhere: "{{ lookup "v1" "ConfigMap" "default" "kube-root-ca.crt" | len }} {{ (lookup "v1" "Namespace" "" "").items | len }}"
  copied: "{{ dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace "by-operator") | b64dec }}"`;
  await using app = preview({ 'app/Chart.yaml': chartFile('app'), 'app/templates/all.yaml': template });
  const { namespace } = await app.up({ sources: [{ helm: 'app' }] });
  const metadata = { name: 'by-operator', namespace };
  await kubectlApply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { token: 'neap-tide-41' } });
  await app.up(undefined, ['--sha', 'b'.repeat(40)]);
  expect(await kubectlJson('get', 'configmap', 'seen', '-n', namespace)).toHaveProperty('data', {
    secrets: 'by-operator ',
    state: '0',
    elsewhere: '0 0',
    copied: 'neap-tide-41',
  });
  expect((await app.run('plan', ['--sha', 'b'.repeat(40)])).stdout).toMatch(/copied: .?\*\*\*/);
});

test.concurrent('a chart with PostgreSQL keeps its password and its data from opened to merged', async () => {
  const workspace = repository({
    'slipway.yaml': { sources: [{ helm: { chart: 'ledger', set: { commit: '${{ pr.sha }}' } } }] },
  });
  cpSync(join(import.meta.dirname, '../fixtures/sources/ledger'), join(workspace, 'ledger'), { recursive: true });
  const shop = await openShop();
  const run = async (event) => {
    const result = await shop.run(event, {}, { workspace });
    expectWithNote(result.exitCode, result.log).toBe(0);
    return result;
  };

  const opened = await run(shop.pull.opened);
  const { namespace } = opened.outputs;
  const { password } = await secretIn(namespace, 'db');
  // Through the pod's own address, where the database asks for the password.
  const sql = (query: string) =>
    kubectl(
      'exec',
      '-n',
      namespace,
      'db-0',
      '--',
      'sh',
      '-c',
      `psql postgres://postgres:${password}@$(hostname -i) -Atc "${query}"`,
    );
  await sql("insert into entries values ('by a reviewer')");

  const pushed = await run(await shop.pull.push());
  expect(await secretIn(namespace, 'db')).toEqual({ password });
  expect((await sql('select * from entries')).split('\n')).toEqual([
    `seeded by ${shaOf(shop.pull.opened)}`,
    'by a reviewer',
    'revision 2',
  ]);
  expect(opened.masked).toContain(password);
  expect(JSON.stringify([opened.log, pushed.log, pushed.summary, await shop.comment()])).not.toContain(password);

  await run(await shop.pull.merge());
  expect(await isAlive(namespace)).toBe(false);
});

test.concurrent('manifests of two namespaces keep their pods apart, and call their own Services', async () => {
  const server = (name: string, namespace: string, script: string) => {
    const command = ['sh', '-c', `${script} > /tmp/index.html; exec httpd -f -p 8080 -h /tmp`];
    const container = {
      name,
      image: images.busybox,
      command,
      readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
    };
    const template = {
      metadata: { labels: { app: 'server' } },
      spec: { terminationGracePeriodSeconds: 0, containers: [container] },
    };
    const metadata = { name, namespace };
    return [
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata,
        spec: { selector: { matchLabels: { app: 'server' } }, template },
      },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: { app: 'server' }, ports: [{ port: 8080 }] } },
    ];
  };
  const call =
    'until reply=$(timeout 5 wget -qO- http://admin.back:8080); do sleep 0.2; done; echo "shop, after $reply"';
  const items = [...server('shop', 'front', call), ...server('admin', 'back', 'echo admin')];
  await using app = preview({ 'k8s.yaml': { apiVersion: 'v1', kind: 'List', items } });
  const { endpoints } = await app.up({ sources: [{ manifests: 'k8s.yaml' }], expose: { shop: { port: 8080 } } });
  const replies = await Promise.all(Array.from({ length: 12 }, () => get(endpoints.shop.url)));
  expect(new Set(replies.map(({ body }) => body.trim()))).toEqual(new Set(['shop, after admin']));
});
