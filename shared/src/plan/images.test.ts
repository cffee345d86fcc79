import { expect, test } from '@jest/globals';
import { setImages } from './images.ts';

const context = {
  target: { identity: { repo: 'acme/shop', pr: 17 } },
  commit: { sha: 'a'.repeat(40) },
  settings: { images: { node: 'node:24-alpine' } },
};

function restartsOnCommit(image) {
  const template = { spec: { containers: [{ name: 'app', image }] } };
  setImages({ metadata: { name: 'app' } }, template, { images: {}, registries: {}, engines: {} }, context, new Set());
  return template.metadata?.annotations['slipway.dev/commit'] !== undefined;
}

test.each(['ghcr.io/acme/shop:1.2', 'ghcr.io/acme/web:latest', 'ghcr.io/acme/web:pr-17', 'ghcr.io/acme/web:17'])(
  'a new commit restarts %s',
  (image) => {
    expect(restartsOnCommit(image)).toBe(true);
  },
);

test.each([
  'postgres:17',
  'redis',
  'nginx:latest',
  'quay.io/keycloak/keycloak:26.1',
  `ghcr.io/acme/shop@sha256:${'0'.repeat(64)}`,
])('a new commit leaves %s running', (image) => {
  expect(restartsOnCommit(image)).toBe(false);
});
