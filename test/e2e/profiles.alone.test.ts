import { get as httpGet } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { applyProfile, PROFILES } from '../cluster/profiles/index.ts';
import { startRancherProxy } from '../cluster/profiles/rancher.ts';
import { isAlive, openShop, shaOf } from '../fixtures/action/shop.ts';
import { addresses, adminKubeconfig, images, kubectl, kubectlJson } from '../harness/cluster.ts';
import { objectsIn } from '../harness/preview.ts';
import { asAdmin, poolFlags, uniqueName } from '../harness/safety/installation.ts';
import { slipway } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

const TOKEN = 'a-token-for-the-gate';

/** Each start adds its commit to a page on the volume, which is served through the gate and on a TCP port. */
const CONFIG = JSON.stringify({
  vars: { image: images.busybox },
  engines: {
    web: {
      image: '${{ vars.image }}',
      command: [
        'sh',
        '-c',
        'echo ${{ pr.sha }} >>/data/index.html && httpd -p 8081 -h /data && httpd -p 8080 -h /data && trap exit TERM; sleep 9999 & wait',
      ],
      ports: { http: 8080, raw: 8081 },
      volumes: { data: { path: '/data', type: 'persistent' } },
    },
  },
  expose: {
    web: { port: 'http', token: '${{ secrets.TOKEN }}' },
    raw: { service: 'web', port: 'raw', protocol: 'tcp' },
  },
});

const KYVERNO = [
  '--namespace-label=team=shop',
  '--pod-label=app.kubernetes.io/name=preview',
  '--default-limit=memory=256Mi',
];
const OWN_NODES = ['--toleration=dedicated=previews:NoSchedule', '--node-selector=karpenter.sh/nodepool=previews'];

const finding = (check: string, level: string, message: RegExp, fix: RegExp) =>
  expect.objectContaining({ check, level, message: expect.stringMatching(message), fix: expect.stringMatching(fix) });

/** Makes the stored router what a version that did not know it would have stored. */
async function forgetDialect(namespace: string) {
  const { data } = await kubectlJson('get', 'secret', 'slipway-settings', '-n', namespace);
  const settings = JSON.parse(atob(data['settings.json']));
  settings.exposure.router.dialect = 'other';
  const patch = JSON.stringify({ data: { 'settings.json': btoa(JSON.stringify(settings)) } });
  await kubectl('patch', 'secret', 'slipway-settings', '-n', namespace, '-p', patch);
}

async function dropRancherRight(namespace: string) {
  const role = `slipway.${namespace}.cluster`;
  const { rules } = await kubectlJson('get', 'clusterrole', role);
  const patch = JSON.stringify({ rules: rules.filter(({ verbs }) => !verbs.includes('updatepsa')) });
  await kubectl('patch', 'clusterrole', role, '-p', patch);
}

const reinstall =
  (...flags: string[]) =>
  (namespace: string) =>
    asAdmin(namespace, ['install', ...flags]);
const unknownRouter = finding('dialect', 'warning', /routes are written for "other"/, /slipway install/);

/** `flags` are all that the operator gives. `withhold` takes a fix away, and doctor must then have `findings`. */
const EACH = [
  {
    profiles: ['rancher'],
    withhold: dropRancherRight,
    findings: [finding('dry-run', 'problem', /Namespace.*rancher\.cattle\.io/, /updatepsa.*slipway install/)],
  },
  {
    profiles: ['autopilot'],
    withhold: reinstall('--no-autoscaled'),
    findings: [finding('platform', 'warning', /GKE Autopilot/, /install --autoscaled/)],
  },
  { profiles: ['gke-ingress'], flags: ['--ingress-class=gce'], withhold: forgetDialect, findings: [unknownRouter] },
  { profiles: ['gke-gateway'], flags: ['--gateway=edge/gke'], withhold: forgetDialect, findings: [unknownRouter] },
  {
    profiles: ['eks'],
    flags: ['--ingress-class=alb', ...OWN_NODES],
    withhold: reinstall('--toleration=', '--no-autoscaled', '--ingress-dialect=other'),
    findings: [
      finding('nodes', 'problem', /has the taint dedicated/, /install --toleration dedicated=previews:NoSchedule/),
      finding('platform', 'warning', /Karpenter/, /install --autoscaled/),
      unknownRouter,
    ],
  },
  {
    profiles: ['openshift'],
    flags: ['--ingress-class=openshift-default'],
    withhold: reinstall('--no-assigned-users'),
    findings: [finding('dry-run', 'problem', /Pod.*security context constraint/, /install --assigned-users/)],
  },
  {
    profiles: ['kyverno'],
    flags: KYVERNO,
    withhold: reinstall('--namespace-label='),
    findings: [finding('dry-run', 'problem', /Namespace.*`team` is required/, /install --namespace-label/)],
  },
];

