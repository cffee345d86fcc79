import type { Problem } from '../../model/errors.ts';
import type { ImageFacts } from '../../model/image.ts';
import type { Build } from '../../config/build.ts';
import type { Checkout } from '../../config/checkout.ts';
import type { ImageInspector } from '../../images/inspector.ts';
import type { Project, Service } from './model.ts';
import type { Values } from './variables.ts';

/** One service on its way to becoming an engine. */
export interface Translation {
  /** As Compose knows it. */
  name: string;
  service: Service;
  /** Its variables, from `env_file` and `environment`. */
  env: Record<string, string>;
  /** The values that the application takes for variables that it isn't given, going by an example file. */
  defaults: Record<string, string>;
  /** The file's own, or else the override. */
  image: string;
  /** The image that will run, unless it is built. */
  pulledImage?: string;
  /** Absent for an image that is pulled. */
  build?: Build;
  /** Of the image that will run. Absent where its registry could not be read. */
  facts?: ImageFacts;
  inspector: ImageInspector;
  project: Project;
  /** As `OWNER/NAME`. */
  repository: string;
  values: Values;
  checkout: Checkout;
  /** Records that a key can't work in a preview, in words that follow the key's name. All are reported together. */
  refuse(key: string, message: string): void;
  /** Reports a difference from Compose, in a sentence that follows the service's name. */
  note(message: string): void;
}

/** `message` follows the key's name. The key `''` stands for the whole service. */
export function problemWith(name: string, { origins }: Service, key: string, message: string): Problem {
  const text = `services.${name}${key && `.${key}`} ${message}`;
  return { ...(origins[key] ?? origins['']), message: /[.?]$/.test(text) ? text : `${text}.` };
}
