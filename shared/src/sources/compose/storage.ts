import { contains } from '../../config/mounts.ts';
import { addBindMount } from './bind-volumes.ts';
import { type BindMount, readBindMounts } from './bind-mounts.ts';
import { addConfigsAndSecrets } from './configs.ts';
import { isOutside } from './file.ts';
import { isDataLocation } from './host-mounts.ts';
import { mebibytes } from './process.ts';
import type { Report } from './report.ts';
import type { VolumeMount } from './short-syntax.ts';
import type { Translation } from './translation.ts';
import { addAnonymousVolume, addNamedVolume, addVolume, type Storage } from './volumes.ts';

/** Each service's volumes, bind mounts, tmpfs, configs and secrets. What one gets depends on what others share with it. */
export async function storageOf(services: Translation[], report: Report): Promise<Map<Translation, Storage>> {
  const mounts = new Map(services.map((translation) => [translation, mountsOf(translation)]));
  const binds = await readBindMounts(mounts, report);
  const storages = new Map<Translation, Storage>();
  for (const [translation, own] of mounts) {
    const storage: Storage = { files: {}, volumes: {}, mounts: [], seeds: [], builds: {} };
    const ownBinds = binds.all.filter((bind) => bind.translation === translation && !bind.isImplied);
    for (const bind of ownBinds) await report.attempt(addBindMount(storage, bind, binds, own));
    for (const mount of own) {
      if (mount.type === 'empty') storage.files[mount.target] = { content: '', executable: false };
      else if (mount.type === 'tmpfs') {
        const size = mount.tmpfs?.size ? mebibytes(mount.tmpfs.size) : undefined;
        addVolume(storage, mount.target, { type: 'memory', size }, { path: mount.target, readOnly: mount.read_only });
      } else if (mount.type === 'host')
        addVolume(storage, mount.source!, { type: 'persistent' }, { path: mount.target, readOnly: mount.read_only });
      else if (mount.type === 'volume' && mount.source) addNamedVolume(storage, mount, translation, mounts);
      else if (mount.type === 'volume') addAnonymousVolume(storage, mount, translation, enclosingBind(mount, ownBinds));
      else if (mount.type !== 'bind')
        translation.refuse(
          'volumes',
          `has a mount of type ${mount.type}. Use a named volume or a path in the repository`,
        );
    }
    await report.attempt(addConfigsAndSecrets(storage, translation));
    storages.set(translation, storage);
  }
  return storages;
}

function enclosingBind({ target }: VolumeMount, binds: BindMount[]): BindMount | undefined {
  return binds.findLast(({ mount }) => contains(mount.target, target));
}

/** All that a service mounts, by whichever key, with outer paths first. */
function mountsOf(translation: Translation): VolumeMount[] {
  const { service } = translation;
  const shm = service.shm_size ? [{ type: 'tmpfs', target: '/dev/shm', tmpfs: { size: service.shm_size } }] : [];
  const written: VolumeMount[] = [
    ...borrowedMounts(translation),
    ...shm,
    ...(service.tmpfs ?? []).map(parseTmpfs),
    ...(service.volumes ?? []),
  ];
  const byTarget = new Map<string, VolumeMount>();
  for (const mount of written) {
    // This is how a file is blanked, or a mount made optional.
    if (mount.source === '/dev/null' && mount.target.startsWith('/'))
      byTarget.set(mount.target, { ...mount, type: 'empty' });
    else if (mount.target.startsWith('/'))
      byTarget.set(mount.target, asBindMount(mount, translation) ?? asHostVolume(mount, translation) ?? mount);
    else translation.refuse('volumes', `mounts at ${mount.target}, which is not an absolute path`);
  }
  return [...byTarget.values()].sort((a, b) => a.target.length - b.target.length);
}

function borrowedMounts({ service, project, refuse }: Translation): VolumeMount[] {
  return (service.volumes_from ?? []).flatMap((entry) => {
    const [lender = '', mode] = entry.split(':');
    if (!Object.hasOwn(project.services, lender)) {
      refuse('volumes_from', `names "${entry}", which is not a service`);
      return [];
    }
    const lent: VolumeMount[] = project.services[lender]!.volumes ?? [];
    return lent.map((mount) => ({ ...mount, lender, read_only: mount.read_only || mode === 'ro' }));
  });
}

function parseTmpfs(entry: string): VolumeMount {
  const [, amount, unit = ''] = /[:,]size=(\d+)([kmg])?/i.exec(entry) ?? [];
  const size = Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase());
  return { type: 'tmpfs', target: entry.split(':')[0]!, tmpfs: { size } };
}

/** The local driver's `o: bind` makes a named volume another name for a folder of the repository. */
function asBindMount(mount: VolumeMount, { project: { volumes } }: Translation): VolumeMount | undefined {
  if (mount.type !== 'volume' || !mount.source || !Object.hasOwn(volumes, mount.source)) return undefined;
  const { device, o = '' } = volumes[mount.source]!.driver_opts ?? {};
  if (!device || !/\bbind\b/.test(o) || isOutside(device)) return undefined;
  return { ...mount, type: 'bind', source: device, bind: { create_host_path: true } };
}

/** A folder of the host that is there only to hold data starts empty on a new machine, as a volume does. */
function asHostVolume(mount: VolumeMount, translation: Translation): VolumeMount | undefined {
  if (!isDataLocation(mount, translation)) return undefined;
  translation.note(`${mount.source} of the host is a new, empty volume.`);
  return { ...mount, type: 'host' };
}
