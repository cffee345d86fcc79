import { InputError } from '../../model/errors.ts';
import type { ImageFacts } from '../../model/image.ts';
import type { Build } from '../../config/build.ts';
import type { ImageInspector } from '../../images/inspector.ts';
import type { Checkout } from '../../config/checkout.ts';
import type { Project, Service } from './model.ts';
import type { Values } from './variables.ts';

/** One service on its way to becoming an engine. */
export interface Translation {
  /** As Compose knows it. */
  name: string;
  service: Service;
  /** The file's own, or else the override. */
  image: string;
  /** Absent for an image that is pulled. */
  build?: Build;
  inspector: ImageInspector;
  project: Project;
  /** Of the repository. */
  owner: string;
  values: Values;
  checkout: Checkout;
  /** Of the image that will run. Absent where its registry could not be read. */
  facts?: ImageFacts;
  /** Records that a key can't work in a preview, in words that follow the key's name. All are reported together. */
  refuse(key: string, message: string): void;
  /** Reports a difference from Compose, in a sentence that follows the service's name. */
  note(message: string): void;
}

/** `message` follows the key's name. */
export function refusal(
  { name, service: { origins } }: Pick<Translation, 'name' | 'service'>,
  key: string,
  message: string,
): InputError {
  return new InputError({
    ...(origins[key] ?? origins['']),
    message: `services.${name}${key && `.${key}`} ${message}.`,
  });
}
