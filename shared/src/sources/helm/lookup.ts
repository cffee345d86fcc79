import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { MANAGER } from '../../kube/labels.ts';
import { type KubeObject, keyOf, type ObjectType } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';

/** The objects of a type that a chart's `lookup` finds: the one with this name, or all. */
export type Lookup = (type: ObjectType, name?: string) => Promise<KubeObject[]>;

/** Answers a chart from the environment's namespace, without what Slipway itself keeps there. */
export class EnvironmentLookup {
  /** The values of the Secrets that the chart has read. */
  readonly secrets = new Set<string>();
  /** Of those, the ones that a job or an operator made, which nothing else would mask. */
  readonly foreignSecrets = new Set<string>();
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #declared?: Set<string>;
  readonly #answers = new Map<string, Promise<KubeObject[]>>();

  /** `deployed` are the objects of the revision in place. Without one there is nothing to find. */
  constructor(client: KubeClient, namespace: string, deployed?: PlannedObject[]) {
    this.#client = client;
    this.#namespace = namespace;
    this.#declared = deployed && new Set(deployed.filter(({ origin }) => origin).map(({ object }) => keyOf(object)));
  }

  readonly find: Lookup = (type, name) => {
    const key = JSON.stringify([type.apiVersion, type.kind, name]);
    if (!this.#answers.has(key)) this.#answers.set(key, this.#read(type, name));
    return this.#answers.get(key)!;
  };

  async #read(type: ObjectType, name?: string): Promise<KubeObject[]> {
    const declared = this.#declared;
    if (!declared) return [];
    const selection = { ...type, namespace: this.#namespace };
    const reading = name
      ? this.#client.get({ ...selection, name }).then((object) => (object ? [object] : []))
      : this.#client.list(selection).then(({ items }) => items);
    // A kind that the credential may not read is one that no preview holds.
    const objects = (await reading.catch(ignoring(403, 404))) ?? [];
    const visible = objects.filter((object) => declared.has(keyOf(object)) || !isSlipwaysOwn(object));
    for (const secret of visible.filter((object) => isType(object, TYPES.secret))) {
      for (const encoded of Object.values(secret.data ?? {}) as string[]) {
        const value = Buffer.from(encoded, 'base64').toString();
        this.secrets.add(value);
        if (!declared.has(keyOf(secret))) this.foreignSecrets.add(value);
      }
    }
    return visible;
  }
}

function isSlipwaysOwn({ metadata }: KubeObject): boolean {
  const managers = metadata.managedFields?.map(({ manager = '' }) => manager) ?? [];
  return [metadata.name, ...managers].some((name) => name === MANAGER || name.startsWith(`${MANAGER}-`));
}
