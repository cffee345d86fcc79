import { replaceReferences } from '../config/references.ts';
import { dockerAuths } from '../images/registry/docker-config.ts';
import { TYPES } from '../kube/resources.ts';
import { podSpecOf } from '../kube/workloads.ts';
import type { Pass } from './draft.ts';

const PULL_SECRET = 'slipway-pull';

/** Gives the credentials of `registries` to every pod, and so also to the gates and proxies that Slipway adds. */
export const addPullSecret: Pass = (draft, { spec, valueOf }) => {
  const logins = Object.entries(spec.registries).map(([host, { username, password }]) => [
    host,
    { username: replaceReferences(username, valueOf), password: replaceReferences(password, valueOf) },
  ]);
  if (!logins.length) return;
  for (const { object } of draft.objects) {
    const pod = podSpecOf(object);
    if (pod && !pod.imagePullSecrets?.some(({ name }) => name === PULL_SECRET))
      (pod.imagePullSecrets ??= []).push({ name: PULL_SECRET });
  }
  const config = JSON.stringify({ auths: dockerAuths(Object.fromEntries(logins)) });
  const data = { '.dockerconfigjson': Buffer.from(config).toString('base64') };
  const metadata = { name: PULL_SECRET };
  draft.objects.unshift({ object: { ...TYPES.secret, metadata, type: 'kubernetes.io/dockerconfigjson', data } });
};
