import { BlockList, isIPv4 } from 'node:net';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { planInputOf } from '../../../test/harness/plan.ts';
import { planRevision } from './plan.ts';

// Only the objects are read: nothing here opens a connection.

const web = { image: 'web:1', ports: { http: 8080 }, rbac: { rules: [] } };

async function policiesOf(settings = {}, own: object[] = []) {
  const input = await planInputOf(
    { 'slipway.yaml': { engines: { web }, expose: { web: { port: 8080 } } } },
    { settings },
  );
  input.rendered.objects.push(
    ...own.map((spec, index) => ({
      object: { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: `own-${index}` }, spec },
    })),
  );
  const { revision, notes } = planRevision(input);
  const policies = revision.objects.filter(({ object }) => object.kind === 'NetworkPolicy');
  return { notes, specs: policies.map(({ object }) => object.spec as { egress?; policyTypes? }) };
}

function contains(cidr: string, address: string) {
  const [network, bits] = cidr.split('/');
  if (isIPv4(network!) !== isIPv4(address)) return false;
  const family = isIPv4(address) ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network!, Number(bits), family);
  return list.check(address, family);
}

/** Whether each of Calico, Cilium and AWS's agent lets a pod call this address. */
function verdicts(specs, { address, port, protocol = 'TCP', is = 'outside' }) {
  const rules = specs.flatMap(({ egress = [] }) => egress);
  const peers = rules.flatMap(({ to = [] }) => to);
  const isExcepted = ({ ipBlock }) => ipBlock?.except?.some((cidr) => contains(cidr, address)) ?? false;
  const allows = (blocksMatch: boolean) =>
    rules.some(
      ({ to, ports }) =>
        (!ports || ports.some((one) => one.port === port && one.protocol === protocol)) &&
        (!to ||
          to.some((peer) =>
            peer.ipBlock ? blocksMatch && contains(peer.ipBlock.cidr, address) && !isExcepted(peer) : is === 'pod',
          )),
    );
  return { calico: allows(true), cilium: allows(is === 'outside'), aws: allows(true) && !peers.some(isExcepted) };
}

const everywhere = (verdict: boolean) => ({ calico: verdict, cilium: verdict, aws: verdict });

const METADATA = [
  ...['169.254.169.254', '169.254.169.252', '169.254.170.23', '169.254.42.42', '168.63.129.16', '100.100.100.200'],
  ...['192.0.0.192', 'fd00:ec2::254', 'fd00:ec2::23', 'fd20:ce::254', 'fd00:c1::a9fe:a9fe', 'fd00:42::42'],
  ...['fd00:a9fe:a9fe::1', 'fe80::a9fe:a9fe'],
];

test("no cloud's metadata service is open, whatever egress policies the repository has", async () => {
  const own = [
    { podSelector: {}, egress: [{}] },
    { podSelector: {}, policyTypes: ['Egress'], egress: [{ to: [{ ipBlock: { cidr: '0.0.0.0/0' } }] }] },
  ];
  const { specs, notes } = await policiesOf({}, own);
  expect(specs[0]).toMatchObject({ podSelector: {}, policyTypes: ['Ingress', 'Egress'] });
  for (const address of METADATA) {
    for (const port of [80, 443, 988, 32_526])
      expect({ address, port, ...verdicts(specs, { address, port }) }).toEqual({ address, port, ...everywhere(false) });
  }
  expect(notes).toContainEqual(expect.stringContaining('own-0 loses its egress rules'));
});

test.each([
  ['NodeLocal DNS', { address: '169.254.20.10', port: 53, protocol: 'UDP', is: 'node' }],
  ["Google's Cloud DNS", { address: '169.254.169.254', port: 53, protocol: 'TCP' }],
  ["OpenShift's DNS pods", { address: '10.128.0.9', port: 5353, protocol: 'UDP', is: 'pod' }],
  ['a pod of another namespace', { address: 'fd00:10:244::5', port: 80, is: 'pod' }],
  ['an API server on a node', { address: '10.0.0.2', port: 6443, is: 'node' }],
  ['a managed API server', { address: '172.16.0.2', port: 443 }],
  ['a database in the same network', { address: '100.100.100.201', port: 5432 }],
  ['the internet by IPv6', { address: '2001:db8::1', port: 443 }],
  ['the internet by NAT64', { address: '64:ff9b::c000:201', port: 443 }],
])('a pod reaches %s', async (_, destination) => {
  expect(verdicts((await policiesOf()).specs, destination)).toEqual(everywhere(true));
});

test('every other IPv4 address is open', async () => {
  const { specs } = await policiesOf();
  const isClosed = (address) => ['169.254.0.0/16', '192.0.0.0/24'].some((cidr) => contains(cidr, address));
  fc.assert(
    fc.property(fc.ipV4(), (address) => verdicts(specs, { address, port: 80 }).aws === !isClosed(address)),
    { seed: 1 },
  );
});

test("an API server's unusual port is opened in place of 6443", async () => {
  const { specs } = await policiesOf({ egress: { apiServerPort: 16_443 } });
  expect(verdicts(specs, { address: '10.0.0.2', port: 16_443, is: 'node' })).toEqual(everywhere(true));
});

test("with --allow-metadata, the only egress rules are the repository's", async () => {
  const own = { podSelector: {}, policyTypes: ['Egress'], egress: [{ ports: [{ port: 53 }] }] };
  const { specs } = await policiesOf({ egress: { allowsMetadata: true } }, [own]);
  expect(specs.filter(({ policyTypes }) => policyTypes.includes('Egress'))).toEqual([own]);
});
