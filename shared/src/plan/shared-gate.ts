// What the shared gate is told of a revision: where its hosts lead, and how to stop and start it.
import type { V1DeploymentSpec } from '@kubernetes/client-node';
import type { PlannedObject } from '../config/context.ts';
import { gateSubject, sharedName } from '../kube/installation.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { isHeadless, isService, selects } from '../kube/services.ts';
import { engineKindOf, isScalable, isWorkload, replicasOf, templateHashOf, templateOf } from '../kube/workloads.ts';
import { GATE, type Sleeper } from '../model/shared-gate.ts';
import { storesOf } from './data/stores.ts';
import type { Pass } from './draft.ts';

/** The gate has rights in a preview's namespace only through this binding. */
export const addGateBinding: Pass = (draft, { gateAddress, systemNamespace, spec }) => {
  if (!gateAddress) {
    if (spec.sleepAfter && spec.sleepAfter !== 'never')
      draft.notes.push('"sleepAfter" has no effect until the operator runs `slipway install --sleep-after DURATION`.');
    return;
  }
  const name = sharedName(systemNamespace, 'gate-in-preview');
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name };
  const subjects = [gateSubject(systemNamespace)];
  draft.objects.push({ object: { ...TYPES.roleBinding, metadata: { name: GATE }, roleRef, subjects } });
};

export const planSleep: Pass = (draft, { spec }) => {
  if (!draft.gateRoutes) return;
  const objects = draft.objects.map(({ object }) => object);
  const running = objects.filter((one) => isWorkload(one) && engineKindOf(one) !== 'job' && replicasOf(one) > 0);
  // The gate can't create a Pod or a DaemonSet again, nor run the jobs that would fill an emptied database.
  const fleeting = storesOf(running).flatMap(({ workload, claims }) => (claims.length ? [] : [workload]));
  const stopped = running.filter((workload) => isScalable(workload) && !fleeting.includes(workload));
  const schedules = objects.filter((one) => isType(one, TYPES.cronJob) && !(one.spec as { suspend: boolean }).suspend);
  const needs = needsAmong(stopped, draft.objects);
  draft.gate = {
    ...draft.gateRoutes,
    sleepAfter: spec.sleepAfter,
    sleepers: stopped.map((workload) => sleeperOf(workload, needs(workload), running.length > 1 ? objects : [])),
    schedules: schedules.map(nameOf),
    keptRunning: running.filter((workload) => !stopped.includes(workload)).map(nameOf),
  };
  for (const name of fleeting.map(nameOf))
    draft.notes.push(
      `${name} runs on while the preview is idle: it has no persistent volume, so it would lose its data.`,
    );
};

/** `objects` hold the Services that other engines may call. */
function sleeperOf(workload: KubeObject, needs: string[], objects: KubeObject[]): Sleeper {
  const { apiVersion, kind } = workload;
  const services = objects.filter(isService).filter((one) => selects(one, templateOf(workload)?.metadata?.labels));
  return {
    name: nameOf(workload),
    kind: engineKindOf(workload)!,
    type: { apiVersion, kind },
    template: templateHashOf(workload)!,
    replicas: replicasOf(workload),
    needs,
    isSingle: (workload.spec as V1DeploymentSpec).strategy?.type === 'Recreate',
    services: services.flatMap((service) => {
      const port = service.spec?.ports?.find(({ protocol = 'TCP' }) => protocol === 'TCP')?.port;
      return isHeadless(service) ? [{ name: nameOf(service) }] : port ? [{ name: nameOf(service), port }] : [];
    }),
  };
}

/** A job does not run again, so what needs a migration needs the database behind it. */
function needsAmong(sleepers: KubeObject[], steps: PlannedObject[]): (workload: KubeObject) => string[] {
  const names = new Map(sleepers.map((workload) => [keyOf(workload), nameOf(workload)]));
  const after = new Map(steps.map((step) => [keyOf(step.object), step.after ?? []]));
  return (workload) => {
    const reached = new Set(after.get(keyOf(workload)));
    for (const key of reached) if (!names.has(key)) for (const next of after.get(key) ?? []) reached.add(next);
    return [...reached].flatMap((key) => names.get(key) ?? []);
  };
}

function nameOf({ metadata }: KubeObject): string {
  return metadata.name;
}
