import { expect, test } from '@jest/globals';
import { redirectAddresses } from './addresses.ts';
import { Report } from './report.ts';

const object = (kind: string, name: string, namespace: string | undefined, rest: object) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace },
  ...rest,
});

/** The sources have `db` and the headless `peers` in prod, `cache` in no namespace, and an engine `mail`. */
function redirect(subject, { allowed = [], secrets = new Set<string>() } = {}) {
  const objects = [
    object('Service', 'db', 'prod', { spec: { clusterIP: '10.96.0.50' } }),
    object('Service', 'peers', 'prod', { spec: { clusterIP: 'None' } }),
    object('Service', 'cache', undefined, { spec: {} }),
    subject,
  ];
  const report = new Report();
  const planned = objects.map((one) => ({ object: one, origin: { file: 'app.yaml' } }));
  redirectAddresses(planned, { namespace: 'pr', engines: ['mail'], allowed, secrets }, report);
  report.throwIfRefused();
  return subject;
}

const setting = (key: string, value: string, options?: object) =>
  redirect(object('ConfigMap', 'settings', 'prod', { data: { [key]: value } }), options).data[key];

test.each([
  'postgres://app@db.prod.svc.cluster.local/app',
  'postgres://app@db.prod:5432/app',
  'postgres://app:pw@db.prod/app',
  'jdbc:postgresql://db.prod/app',
  'jdbc:oracle:thin:@db.prod:1521',
  'Host=db.prod;Database=app',
  'host=db.prod port=5432',
  'db:\n  host: db.prod\n',
  'db.prod',
  'db.prod.',
  'db.prod.svc.cluster.local.',
  'db.prod.svc.k8s.acme.com',
  'db.prod,db.prod',
  '{"url":"http:\\/\\/db.prod\\/x","lines":"a\\ndb.prod"}',
  'next=postgres%3A%2F%2Fapp%40db.prod%2Fapp',
  'until nc -z db.prod 5432; do sleep 1; done',
  'upstream app { server db.prod; }',
  'peers-0.peers.prod:7000',
  '$(POD).peers.prod.svc',
  '_sql._tcp.db.prod.svc.cluster.local',
  '*.prod.svc.cluster.local',
  '${SERVICE}.prod.svc',
  'redis://cache.prod.svc.cluster.local:6379',
  'smtp://mail.prod:25',
])("%j leads to the preview's own Service", (address) => {
  expect(setting('VALUE', address)).toBe(address.replaceAll('.prod', '.pr'));
});

test.each([
  ['DB.PROD:5432', 'DB.pr:5432'],
  ['redis://cache.staging:6379', 'redis://cache.pr:6379'],
  ['redis://cache.dev:6379', 'redis://cache.pr:6379'],
  ['cache.default.svc', 'cache.pr.svc'],
  ['postgres://10.96.0.50/app', 'postgres://db/app'],
])('%j becomes %j', (address, expected) => {
  expect(setting('VALUE', address)).toBe(expected);
});

test.each([
  ['VALUE', 'https://db.prod.example.com'],
  ['VALUE', 'https://cache.io/docs'],
  ['VALUE', '/etc/app/db.prod'],
  ['VALUE', 'db.prod.yaml'],
  ['VALUE', 'db.prod=true'],
  ['VALUE', 'mydb.prod'],
  ['VALUE', 'const store = cache.default;'],
  ['VALUE', 's3://acme.backups/db'],
  ['VALUE', 'smtp://first.last@smtp.example.com'],
  ['VALUE', 'https://kubernetes.default.svc'],
  ['VALUE', 'https://api.svc.example.com'],
  ['VALUE', '# For example: http://metrics.monitoring.svc:9090'],
  ['VALUE', 'http://db.pr.svc:5432'],
  ['VALUE', 'http://peers-0.peers:7000'],
  ['VALUE', 'https://alerts.xx'],
  ['CONFIG_FILE', 'db.prod'],
  ['VALUE', 'https://billing.shop/pay'],
  ['VALUE', 'https://acme.shop:8443'],
  ['VALUE', 'http://acme.shop/pay'],
  ['VALUE', 'http://billing.acme.shop:8080'],
  ['VALUE', 'http://billing.com:8080'],
  ['VALUE', 'http://acme.de:8080'],
  ['VALUE', 'smtp://acme.shop:2525'],
  ['VALUE', 'billing@acme.shop'],
  ['VALUE', 'host: ${db.host}'],
  ['SITE_HOST', 'acme.shop'],
  ['MAIL_ADDRESS', 'acme.shop:587'],
])('%s: %j stays as it is', (key, value) => {
  expect(setting(key, value)).toBe(value);
});

