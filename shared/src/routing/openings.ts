import { digest } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Backend } from './backends.ts';

type Opening = Pick<Backend, 'selector' | 'protocol' | 'targetPort'>;

/** cert-manager answers HTTP-01 challenges from a pod of its own in the environment's namespace. */
export const ACME_SOLVER: Opening = {
  selector: { 'acme.cert-manager.io/http01-solver': 'true' },
  protocol: 'TCP',
  targetPort: 8089,
};

/** Admits these ports from anywhere: a cloud's load balancer is no pod that a rule could select. */
export function admit(openings: Opening[]): KubeObject[] {
  const policies = openings.map(({ selector, protocol, targetPort }): [string, KubeObject] => {
    const spec = {
      podSelector: { matchLabels: selector },
      policyTypes: ['Ingress'],
      ingress: [{ ports: [{ protocol, port: targetPort }] }],
    };
    const name = `slipway-exposed-${digest(JSON.stringify(spec), 10)}`;
    return [name, { ...TYPES.networkPolicy, metadata: { name }, spec }];
  });
  return [...new Map(policies).values()];
}
