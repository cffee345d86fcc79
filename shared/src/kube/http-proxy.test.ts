import { expect, test } from '@jest/globals';
import { stubEnv } from '../../../test/jest/extensions.ts';
import { proxyFor } from './http-proxy.ts';

test.each([
  ['10.0.0.0/8', 'https://10.2.3.4:6443', false],
  ['10.0.0.0/8', 'https://11.2.3.4:6443', true],
  ['10.2.3.4/16', 'https://10.2.9.9', false],
  ['10.0.0.0/99', 'https://10.2.3.4', true],
  ['fd00::/8', 'https://[fd12::1]:6443', false],
  ['[fd12:0::1]:6443', 'https://[fd12::1]:6443', false],
  ['10.2.3.4', 'https://10.2.3.4:6443', false],
  ['10.2.3.4:443', 'https://10.2.3.4:6443', true],
  ['corp.test', 'https://api.k8s.corp.test', false],
  ['corp.test', 'https://corp.test', false],
  ['corp.test', 'https://notcorp.test', true],
  ['.corp.test', 'https://corp.test', true],
  ['*.corp.test', 'https://api.corp.test', false],
  ['other.test, CORP.test:443', 'https://api.corp.test', false],
  ['other.test,*', 'https://api.corp.test', false],
  [',', 'https://api.corp.test', true],
])('with NO_PROXY=%s, whether %s goes through the proxy is %s', (list, url, isProxied) => {
  stubEnv({ HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: list });
  expect(proxyFor(new URL(url))).toBe(isProxied ? 'http://proxy.test:3128' : undefined);
});
