import type { V1ServiceSpec } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import type { KubeObject } from '../kube/object.ts';
import { isHeadless } from '../kube/services.ts';
import { servesDatastore, type SuggestedEndpoint, webServicesIn } from '../sources/exposure.ts';
import { isExposable } from '../sources/routes.ts';
import type { PlanInput } from './draft.ts';

const MAX_SUGGESTED = 12;

/** Why an environment without endpoints has none, with the lines that would give it one. `objects` are the planned ones. */
export function explainNoUrl({ spec, rendered }: PlanInput, objects: KubeObject[]): string {
  const services = objects
    .filter((object) => isExposable(object) && !object.metadata.name.startsWith('slipway-'))
    .filter((service) => !servesDatastore(service, objects))
    .sort((a, b) => Number(isHeadless(a)) - Number(isHeadless(b)));
  const fromSources = rendered.exposure ?? {};
  const reasons = [
    spec.exposeWritten
      ? 'There is no URL, since "expose" is empty.'
      : 'There is no URL, since nothing is under "expose".',
    ...(Object.keys(fromSources).length
      ? ["The sources' own Ingresses, routes and node ports open nothing in a preview."]
      : []),
  ];
  const closed = (spec.closedPorts ?? []).slice(0, MAX_SUGGESTED);
  reasons.push(
    ...new Set(closed.map(({ service, port, reason }) => `Port ${port} of ${service} stays closed: ${reason}.`)),
  );
  const published = closed
    .filter(({ isHttp }) => isHttp)
    .sort((a, b) => Number(b.isLikelyPage ?? true) - Number(a.isLikelyPage ?? true))
    .map(({ service, port }) => [service, { service, port }] as const);
  // Where it is a guess, one endpoint is enough, and port 80 is the likeliest.
  const web = Object.entries(webServicesIn(services)).sort(
    ([, a], [, b]) => Number(b.port === 80) - Number(a.port === 80),
  );
  const guesses = [published, web].map((entries) => Object.fromEntries(entries.slice(0, 1)));
  const choices = [fromSources, ...guesses, firstPortOf(services)];
  const expose = choices.find((choice) => Object.keys(choice).length);
  if (!expose)
    return `${reasons.join(' ')} No engine or Service names a port that a browser could open. Give one, and add to slipway.yaml:\n${stringify({ expose: { NAME: { port: 8080 } } }).trimEnd()}`;
  const shown = Object.fromEntries(Object.entries(expose).slice(0, MAX_SUGGESTED));
  const when = expose === choices.at(-1) ? 'If this port speaks HTTP' : 'To get one';
  return `${reasons.join(' ')} ${when}, add to slipway.yaml:\n${stringify({ expose: shown }).trimEnd()}`;
}

function firstPortOf(services: KubeObject[]): Record<string, SuggestedEndpoint> {
  for (const { metadata, spec } of services) {
    const port = (spec as V1ServiceSpec).ports?.find(({ protocol = 'TCP' }) => protocol === 'TCP')?.port;
    if (port) return { [metadata.name]: { service: metadata.name, port } };
  }
  return {};
}