test.each([
  ['VALUE', 'billing.prod.svc', 'billing.prod'],
  ['VALUE', 'postgres://db.staging.svc.cluster.local/app', 'db.staging'],
  ['VALUE', 'http://billing.prod/pay', 'billing.prod'],
  ['BILLING_HOST', 'billing.prod', 'billing.prod'],
  ['VALUE', 'http://collector.monitoring:4317', 'collector.monitoring'],
  ['VALUE', 'collector.monitoring:4317', 'collector.monitoring'],
  ['VALUE', 'http://billing.shop/pay', 'billing.shop'],
  ['VALUE', 'http://ledger.shop:8080', 'ledger.shop'],
  ['VALUE', 'amqp://app:pw@events.data/jobs', 'events.data'],
  ['VALUE', 'postgres://postgres.qa/app', 'postgres.qa'],
  ['BILLING_HOST', 'billing.shop', 'billing.shop'],
  ['DB_HOST', 'orders-db.staging', 'orders-db.staging'],
  ['VALUE', '10-0-0-7.prod.pod.cluster.local', '10-0-0-7.prod'],
])('%s: %j is refused, unless it is allowed', (key, value, address) => {
  expect(() => setting(key, value)).toThrow(`"allowAddresses: [${address}]"`);
  expect(setting(key, value, { allowed: [address] })).toBe(value);
});

test("a pod's addresses follow in every field, and the names of objects don't", () => {
  const podOf = (namespace: string, ip: string, url: string) => ({
    dnsConfig: { searches: [`${namespace}.svc.cluster.local`] },
    hostAliases: [{ ip, hostnames: ['database'] }],
    volumes: [{ name: 'settings', configMap: { name: 'db.prod' } }],
    containers: [
      {
        name: 'app',
        image: 'db.prod/app',
        args: ['-h', `db.${namespace}`, `--db=db.${namespace}`],
        env: [
          { name: 'STAGE', value: 'prod' },
          { name: 'URL', value: url },
        ],
        readinessProbe: { tcpSocket: { host: `db.${namespace}`, port: 5432 } },
      },
    ],
  });
  const { spec } = redirect(object('Pod', 'db.prod', 'prod', { spec: podOf('prod', '10.96.0.50', 'db.$(STAGE).svc') }));
  expect(spec).toEqual(podOf('pr', 'address-of:db', 'db.pr.svc'));
});

test("an ExternalName follows, and can't lead to a Service that the sources lack", () => {
  const alias = (externalName: string) =>
    redirect(object('Service', 'alias', 'prod', { spec: { type: 'ExternalName', externalName } })).spec.externalName;
  expect(alias('db.prod.svc.cluster.local')).toBe('db.pr.svc.cluster.local');
  expect(alias('db.example.com')).toBe('db.example.com');
  expect(() => alias('db.staging.svc.cluster.local')).toThrow('Service alias names db.staging');
});

test('an encoded secret follows, and is still masked afterwards', () => {
  const secrets = new Set(['postgres://app:pw@db.prod/app']);
  const { data } = redirect(object('Secret', 'db', 'prod', { data: { url: btoa([...secrets][0]) } }), { secrets });
  expect(atob(data.url)).toBe('postgres://app:pw@db.pr/app');
  expect(secrets).toContain(atob(data.url));
});
