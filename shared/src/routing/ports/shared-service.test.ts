import { expect, test } from '@jest/globals';
import { digest } from '../../kube/names.ts';
import { exposureSettingsSchema } from '../../config/exposure-settings.ts';
import { type Holding, holdingsOf, occupiedOn, withHoldings } from './shared-service.ts';

const l4 = { driver: 'traefik', namespace: 'edge', selector: { app: 'traefik' }, from: 100, to: 109 };
const exposure = (more = {}, pool = {}) =>
  exposureSettingsSchema.parse({ domain: 'preview.example', l4: { ...l4, ...pool }, ...more });
const holding: Holding = {
  id: digest('a'),
  namespace: 'preview-a',
  uid: 'u',
  endpoint: 'sql',
  protocol: 'tcp',
  port: 100,
};

test("a port or annotation that isn't ours outlives all of ours", () => {
  const service = withHoldings(undefined, [holding], exposure())!;
  const smtp = { name: 'smtp', protocol: 'TCP', port: 101, targetPort: 25 };
  service.spec!.ports!.push(smtp);
  service.metadata.annotations!['cloud.example/id'] = '7';
  expect(holdingsOf(service)).toEqual([holding]);
  expect(occupiedOn(service)).toMatchObject([{ port: 101, by: expect.stringContaining('smtp') }]);
  const emptied = withHoldings(service, [], exposure())!;
  expect(emptied.spec!.ports).toEqual([smtp]);
  expect(emptied.metadata.annotations).toEqual({ 'cloud.example/id': '7' });
});

test('the Service goes with its last port, unless it is to be kept', () => {
  const service = withHoldings(undefined, [holding], exposure());
  expect(withHoldings(service, [], exposure())).toBeUndefined();
  const kept = withHoldings(service, [], exposure({}, { keep: true }));
  expect(kept!.spec!.ports).toMatchObject([{ name: 'slipway-idle' }]);
  expect(withHoldings(kept, [holding], exposure({}, { keep: true }))!.spec!.ports).toMatchObject([{ port: 100 }]);
});

test('external-dns is asked for a name for the Service, under both of its prefixes', () => {
  expect(withHoldings(undefined, [holding], exposure({ dns: 'external-dns' }))!.metadata.annotations).toMatchObject({
    'external-dns.alpha.kubernetes.io/hostname': 'slipway-ports.preview.example',
    'external-dns.kubernetes.io/hostname': 'slipway-ports.preview.example',
  });
});
