import { expect, test } from '@jest/globals';
import { exposureSettingsSchema } from '../config/exposure-settings.ts';
import { chooseSettings } from './options.ts';

const exposure = exposureSettingsSchema.parse({ domain: 'preview.example' });
const choose = (options, previous?, platforms = []) => chooseSettings(options, { exposure, platforms }, previous);

test("the operator's defaults stay until a flag replaces or empties them", () => {
  const first = choose({
    podLabel: ['team=shop'],
    toleration: ['dedicated=previews:NoSchedule', 'acme.example/spot'],
    defaultRequest: ['memory=64Mi'],
    storageClass: 'fast',
  });
  expect(first).toMatchObject({ requests: { cpu: '10m', memory: '64Mi' }, storageClass: 'fast' });
  expect(first.pods.tolerations).toEqual([
    { key: 'dedicated', operator: 'Equal', value: 'previews', effect: 'NoSchedule' },
    { key: 'acme.example/spot', operator: 'Exists' },
  ]);
  expect(choose({}, first)).toEqual(first);
  const emptied = choose({ podLabel: [''], toleration: [''], defaultRequest: [''], storageClass: '' }, first);
  expect(emptied).toEqual({ ...choose({}), salt: first.salt });
});

test.each([
  [{ podLabel: ['team'] }, '--pod-label must be KEY=VALUE'],
  [{ podLabel: ['team=two words'] }, '--pod-label must have a value'],
  [{ nodeSelector: ['a//b=c'] }, '--node-selector must have a key'],
  [{ namespaceLabel: ['pod-security.kubernetes.io/enforce=privileged'] }, 'a key that Slipway sets itself'],
  [{ podAnnotation: ['slipway.dev/template=x'] }, 'a key that Slipway sets itself'],
  [{ toleration: ['dedicated:Never'] }, '--toleration must be a taint'],
  [{ defaultLimit: ['gpu=1'] }, '--default-limit must be cpu=CORES or memory=SIZE'],
  [{ defaultLimit: ['memory=lots'] }, '--default-limit must have an amount'],
])('%j is refused', (options, message) => {
  expect(() => choose(options)).toThrow(message);
});

test("a platform's setting is turned on when it is first found, and the operator's later choice stays", () => {
  const platforms = [{ name: 'Karpenter', needs: { setting: 'autoscaled' } }];
  const found = choose({}, choose({}), platforms);
  expect(found.autoscaled).toBe(true);
  expect(choose({}, choose({ autoscaled: false }, found, platforms), platforms).autoscaled).toBe(false);
});
