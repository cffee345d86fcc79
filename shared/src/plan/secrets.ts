import { isUtf8 } from 'node:buffer';
import type { PlannedObject } from '../config/context.ts';
import type { Spec } from '../config/spec.ts';
import type { KubeObject } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { InputError } from '../model/errors.ts';

/** A larger value is a document, whose every line would be masked wherever it turned up. */
const MAX_MASKED_BYTES = 8192;
/** Each value is searched for in all that is shown, so their number multiplies the time that takes. */
const MAX_VALUES = 2000;

/** The values of the Secrets and secret files that the repository itself declares. */
export function secretsOfRepository({ engines }: Spec, rendered: PlannedObject[], objects: KubeObject[]): string[] {
  const files = Object.values(engines)
    .flatMap((engine) => Object.values(engine.files))
    .flatMap((mount) => ('folder' in mount ? Object.values(mount.folder) : [mount]));
  const values = [
    ...files.filter(({ secret }) => secret).map(({ content }) => Buffer.from(content)),
    ...rendered
      .filter(({ object }) => isType(object, TYPES.secret))
      .flatMap(({ object }) => [
        ...Object.values(object.data ?? {}).map((value) => Buffer.from(String(value), 'base64')),
        ...Object.values(object.stringData ?? {}).map((value) => Buffer.from(String(value))),
      ]),
  ];
  if (!values.length) return [];
  if (values.length > MAX_VALUES) {
    throw new InputError(
      `The repository's Secrets hold ${values.length} values, more than the limit of ${MAX_VALUES}.`,
    );
  }
  // Secrets also hold words such as "postgres" that the other objects say openly.
  const open = JSON.stringify(objects.filter((object) => !isType(object, TYPES.secret)));
  return values
    .filter((bytes) => bytes.length <= MAX_MASKED_BYTES && isUtf8(bytes))
    .map(String)
    .filter((value) => !value.includes('\0') && !open.includes(value.trim()));
}
