import { describe, expect, test } from '@jest/globals';
import { planInputOf } from '../../../test/harness/plan.ts';
import { literal } from '../kube/workloads.ts';
import { toYaml } from '../kube/yaml.ts';
import { planRevision } from './plan.ts';
import { SEED_PROGRAM } from './seed-program.generated.ts';

const REPOSITORIES = {
  'engines with a database, a job, secrets and a URL': {
    'slipway.yaml': `
engines:
  web:
    image: registry.test/shop:c0ffee1
    ports: { http: 8080 }
    needs: [migrate]
    env: { DB: 'postgres://app:\${{ generated.db }}@db', KEY: '\${{ secrets.KEY }}', SELF: '\${{ expose.web.url }}' }
    files: { /etc/web.conf: 'workers 2' }
  migrate: { kind: job, image: registry.test/shop:c0ffee1, command: [migrate], needs: [db] }
  db:
    kind: stateful
    image: local.test/postgres:17
    ports: { sql: 5432 }
    env: { POSTGRES_PASSWORD: '\${{ generated.db }}' }
expose:
  web: { port: http }
`,
  },
  'a Compose file': {
    'compose.yaml': `
services:
  web: { image: registry.test/shop:1, ports: ['8080:80'], depends_on: [job_queue], volumes: ['uploads:/uploads'] }
  job_queue: { image: local.test/redis:7 }
volumes: { uploads: {} }
`,
  },
  manifests: {
    'slipway.yaml': 'sources: [{ manifests: k8s.yaml }]\nimages: { registry.test/api: registry.test/api:c0ffee1 }',
    'k8s.yaml': `
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: shop }
spec:
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec: { containers: [{ name: api, image: registry.test/api:1, envFrom: [{ secretRef: { name: api } }] }] }
---
apiVersion: v1
kind: Secret
metadata: { name: api, namespace: shop }
stringData: { TOKEN: from-the-repository }
---
apiVersion: v1
kind: Service
metadata: { name: api, namespace: shop }
spec: { type: NodePort, selector: { app: api }, ports: [{ port: 80, nodePort: 30080 }] }
`,
  },
  'a gate and a chain': {
    'slipway.yaml': `
engines:
  web: { image: registry.test/web:1, ports: { http: 3000 } }
  api: { image: registry.test/api:1, ports: { http: 8080 } }
expose:
  web: { port: http, access: token }
chains:
  - { client: web, server: api, any: [{ element: fault }] }
`,
  },
};
const request = { secrets: { KEY: 'supplied-key', UNUSED: 'never-stored' } };

/** The plan as text, without the programs' code, the hashes that follow from it, and the long list of address ranges. */
function describePlan({ revision, notes }) {
  const objects = revision.objects.map(({ object, after }) => ({
    ...object,
    ...(object.data?.['proxy.cjs'] && { data: "(the proxy's code)" }),
    ...(object.spec?.egress && { spec: { ...object.spec, egress: '(all but the metadata service)' } }),
    ...(after?.length && { after }),
  }));
  const withoutPrograms = JSON.parse(JSON.stringify(objects), (key, value) =>
    value === literal(SEED_PROGRAM) ? '(the seed program)' : value,
  );
  return toYaml([{ notes, summary: revision.summary }, ...withoutPrograms]).replace(
    /(slipway-proxy[-a-z]*-|slipway\.dev\/template: )["']?[0-9a-f]{8,}["']?/g,
    '$1HASH',
  );
}

function deepFreeze(value) {
  if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value) && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

describe.each(Object.entries(REPOSITORIES))('%s', (_, files) => {
  test('gives the golden plan', async () => {
    expect(describePlan(planRevision(await planInputOf(files, { request })))).toMatchSnapshot();
  });

  test('gives the same plan twice, and its input is left as it was', async () => {
    const input = deepFreeze(await planInputOf(files, { request }));
    expect(planRevision(input)).toEqual(planRevision(input));
  });

  test('gives the same revision on the next run, from the secrets that the first kept', async () => {
    const first = planRevision(await planInputOf(files, { request }));
    const state = { ...first.secrets, good: first.revision };
    const second = planRevision(await planInputOf(files, { request, state, seed: 'another' }));
    expect(second.revision.hash).toBe(first.revision.hash);
    expect(second.secrets).toEqual(first.secrets);
  });
});

test('the secrets that a plan uses come out of it, and no others', async () => {
  const [files] = Object.values(REPOSITORIES);
  const { secrets } = planRevision(await planInputOf(files, { request }));
  expect(secrets.kept).toEqual({ 'generated.db': expect.stringMatching(/^[0-9a-f]{32}$/) });
  expect(secrets.masks.toSorted()).toEqual([secrets.kept['generated.db'], 'supplied-key'].sort());

  const other = planRevision(await planInputOf(files, { request, seed: 'another' }));
  expect(other.secrets.kept).not.toEqual(secrets.kept);
});
