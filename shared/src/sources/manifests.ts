import path from 'node:path';
import { InputError, type SourcePosition } from '../model/errors.ts';
import type { KubeObject } from '../kube/object.ts';
import type { PlannedObject } from '../config/context.ts';
import type { Checkout } from '../config/checkout.ts';
import { isMapping, readDocuments } from './documents.ts';
import { checkShape } from './shape.ts';

const MAX_TOTAL_BYTES = 16 * 1024 * 1024;
const MANIFEST = /\.(ya?ml|json)$/i;
export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The objects of a file, or of the YAML and JSON files below a folder. */
export async function readManifests(
  checkout: Checkout,
  source: string,
  from: SourcePosition,
): Promise<PlannedObject[]> {
  const entry = await checkout.entry(source, from);
  const isShown = (file: string): boolean => !/(^|\/)\./.test(path.posix.relative(entry.file, file));
  const files = entry.isFolder
    ? (await checkout.walk(source, from)).filter(({ file }) => MANIFEST.test(file) && isShown(file))
    : [entry];
  for (const { file } of files) {
    const name = path.posix.basename(file);
    const kind = KUSTOMIZATIONS.includes(name) ? 'kustomize' : name === 'Chart.yaml' && 'helm';
    if (kind) throw new InputError({ ...from, message: `${file} is not a manifest. Name its folder under "${kind}".` });
  }
  if (files.reduce((total, { size }) => total + size, 0) > MAX_TOTAL_BYTES) {
    throw new InputError({ ...from, message: `${source} is larger than the limit of 16 MiB.` });
  }
  const objects: PlannedObject[] = [];
  const budget = { weight: 0 };
  for (const { file } of files) objects.push(...parseObjects(await checkout.text(file, from), file, budget));
  if (!objects.length) throw new InputError({ ...from, message: `${source} holds no Kubernetes objects.` });
  return objects;
}

/** The objects in a text, with each `List` taken apart. */
export function parseObjects(text: string, file: string, budget?: { weight: number }): PlannedObject[] {
  return readDocuments(text, file, 'kubectl', budget).flatMap(({ value, where }) => {
    const unpack = (item: unknown, at: PropertyKey[]): PlannedObject[] => {
      const refusal = (key: string[], message: string): InputError =>
        new InputError({ ...where([...at, ...key]), message });
      if (!isMapping(item) || typeof item.apiVersion !== 'string' || typeof item.kind !== 'string') {
        throw refusal([], 'This is not a Kubernetes object: it needs "apiVersion" and "kind".');
      }
      if (item.kind.endsWith('List') && 'items' in item) {
        return [item.items ?? []].flat().flatMap((inner, index) => unpack(inner, [...at, 'items', index]));
      }
      const metadata = isMapping(item.metadata) ? item.metadata : {};
      // An apply needs a name, and a fixed one lets the next revision replace the object.
      const name =
        metadata.name ?? (typeof metadata.generateName === 'string' ? metadata.generateName.replace(/[-.]$/, '') : '');
      if (typeof name !== 'string' || !name)
        throw refusal(['metadata', 'name'], `This ${item.kind} needs a "metadata.name" that is text.`);
      checkShape(item, (inner) => where([...at, ...inner]));
      return [
        {
          object: tidy({ ...item, metadata: { ...metadata, name } }),
          origin: where(at),
        },
      ];
    };
    return unpack(value, []);
  });
}

/** A copy that shares no part with another through an alias, and has no empty fields, which kubectl leaves out too. */
function tidy(object: Record<string, unknown>): KubeObject {
  const copy = (node: unknown, holdsText: boolean): unknown => {
    if (Array.isArray(node)) return node.map((item) => copy(item, false));
    if (!isMapping(node)) return node;
    const entries = Object.entries(node).filter(([, value]) => value !== null || holdsText);
    return Object.fromEntries(
      entries.map(([key, value]) => [key, copy(value ?? '', node === object && /^(data|stringData)$/.test(key))]),
    );
  };
  return copy(object, false) as KubeObject;
}
