import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { ignoring } from '../../../shared/src/kube/errors.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import type { Sleeper } from '../../../shared/src/model/shared-gate.ts';
import type { Preview } from './preview.ts';

// The only two changes that the gate may make to a preview's workloads. One that is missing shows as having no pod.

export function scale(
  client: KubeClient,
  { namespace }: Preview,
  sleeper: Sleeper,
  replicas: number,
): Promise<unknown> {
  const ref = { ...sleeper.type, name: sleeper.name, namespace };
  return client.patch(ref, { spec: { replicas } }, 'scale').catch(ignoring(404));
}

export function suspendSchedules(client: KubeClient, { namespace, plan }: Preview, suspend: boolean): Promise<unknown> {
  return Promise.all(
    plan.schedules.map((name) =>
      client.patch({ ...TYPES.cronJob, name, namespace }, { spec: { suspend } }).catch(ignoring(404)),
    ),
  );
}
