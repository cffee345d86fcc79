import type { V1Container } from '@kubernetes/client-node';
import { suggest } from '../config/problems.ts';
import type { Spec } from '../config/spec.ts';
import { fullName, overrideKey } from '../images/overrides.ts';
import { containersOf, podSpecOf } from '../kube/workloads.ts';
import { InputError } from '../model/errors.ts';
import type { Pass } from './draft.ts';

/** Finds the containers that run the result of a build, and gives them its image once there is one. */
export const useBuiltImages: Pass = (draft, { spec, builtImages = {} }) => {
  const containers = draft.objects.flatMap(({ object }) =>
    containersOf(podSpecOf(object) ?? { containers: [] }).map((container, index) => ({
      container,
      workload: index ? undefined : object.metadata.name,
    })),
  );
  const named = containers.map(({ container }) => container.image ?? '');
  const matched = new Set(named.map((image) => overrideKey(spec.builds, image)));
  const unused = Object.keys(spec.builds).find((key) => !matched.has(key));
  // A misspelt name would quietly preview the released code.
  if (unused) {
    const images = [...new Set(named.map((image) => image.replace(/(:[^:/]+)?(@.*)?$/, '')))];
    const message = `builds.${unused} matches no image. The workloads run ${images.slice(0, 20).join(', ')}.${suggest(unused, images)}`;
    throw new InputError({ ...spec.where(['builds', unused]), message });
  }

  for (const { container, workload } of containers) {
    if (overrideKey(spec.images, container.image ?? '', workload)) continue;
    const name = buildNameOf(spec, container, workload);
    if (!name) continue;
    const override = overrideKey(spec.images, spec.engines[name]?.image ?? '', name);
    if (!override && !draft.builds.includes(name)) draft.builds.push(name);
    container.image = override ? spec.images[override] : (builtImages[name] ?? container.image);
    // A digest never changes. A chart's "Never" was meant for an image on the developer's own node.
    if (!override) container.imagePullPolicy = 'IfNotPresent';
  }
};

/** The engine whose `build`, or else the key of `builds`, that makes a container's image. */
function buildNameOf({ engines, builds }: Spec, { image = '' }: V1Container, workload?: string): string | undefined {
  if (workload && Object.hasOwn(engines, workload) && engines[workload]!.build) return workload;
  const builder = Object.entries(engines).find(([, one]) => one.build && fullName(one.image) === fullName(image));
  return builder?.[0] ?? overrideKey(builds, image);
}
