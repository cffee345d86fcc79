import pRetry from 'p-retry';
import { ok, problem, type Verdict } from '../../install/doctor/finding.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { withDeadline } from '../../kube/deadline.ts';
import { KubeError } from '../../kube/errors.ts';
import { LABEL } from '../../kube/labels.ts';
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { templateOf } from '../../kube/workloads.ts';
import { planRevision } from '../../plan/plan.ts';
import { createAndLock } from '../create.ts';
import { load } from '../load.ts';
import { render } from '../render.ts';
import { sampleConfig, type Trial, withSample } from './sample.ts';

interface Refusal {
  kind: string;
  message: string;
}

const REINSTALL = 'Have an administrator run `slipway install` again.';

/** The API server passes on a policy's own words, so they are all that there is to go by. The first match counts. */
const FIXES: [pattern: RegExp, fix: (scope: 'namespace' | 'pod') => string][] = [
  [
    /cattle\.io|updatepsa/,
    () => `Rancher wants the right updatepsa on projects.management.cattle.io, which install grants. ${REINSTALL}`,
  ],
  [/security context constraint|fsGroup|runAsUser/i, () => 'Run `slipway install --assigned-users`.'],
  [/ValidatingAdmissionPolicy 'slipway\.|cannot \w+ resource/, () => REINSTALL],
  [/\blabels?\b/i, (scope) => `Run \`slipway install --${scope}-label KEY=VALUE\` with the label that it asks for.`],
  [/\bannotations?\b/i, (scope) => `Run \`slipway install --${scope}-annotation KEY=VALUE\` with what it asks for.`],
  [/\blimits?\b/i, () => 'Run `slipway install --default-limit memory=512Mi`, and add cpu=1 if it asks for that too.'],
  [/nodeSelector|toleration/i, () => 'Run `slipway install --node-selector KEY=VALUE --toleration TAINT`.'],
  [/storage ?class/i, () => 'Run `slipway install --storage-class NAME`.'],
  [
    /\b(images?|registr(y|ies))\b/i,
    () => 'Run `slipway install --node-image IMAGE` with a Node.js image that it allows.',
  ],
];

/**
 * Puts a preview's objects, and the pods that they would make, before the cluster's admission as dry runs. Those need
 * a namespace that exists, so an empty environment is made for them, in the way that a deploy makes one.
 */
export function dryRun(outer: Cluster, trial: Trial): Promise<Verdict> {
  return withSample(outer, trial, sampleConfig(trial, 'token'), (request) =>
    withDeadline(outer, request, async (cluster) => {
      const inputs = await load(cluster, request);
      const { revision } = planRevision(await render(cluster, inputs));
      const objects = revision.objects.map(({ object }) => object);
      const ofNamespace = await refusalsOf('Namespace', async () => {
        await (await createAndLock(cluster, inputs, revision))?.release();
      });
      const refusals = ofNamespace.length ? ofNamespace : await tryObjects(cluster.client, objects);
      if (!refusals.length) return ok(`The cluster admits a preview's ${objects.length} objects, and their pods.`);
      // A policy that refuses one workload refuses them all, so each fix is given once.
      const byFix = new Map(refusals.toReversed().map((refusal) => [fixFor(refusal, cluster), refusal]));
      const causes = [...byFix.values()].map(
        ({ kind, message }) => `The cluster refuses a preview's ${kind}: ${message}`,
      );
      return problem(causes.join('\n'), [...byFix.keys()].join(' '));
    }),
  );
}

async function tryObjects(client: KubeClient, objects: KubeObject[]): Promise<Refusal[]> {
  // A pod is admitted only if its account exists.
  const accounts = objects.filter((object) => isType(object, TYPES.serviceAccount));
  const ofAccounts = await Promise.all(accounts.map((one) => refusalsOf(one.kind, () => client.apply(one))));
  const ofOthers = await Promise.all([
    ...objects.map((object) => refusalsOf(object.kind, () => client.apply(object, { dryRun: true }))),
    ...objects.flatMap(podOf).map((pod) => refusalsOf(pod.kind, () => tryPod(client, pod))),
  ]);
  return [...ofAccounts, ...ofOthers].flat();
}

function podOf(workload: KubeObject): KubeObject[] {
  const template = templateOf(workload);
  const { name, namespace } = workload.metadata;
  return template ? [{ ...TYPES.pod, metadata: { ...template.metadata, name, namespace }, spec: template.spec }] : [];
}

/** Controllers take a moment to give a new namespace its default account, its quota's status, and on OpenShift its ids. */
function tryPod(client: KubeClient, pod: KubeObject): Promise<unknown> {
  return pRetry(() => client.create(pod, { dryRun: true }), {
    retries: 7,
    minTimeout: 100,
    signal: client.signal,
    shouldRetry: ({ error }) =>
      /serviceaccount .* not found|status unknown for quota|unable to find (pre-allocated|annotation)/.test(
        error.message,
      ),
  });
}

async function refusalsOf(kind: string, write: () => Promise<unknown>): Promise<Refusal[]> {
  try {
    await write();
    return [];
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    return [{ kind, message: error.message.replace(/\s+/g, ' ').trim() }];
  }
}

function fixFor({ kind, message }: Refusal, { systemNamespace }: Cluster): string {
  const fix = FIXES.find(([pattern]) => pattern.test(message))?.[1];
  return (
    fix?.(kind === 'Namespace' ? 'namespace' : 'pod') ??
    `Exempt the namespaces with the label ${LABEL.installation}=${systemNamespace} from that policy.`
  );
}
