import { type KubeObject } from '../kube/object.ts';
import { ANNOTATION } from '../kube/labels.ts';
import { datastoreOf } from '../images/datastores.ts';
import { overrideKey } from '../images/overrides.ts';
import { isSideloaded, parseImage } from '../images/reference.ts';
import type { Spec } from '../config/spec.ts';
import type { PlanContext } from '../config/context.ts';
import { containersOf, podSpecOf, type PodTemplate, templateOf } from '../kube/workloads.ts';
import { suggest } from '../config/problems.ts';
import { InputError } from '../model/errors.ts';
import type { Pass } from './draft.ts';
import { IMAGE_SEED_CONTAINER } from './volume-seed.ts';

const RELEASE_TAG = /^v?\d+(\.\d+)*([-_][a-z][-.\w]*)?$/i;

export const overrideImages: Pass = (draft, input) => {
  const { spec } = input;
  const used = new Set<string>();
  const workloads = draft.objects.map(({ object }) => object).filter(templateOf);
  for (const workload of workloads) setImages(workload, templateOf(workload)!, spec, input, used);

  const inUse = new Set(workloads.flatMap((workload) => podSpecOf(workload)!.containers?.map(({ image }) => image)));
  const unused = Object.keys(spec.images).find((key) => !used.has(key) && !inUse.has(spec.images[key]));
  // A misspelt override would quietly preview the old code.
  if (unused) {
    const names = workloads.map(({ metadata }) => metadata.name);
    throw new InputError(`The image override "${unused}" matches no engine and no image.${suggest(unused, names)}`);
  }
  draft.notes.push(...[...used].map((key) => `The image of ${key} is ${spec.images[key]}.`));
};

/** Applies overrides, and ties the pods to the commit if that may have rebuilt their image. */
export function setImages(
  workload: KubeObject,
  template: PodTemplate,
  spec: Spec,
  context: PlanContext,
  used: Set<string>,
): void {
  const stated = workload.metadata.annotations?.[ANNOTATION.rebuilt];
  for (const [index, container] of containersOf(template.spec).entries()) {
    const key = overrideKey(spec.images, container.image ?? '', index ? undefined : workload.metadata.name);
    if (key) used.add(key);
    const image = (container.image = key ? spec.images[key] : container.image) ?? '';
    const isRebuilt =
      stated && (index === 0 || stated === 'false') ? stated === 'true' : looksRebuilt(image, Boolean(key), context);
    const { registry, path, tag, digest } = parseImage(image);
    const { sha } = context.commit;
    if (!isRebuilt || digest || (sha && tag?.includes(sha.slice(0, 7)))) continue;

    const isPullable = !isSideloaded(registry) && (registry !== 'docker.io' || path.includes('/'));
    // A chart's stock IfNotPresent would keep the last commit's image.
    const isChosen =
      container.imagePullPolicy === 'Never' || (container.imagePullPolicy && workload.metadata.name in spec.engines);
    if (!isChosen) container.imagePullPolicy = isPullable ? 'Always' : 'IfNotPresent';
    if (sha) (template.metadata ??= {}).annotations = { ...template.metadata.annotations, [ANNOTATION.commit]: sha };
  }
  const [main] = template.spec.containers;
  for (const container of containersOf(template.spec)) {
    if (container.name === IMAGE_SEED_CONTAINER)
      Object.assign(container, { image: main!.image, imagePullPolicy: main!.imagePullPolicy });
    if (isSideloaded(parseImage(container.image ?? '').registry)) container.imagePullPolicy ??= 'IfNotPresent';
  }
}

/** In doubt, yes: a needless restart costs seconds, where old code under a new commit misleads a reviewer. */
function looksRebuilt(image: string, isOverridden: boolean, { target: { identity }, settings }: PlanContext): boolean {
  const { registry, path, tag = 'latest' } = parseImage(image);
  const name = identity.repo.toLowerCase().split('/').at(-1)!;
  if (image === settings.images.node) return false;
  // Pull request 17 did not build postgres:17.
  if ((tag === String(identity.pr) && !datastoreOf(image)) || /\bpr-?\d/.test(tag)) return true;
  if (path.split('/').some((part) => part === name || part.startsWith(`${name}-`))) return true;
  if (datastoreOf(image)) return false;
  if (isOverridden) return true;
  const isOfficial = registry === 'docker.io' && !path.includes('/');
  return !RELEASE_TAG.test(tag) && !isOfficial;
}
