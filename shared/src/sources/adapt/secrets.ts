import { TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import { containersOf, podSpecOf } from '../../kube/workloads.ts';
import { replaceTexts } from '../texts.ts';
import type { Note } from './report.ts';

const MIN_LENGTH = 6;

/** Moves variables that a chart filled with a secret into Secrets, and returns those. It reports what it can't move. */
export function confineSecrets(objects: PlannedObject[], secrets: Set<string>, note: Note): PlannedObject[] {
  const values = [...secrets].filter((value) => value.length >= MIN_LENGTH);
  const holdsSecret = (text: string): boolean => values.some((value) => text.includes(value));
  return objects.flatMap(({ object, origin }) => {
    if (!values.length || object.kind === 'Secret') return [];
    const name = `${object.metadata.name}-${object.kind.toLowerCase()}-env`;
    const data: Record<string, string> = {};
    const pod = podSpecOf(object);
    for (const container of pod ? containersOf(pod) : []) {
      // The kubelet expands $(NAME) only in a value that is written in place.
      for (const variable of container.env?.filter(({ value = '' }) => holdsSecret(value) && !value.includes('$(')) ??
        []) {
        const key = `${container.name}.${variable.name}`;
        data[key] = Buffer.from(variable.value!).toString('base64');
        delete variable.value;
        variable.valueFrom = { secretKeyRef: { name, key } };
        note(object, `reads ${variable.name} from a Secret`);
      }
    }
    replaceTexts(object, (text, path) => {
      if (holdsSecret(text) && !path.includes('/annotations/')) {
        note(
          object,
          `holds a secret value in ${path.slice(1).replaceAll('/', '.')}. Slipway masks it, but whoever may read the ${object.kind} can see it`,
        );
      }
      return text;
    });
    return Object.keys(data).length
      ? [{ object: { ...TYPES.secret, metadata: { name, namespace: object.metadata.namespace }, data }, origin }]
      : [];
  });
}
