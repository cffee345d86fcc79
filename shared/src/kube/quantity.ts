import type { V1PodSpec } from '@kubernetes/client-node';
import { findSuffix, quantityToScalar } from '@kubernetes/client-node/dist/util.js';

export interface Amounts {
  cpu: number;
  memory: number;
}

/** Cores or bytes. What isn't a quantity counts as 0, and is the API server's to refuse. */
export function amountOf(quantity: string | number | undefined): number {
  try {
    // The library takes no fraction before a unit, as in 1.5Gi.
    const text = String(quantity ?? 0);
    return parseFloat(text) * Number(quantityToScalar(`1${findSuffix(text)}`)) || 0;
  } catch {
    return 0;
  }
}

/** What the scheduler reserves for a pod. */
export function requestsOf(pod: V1PodSpec, defaults: Record<keyof Amounts, string>): Amounts {
  const inits = pod.initContainers ?? [];
  const running = [...(pod.containers ?? []), ...inits.filter(({ restartPolicy }) => restartPolicy === 'Always')];
  const total = (resource: keyof Amounts): number => {
    const of = ({ resources }: (typeof running)[number]): number =>
      amountOf(resources?.requests?.[resource] ?? resources?.limits?.[resource] ?? defaults[resource]);
    return Math.max(
      running.reduce((sum, container) => sum + of(container), 0),
      ...inits.map(of),
    );
  };
  return { cpu: total('cpu'), memory: total('memory') };
}
