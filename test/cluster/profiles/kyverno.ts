// Source: github.com/kyverno/policies: require-labels and require-pod-requests-limits, with a label that it adds
// and one that it wants on namespaces.
// Kyverno applies a rule for pods to their workloads' templates too.
import { containersOf, podOf, type Profile } from './profile.ts';

export const kyverno: Profile = {
  kinds: ['Policy.kyverno.io'],
  mutate({ kind, metadata }) {
    if (['Namespace', 'Service', 'Pod'].includes(kind)) metadata.labels = { ...metadata.labels, foo: 'bar' };
  },
  validate(object) {
    if (object.kind === 'Namespace') return object.metadata.labels.team ? undefined : 'The label `team` is required.';
    const pod = podOf(object);
    if (!pod) return undefined;
    if (!pod.metadata.labels['app.kubernetes.io/name']) return 'The label `app.kubernetes.io/name` is required.';
    const containers = containersOf(object);
    if (!containers.every(({ resources: { requests, limits } }) => requests?.cpu && requests.memory && limits?.memory))
      return 'Every container needs requests, and a memory limit.';
    return undefined;
  },
};
