import { planRevision } from '../../shared/src/plan/plan.ts';
import { planInputOf } from '../harness/plan.ts';

/** Plans a Compose file, or just its services, beside other files. */
export async function planCompose(compose, files = {}, request = {}) {
  const whole = typeof compose === 'string' || 'services' in compose ? compose : { services: compose };
  const input = await planInputOf({ 'compose.yaml': whole, ...files }, { request });
  const { revision, notes } = planRevision(input);
  const objects = JSON.parse(JSON.stringify(revision.objects.map(({ object }) => object)));
  const podOf = (name: string) =>
    objects.find(({ metadata, spec }) => metadata.name === name && spec?.template).spec.template.spec;
  return {
    spec: input.spec,
    objects,
    podOf,
    endpoints: revision.summary.endpoints,
    notes: notes.join('\n'),
    envOf: (name: string) =>
      Object.fromEntries((podOf(name).containers[0].env ?? []).map((each) => [each.name, each.value ?? 'secret'])),
    claims: objects.filter(({ kind }) => kind === 'PersistentVolumeClaim').map(({ metadata }) => metadata.name),
  };
}

/** The lines with which such a file is refused. */
export function refusalOf(compose, files = {}, request = {}) {
  return planCompose(compose, files, request).then(
    () => ['It was accepted.'],
    (error: Error) => error.message.split('\n'),
  );
}
