import type { V1DeploymentSpec } from '@kubernetes/client-node';
import { routerDelayOf } from '../config/exposure-settings.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { isService, selects } from '../kube/services.ts';
import { templateOf } from '../kube/workloads.ts';
import type { Pass } from './draft.ts';

/** Enough for kube-proxy to follow, and for the gate and waypoints to replace their connections after it. */
const MIN_SECONDS = 3;
const DEFAULT_GRACE_SECONDS = 30;

/**
 * Kubernetes stops an old pod at the moment that it takes it out of its Services, but the router and kube-proxy go on
 * sending requests to it until they have heard. So the pods of a rolling update serve a little longer before they get
 * their SIGTERM. The kubelet does the sleeping, so the image needs no program for it.
 */
export const addDrainDelay: Pass = (draft, { settings }) => {
  const seconds = Math.max(MIN_SECONDS, Math.ceil(routerDelayOf(settings.exposure) / 1000) + 1);
  const objects = draft.objects.map(({ object }) => object);
  const services = objects.filter(isService).filter(({ spec }) => spec?.ports?.length);
  for (const object of objects.filter((one) => isType(one, TYPES.deployment))) {
    const template = templateOf(object);
    if (!template || (object.spec as V1DeploymentSpec).strategy?.type === 'Recreate') continue;
    if (!services.some((service) => selects(service, template.metadata?.labels))) continue;
    const containers = template.spec.containers?.filter(({ lifecycle }) => !lifecycle?.preStop) ?? [];
    for (const container of containers)
      container.lifecycle = { ...container.lifecycle, preStop: { sleep: { seconds } } };
    const { terminationGracePeriodSeconds: grace } = template.spec;
    // The sleep counts towards the grace period, and must not shorten the time that the application has to stop.
    if (containers.length) template.spec.terminationGracePeriodSeconds = (grace ?? DEFAULT_GRACE_SECONDS) + seconds;
  }
};
