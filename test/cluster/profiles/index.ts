import { eks } from './eks.ts';
import { autopilot, gkeGateway, gkeIngress } from './gke.ts';
import { kyverno } from './kyverno.ts';
import { openshift } from './openshift.ts';
import { rancher } from './rancher.ts';

export { applyProfile } from './profile.ts';

export const PROFILES = {
  rancher,
  autopilot,
  'gke-ingress': gkeIngress,
  'gke-gateway': gkeGateway,
  eks,
  openshift,
  kyverno,
};
