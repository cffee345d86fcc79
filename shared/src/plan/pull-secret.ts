import { replaceReferences } from '../config/references.ts';
import { parseImage } from '../images/reference.ts';
import { dockerAuths } from '../images/registry/docker-config.ts';
import { TYPES } from '../kube/resources.ts';
import { containersOf, podSpecOf } from '../kube/workloads.ts';
import type { Pass } from './draft.ts';

const PULL_SECRET = 'slipway-pull';

/**
 * Gives pull credentials to every pod, and so also to the gates and proxies that Slipway adds: the config's, and the
 * installation's for the registries that this environment pulls from.
 */
export const addPullSecret: Pass = (draft, { spec, settings, valueOf }) => {
  const pods = draft.objects.flatMap(({ object }) => podSpecOf(object) ?? []);
  const hosts = new Set(pods.flatMap(containersOf).map(({ image = '' }) => parseImage(image).registry));
  const installed = Object.entries(settings.pullLogins).filter(([host]) => hosts.has(host));
  const configured = Object.entries(spec.registries).map(([host, { username, password }]) => [
    host,
    { username: replaceReferences(username, valueOf), password: replaceReferences(password, valueOf) },
  ]);
  const logins = [...installed, ...configured];
  if (!logins.length) return;
  for (const pod of pods) {
    if (!pod.imagePullSecrets?.some(({ name }) => name === PULL_SECRET))
      (pod.imagePullSecrets ??= []).push({ name: PULL_SECRET });
  }
  const config = JSON.stringify({ auths: dockerAuths(Object.fromEntries(logins)) });
  const data = { '.dockerconfigjson': Buffer.from(config).toString('base64') };
  const metadata = { name: PULL_SECRET };
  draft.objects.unshift({ object: { ...TYPES.secret, metadata, type: 'kubernetes.io/dockerconfigjson', data } });
};