/** What `npm test` has time for: all that can hold on one cluster at once. The last profile's router is used. */
const TOGETHER = {
  profiles: ['rancher', 'autopilot', 'openshift', 'kyverno', 'gke-gateway'],
  flags: ['--gateway=edge/gke', ...KYVERNO],
  withhold: reinstall('--pod-label='),
  findings: [finding('dry-run', 'problem', /`app\.kubernetes\.io\/name` is required/, /install --pod-label/)],
};

const CASES = (process.env.SLIPWAY_PROFILES === 'each' ? EACH : [TOGETHER]).map((one) => ({
  title: one.profiles.join(', '),
  flags: [],
  ...one,
}));

async function succeeded(run) {
  const { exitCode, stdout, stderr } = await run;
  expectWithNote(exitCode, `${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

function pageAt(options: object): Promise<string> {
  return new Promise((resolve, reject) => httpGet(options, (reply) => resolve(text(reply))).on('error', reject));
}

test.each(CASES)(
  'under $title, a pull request is opened, pushed, broken and merged, and doctor names a fix that is withheld',
  async ({ profiles, flags, withhold, findings }) => {
    await using stack = new AsyncDisposableStack();
    let httpPort: number | undefined;
    for (const name of profiles) httpPort = stack.use(await applyProfile(name, PROFILES[name])).httpPort ?? httpPort;

    const name = uniqueName('profile');
    const proxy = profiles.includes('rancher') ? stack.use(await startRancherProxy()) : undefined;
    const admin = { env: { KUBECONFIG: proxy?.kubeconfig ?? adminKubeconfig, SLIPWAY_SYSTEM_NAMESPACE: name } };
    const routing = httpPort ? [`--http-port=${httpPort}`, '--router-delay=100ms'] : [];
    const common = ['--domain=preview.localhost', `--node-image=${images.node}`, ...poolFlags(name), ...routing];
    await succeeded(slipway(['install', ...common, ...flags], admin));
    stack.defer(async () => {
      await kubectl('delete', 'namespace', '--wait=false', '-l', `slipway.dev/installation=${name}`);
      await succeeded(asAdmin(name, ['uninstall']));
    });
    const kubeconfig = await succeeded(
      slipway(['kubeconfig', ...(proxy ? [`--server=${addresses.apiServer}`] : [])], admin),
    );

    const shop = await openShop({ 'slipway.yaml': CONFIG });
    const run = (event, vars = '') => shop.run(event, { kubeconfig, vars, secrets: `TOKEN=${TOKEN}` });
    const opened = await run(shop.pull.opened);
    expectWithNote(opened.outputs.status, opened.log).toBe('ready');
    const { web, raw } = JSON.parse(opened.outputs.endpoints);
    const commits = async () => {
      const router = { host: httpPort ? '127.0.0.1' : addresses.node, port: web.port };
      const gated = await pageAt({ ...router, headers: { host: web.host, 'x-slipway-token': TOKEN } });
      expect(await pageAt({ ...router, headers: { host: web.host } })).not.toContain(shaOf(shop.pull.opened));
      expect(await pageAt({ host: raw.host, port: raw.port })).toBe(gated);
      return [...new Set(gated.trim().split('\n'))];
    };
    expect(await commits()).toEqual([shaOf(shop.pull.opened)]);
    if (profiles.includes('autopilot')) {
      const containers = (await objectsIn(opened.outputs, 'pods')).flatMap(({ spec }) => spec.containers);
      expect(containers.map(({ resources }) => resources.requests.memory)).not.toContain('2Gi');
    }

    const push = await shop.pull.push();
    const pushed = await run(push);
    expectWithNote(pushed.outputs.status, pushed.log).toBe('ready');
    expect(await commits()).toEqual([shaOf(shop.pull.opened), shaOf(push)]);

    const broken = await run(await shop.pull.push(), 'image=local.test/absent:1');
    expectWithNote(broken.outputs.status, broken.log).toBe('rolled-back');
    expect(await commits()).toEqual([shaOf(shop.pull.opened), shaOf(push)]);

    const merged = await run(await shop.pull.merge());
    expectWithNote(merged.exitCode, merged.log).toBe(0);
    expect(await isAlive(opened.outputs.namespace)).toBe(false);
    expect(await kubectl('get', 'service', name, '-n', 'edge', '--ignore-not-found')).toBe('');

    const doctor = async () => JSON.parse((await slipway(['doctor', '--json'], admin)).stdout);
    expect((await doctor()).filter(({ level }) => level !== 'ok')).toEqual([]);
    await withhold(name);
    expect(await doctor()).toEqual(expect.arrayContaining(findings));
  },
  600_000,
);
