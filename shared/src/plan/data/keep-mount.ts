import type { V1DeploymentSpec, V1VolumeMount } from '@kubernetes/client-node';
import { contains } from '../../config/mounts.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podSpecOf, replicasOf } from '../../kube/workloads.ts';
import { cleanPath, databaseOf } from './databases.ts';
import { type ClaimMount, claimBehind, locationIn, locationOn, mountHolding } from './mounts.ts';
import { refuseChange } from './refusal.ts';
import type { Successor } from './successors.ts';
import { addVolume, removeVolumeIfUnused } from './volume-edits.ts';

/** The seconds that an engine with a persistent volume gets to stop. */
const TIME_TO_SAVE = 10;

/**
 * Sees to it that a container finds on a path what it found there before. `mounted` is what all the planned workloads
 * mount. Returns a note for the user if that overrules the config.
 */
export function keepMount(successor: Successor, mounted: ClaimMount[]): string | undefined {
  const { earlier, workload, container } = successor;
  const engine = workload.metadata.name;
  const note = `${engine} keeps the volume ${earlier.claim} at ${earlier.path}, whatever the config now says of that folder, as it holds data. \`slipway reset --engine ${engine}\` drops the data and follows the config.`;
  if (locationIn(workload, container, earlier.path) === locationOn(earlier)) return undefined;

  const replacement = container.volumeMounts?.find(({ mountPath }) => cleanPath(mountPath) === earlier.path);
  const isReplacedByVolume = replacement !== undefined && isWritable(workload, replacement);
  const elsewhere = mounted.filter((mount) => contains(locationOn(mount), locationOn(earlier)));
  const moved = elsewhere.find((mount) => mount.workload === engine && mount.container === container.name);
  if (moved && moved.path !== earlier.path && isReplacedByVolume) {
    refuseChange(
      `${engine} moves the volume ${earlier.claim} from ${earlier.path} to ${moved.path}, and puts another in its place`,
      'If the data should move with it, deploy the move first and the other volume afterwards. If not, undo the move',
      earlier.workload,
    );
  }
  // The data went with its volume, to another path or to the engines that share it.
  if (elsewhere.length && !isReplacedByVolume && (moved || !earlier.database)) return undefined;
  if (earlier.holdsCheckout) return undefined;
  if (replacement && !isReplacedByVolume) {
    refuseChange(
      `${engine} mounts files over ${earlier.path}, where it keeps the volume ${earlier.claim}`,
      'Mount them one by one, or in another folder',
      earlier.workload,
    );
  }

  if (replacement) unmount(successor, replacement);
  const name = addVolume(workload, earlier);
  const mounts = [...(container.volumeMounts ?? []), { name, mountPath: earlier.path, subPath: earlier.subPath }];
  container.volumeMounts = mounts.sort((a, b) => a.mountPath.length - b.mountPath.length);
  stopCleanly(workload);
  return note;
}

/** A new volume inside an old one would cover the files that are in that folder, so the folder stays as it is. */
export function keepInnerFolders(successor: Successor, mounted: ClaimMount[]): string[] {
  const { earlier, workload, container } = successor;
  const engine = workload.metadata.name;
  if (locationIn(workload, container, earlier.path) !== locationOn(earlier)) return [];
  const covering = (container.volumeMounts ?? []).filter((mount) => {
    const path = cleanPath(mount.mountPath);
    return (
      contains(earlier.path, path) &&
      isWritable(workload, mount) &&
      !isFilledInPlace(workload, mount) &&
      !earlier.innerPaths?.some((inner) => contains(inner, path)) &&
      locationIn(workload, container, path) !== locationOn(earlier, path)
    );
  });
  return covering.map((mount) => {
    const claim = claimBehind(workload, mount.name)?.claim;
    const sharer = mounted.find((other) => other.claim === claim && other.workload !== engine);
    if (sharer) {
      refuseChange(
        `${engine} mounts a volume that it shares with ${sharer.workload} over ${mount.mountPath}, which is part of its volume at ${earlier.path}`,
        'Mount it in another folder',
        earlier.workload,
      );
    }
    unmount(successor, mount);
    return `${mount.mountPath} of ${engine} stays part of its volume at ${earlier.path}, as a new volume would cover the files in it. \`slipway reset --engine ${engine}\` drops the data and follows the config.`;
  });
}

/** A database that looks for its files anywhere else finds none, and quietly starts afresh. */
export function checkDatabase({ earlier, workload, container }: Successor): void {
  const engine = workload.metadata.name;
  if ((earlier.claimsByPod?.length ?? 0) > 1 && replicasOf(workload) > 1) {
    const volume = mountHolding(container, earlier.path)?.name ?? '';
    const source = claimBehind(workload, volume);
    if (source && !source.claimsByPod)
      refuseChange(
        `Each pod of ${engine} has a volume of its own, and they would share one`,
        'Keep its kind',
        earlier.workload,
      );
  }
  const [was, is] = [earlier.database, databaseOf(container)];
  if (!was || !is) return;
  if (was.name !== is.name) {
    refuseChange(
      `${engine} would run ${is.name}, and its volume holds the files of ${was.name}`,
      `Give ${is.name} an engine and a volume of its own`,
      earlier.workload,
    );
  }
  // An image of another make, such as Bitnami's, lays its folder out in its own way.
  const isOtherMake = !is.isFolderStated && databaseOf({ image: earlier.image })?.folder !== is.folder;
  if (isOtherMake || locationIn(workload, container, is.folder) !== locationOn(earlier, was.folder)) {
    refuseChange(
      `${engine} would look for its files in ${is.folder}, and would not find those that it has in ${was.folder}`,
      `Keep the volume at ${earlier.path}, and the database's folder as it was`,
      earlier.workload,
    );
  }
}

function isWritable(workload: KubeObject, { name }: V1VolumeMount): boolean {
  const volume = podSpecOf(workload)?.volumes?.find((each) => each.name === name);
  return Boolean(claimBehind(workload, name) ?? volume?.emptyDir ?? volume?.ephemeral);
}

/** Slipway's init container moves the folder's files into the new volume, or fills a temporary one with code. */
function isFilledInPlace(workload: KubeObject, { name }: V1VolumeMount): boolean {
  const seedPath = `/.slipway/${name}/${claimBehind(workload, name) ? 'outer' : 'to'}`;
  const mounts = (podSpecOf(workload)?.initContainers ?? []).flatMap(({ volumeMounts = [] }) => volumeMounts);
  return mounts.some(({ mountPath }) => mountPath === seedPath);
}

function unmount({ workload, container }: Successor, mount: V1VolumeMount): void {
  container.volumeMounts = container.volumeMounts?.filter((other) => other !== mount);
  removeVolumeIfUnused(workload, mount.name);
}

/** The workload was planned as one with no data: two of its versions would run at once, and be killed in a second. */
function stopCleanly(workload: KubeObject): void {
  const spec = workload.spec as V1DeploymentSpec;
  if (spec.strategy?.rollingUpdate) spec.strategy = { type: 'Recreate' };
  const pod = podSpecOf(workload)!;
  pod.terminationGracePeriodSeconds &&= Math.max(pod.terminationGracePeriodSeconds, TIME_TO_SAVE);
}
