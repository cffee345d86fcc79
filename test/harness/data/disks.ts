import { posix } from 'node:path';

/**
 * Where a file of a workload's first container lies, as `CLAIM/PATH`, or `nowhere` if it ends with the pod. This follows
 * Kubernetes' rules by itself, so that it can judge the planner.
 */
export function whereIs(revision, engine: string, file: string, pod = 0) {
  const { object } = revision.objects.find(({ object }) => object.metadata.name === engine && object.spec?.template);
  const { containers, volumes = [] } = object.spec.template.spec;
  const mounts = containers[0].volumeMounts ?? [];
  const names = [
    ...volumes.map(({ name }) => name),
    ...(object.spec.volumeClaimTemplates ?? []).map(({ metadata }) => metadata.name),
  ];
  if (new Set(names).size < names.length || mounts.some(({ name }) => !names.includes(name)))
    throw new Error(`${engine} mounts ${JSON.stringify(mounts)}, and has the volumes ${names}`);

  const [mount] = mounts
    .filter(({ mountPath }) => !posix.relative(mountPath, file).startsWith('..'))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  const claim = object.spec.volumeClaimTemplates?.some(({ metadata }) => metadata.name === mount?.name)
    ? `${mount.name}-${engine}-${pod}`
    : volumes.find(({ name }) => name === mount?.name)?.persistentVolumeClaim?.claimName;
  if (!claim) return 'nowhere';
  const isMade = object.spec.volumeClaimTemplates?.some(({ metadata }) => metadata.name === mount.name);
  if (!isMade && !claimsIn(revision).includes(claim)) throw new Error(`Nothing makes the claim ${claim}`);
  return posix.join(claim, mount.subPath ?? '', posix.relative(mount.mountPath, file));
}

/** Where PostgreSQL has its rows. */
export function whereIsRow(revision, engine: string) {
  const { object } = revision.objects.find(({ object }) => object.metadata.name === engine && object.spec?.template);
  const pgdata = object.spec.template.spec.containers[0].env?.find(({ name }) => name === 'PGDATA')?.value;
  return whereIs(revision, engine, `${pgdata ?? '/var/lib/postgresql/data'}/row`);
}

export function claimsIn({ objects }) {
  return objects
    .flatMap(({ object }) => (object.kind === 'PersistentVolumeClaim' ? [object.metadata.name] : []))
    .sort();
}
