import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import type { V1Volume, V1VolumeMount, V1VolumeProjection } from '@kubernetes/client-node';
import { digest } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL } from '../kube/labels.ts';
import { sign } from '../config/sign.ts';
import type { Engine, FileContent, Mount } from '../config/engine.ts';
import { contains, filesOf } from '../config/mounts.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import type { PlanContext } from '../config/context.ts';
import { PART_SUFFIX } from '../model/seed.ts';

/** A ConfigMap or Secret holds 1 MiB. */
const MAX_OBJECT_BYTES = 1_000_000;

/**
 * The kubelet shows a ConfigMap's files as links, beside hidden folders that hold them again. A folder below the
 * volume's root holds only plain files, so that is what gets mounted.
 */
export const FILES_FOLDER = 'slipway-files';

/** What a pod needs in order to mount something. */
export interface Mounting {
  objects: KubeObject[];
  volumes: V1Volume[];
  mounts: V1VolumeMount[];
}

/** A file, or a part of one that is too large for one object. */
interface Piece {
  path: string;
  bytes: Buffer;
  mode: number;
}

/** Mounts an engine's read-only files. */
export function planFiles(name: string, engine: Engine, context: PlanContext): Mounting {
  const mounting: Mounting = { objects: [], volumes: [], mounts: [] };
  for (const [mountPath, mount] of Object.entries(engine.files)) {
    const { objects, volume } = planFileVolume(name, mountPath, withMountPoints(mountPath, mount, engine), context);
    const subPath = 'folder' in mount ? FILES_FOLDER : `${FILES_FOLDER}/file`;
    mounting.objects.push(...objects);
    mounting.volumes.push(volume);
    mounting.mounts.push({ name: volume.name, mountPath, subPath, readOnly: true });
  }
  return mounting;
}

/** Whether a file of this mount is carried in parts, which must be joined before the engine can read it. */
export function hasSplitFile(mount: Mount): boolean {
  return Object.values(filesOf(mount)).some(({ content }) => Buffer.byteLength(content) > MAX_OBJECT_BYTES);
}

/**
 * A volume with a mount's files in `FILES_FOLDER`, and the objects that hold them. Those are named by their content,
 * so an edit rolls the pods and a rollback finds the old ones still there. `id` is unique among the owner's mounts.
 */
export function planFileVolume(
  owner: string,
  id: string,
  mount: Mount,
  context: PlanContext,
): { objects: KubeObject[]; volume: V1Volume } {
  const files = Object.entries(filesOf(mount));
  const isSecret = files.some(
    ([, { content, secret }]) => secret || (typeof content === 'string' && holdsSecret(content)),
  );
  const objects: KubeObject[] = [];
  const sources: V1VolumeProjection[] = [];
  for (const pieces of pack(files.flatMap(([file, content]) => piecesOf(file, content, context)))) {
    const data = isSecret ? secretData(pieces) : configMapData(pieces);
    const name = `${owner}-${sign(context.settings, 'files', id + JSON.stringify(data), 10)}`;
    const metadata = { name, labels: { [LABEL.files]: owner } };
    const items = pieces.map(({ path, mode }, index) => ({ key: `f${index}`, path: `${FILES_FOLDER}/${path}`, mode }));
    objects.push({ ...(isSecret ? TYPES.secret : TYPES.configMap), metadata, immutable: true, ...data });
    sources.push(isSecret ? { secret: { name, items } } : { configMap: { name, items } });
  }
  return { objects, volume: { name: `file-${digest(id, 8)}`, projected: { sources } } };
}

/** The runtime can't make a mount point in a read-only folder, so the folder gets one for each mount inside it. */
export function withMountPoints(mountPath: string, mount: Mount, engine: Engine): Mount {
  if (!('folder' in mount)) return mount;
  const singleFiles = (engine.pod?.seeds ?? []).filter((seed) => 'files' in seed && !('folder' in seed.files));
  const others = [
    ...Object.entries(engine.files).map(([at, other]) => ({ at, isFolder: 'folder' in other })),
    ...(engine.pod?.mounts ?? Object.entries(engine.volumes).map(([volume, { path }]) => ({ volume, path }))).map(
      ({ volume, path }) => ({ at: path, isFolder: !singleFiles.some((seed) => seed.volume === volume) }),
    ),
  ];
  let files = Object.entries(mount.folder);
  for (const { at, isFolder } of others.sort((a, b) => b.at.length - a.at.length)) {
    const inner = path.posix.relative(mountPath, at);
    if (!inner || !contains(mountPath, at)) continue;
    files = files.filter(([file]) => !contains(inner, file));
    files.push([isFolder ? `${inner}/.keep` : inner, { content: '', executable: false }]);
  }
  return { folder: Object.fromEntries(files) };
}

function piecesOf(path: string, { content, executable }: FileContent, { valueOf }: PlanContext): Piece[] {
  const bytes = Buffer.from(typeof content === 'string' ? replaceReferences(content, valueOf) : content);
  const mode = executable ? 0o755 : 0o644;
  if (Buffer.byteLength(content) <= MAX_OBJECT_BYTES) return [{ path, bytes, mode }];
  return Array.from({ length: Math.ceil(bytes.length / MAX_OBJECT_BYTES) }, (_, index) => ({
    path: `${path}${PART_SUFFIX}${String(index).padStart(3, '0')}`,
    bytes: bytes.subarray(index * MAX_OBJECT_BYTES, (index + 1) * MAX_OBJECT_BYTES),
    mode,
  }));
}

/** Groups that each fit in one object. */
function pack(pieces: Piece[]): Piece[][] {
  const groups: Piece[][] = [];
  let room = -1;
  for (const piece of pieces) {
    if (piece.bytes.length > room) {
      groups.push([]);
      room = MAX_OBJECT_BYTES;
    }
    groups.at(-1)!.push(piece);
    room -= piece.bytes.length;
  }
  return groups;
}

function secretData(pieces: Piece[]): object {
  return { data: Object.fromEntries(pieces.map(({ bytes }, index) => [`f${index}`, bytes.toString('base64')])) };
}

function configMapData(pieces: Piece[]): object {
  const fields: { data?: Record<string, string>; binaryData?: Record<string, string> } = {};
  for (const [index, { bytes }] of pieces.entries()) {
    if (isPlainText(bytes)) (fields.data ??= {})[`f${index}`] = bytes.toString();
    else (fields.binaryData ??= {})[`f${index}`] = bytes.toString('base64');
  }
  return fields;
}

/**
 * The API server reads an apply's JSON as YAML, which refuses or folds some of these characters. The control
 * characters grow sixfold in JSON, which would take a request past the server's limit.
 */
function isPlainText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !/[\0-\x08\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/.test(bytes.toString());
}
