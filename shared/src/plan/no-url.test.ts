import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { planInputOf } from '../../../test/harness/plan.ts';
import { planRevision } from './plan.ts';

const summaryOf = async (files: object) => planRevision(await planInputOf(files)).revision.summary;
const service = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'shop' },
  spec: { selector: { a: 'b' }, ports: [{ port: 7001 }] },
};
const ingress = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name: 'shop' },
  spec: { defaultBackend: { service: { name: 'shop', port: { number: 7001 } } } },
};

test.each([
  [
    'manifests',
    { sources: [{ manifests: 'k8s.yaml' }] },
    { 'k8s.yaml': { apiVersion: 'v1', kind: 'List', items: [service, ingress] } },
    'Ingresses',
  ],
  [
    'engines',
    {
      engines: {
        db: { image: 'postgres:17', ports: { sql: 5432 } },
        shop: { image: 'acme/shop:1', ports: { http: 7001 } },
      },
    },
    {},
    'nothing is under "expose"',
  ],
  [
    'a Compose file',
    { sources: [{ compose: 'compose.yaml' }], expose: {} },
    { 'compose.yaml': { services: { shop: { image: 'acme/shop:1', ports: ['8080:7001'] } } } },
    'Port 7001 of shop stays closed',
  ],
])('%s with no URL: the plan says why, and its lines give one', async (_, config, files, reason) => {
  const { whyNoUrl } = await summaryOf({ 'slipway.yaml': config, ...files });
  expect(whyNoUrl).toContain(reason);
  const lines = parse(whyNoUrl.slice(whyNoUrl.indexOf('\n')));
  const mended = await summaryOf({ 'slipway.yaml': { ...config, ...lines }, ...files });
  expect([Object.keys(mended.endpoints), mended.whyNoUrl]).toEqual([['shop'], undefined]);
});
