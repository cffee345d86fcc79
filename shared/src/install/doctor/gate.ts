import type { Settings } from '../../config/settings.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isRolledOut, readGate } from '../gate/deployment.ts';
import { ok, problem, type Verdict, warning } from './finding.ts';

export async function checkGate(cluster: Cluster, { gate }: Settings): Promise<Verdict> {
  const deployment = await readGate(cluster);
  const look = `\`kubectl -n ${cluster.systemNamespace} describe deployment,pods\` says why.`;
  if (!deployment) return problem('The shared gate is missing, so no URL answers.', 'Repeat `slipway install`.');
  if (!deployment.status?.readyReplicas) return problem('The shared gate has no ready pod, so no URL answers.', look);
  if (!isRolledOut(deployment)) return warning('The shared gate runs, but its last update has not finished.', look);
  return ok(`The shared gate runs.${gate?.sleepAfter ? ` Previews sleep after ${gate.sleepAfter} without use.` : ''}`);
}
