import { isUtf8 } from 'node:buffer';
import type { V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import { digest } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL } from '../kube/labels.ts';
import { sign } from '../config/sign.ts';
import type { Engine, FileContent } from '../config/engine.ts';
import { MAX_MOUNT_BYTES } from '../config/mounts.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import type { PlanContext } from '../config/context.ts';

/** What a pod needs in order to mount something. */
export interface Mounting {
  objects: KubeObject[];
  volumes: V1Volume[];
  mounts: V1VolumeMount[];
}

/** Each mount is named by its content, so an edit rolls the pods and a rollback finds the old one still there. */
export function planFiles(
  engine: string,
  files: Engine['files'],
  context: PlanContext,
  refuse: (path: string, message: string) => never,
): Mounting {
  const mounting: Mounting = { objects: [], volumes: [], mounts: [] };
  for (const [mountPath, mount] of Object.entries(files)) {
    const entries = Object.entries('folder' in mount ? mount.folder : { file: mount }).map(([path, file], index) => ({
      path,
      file,
      key: `f${index}`,
      bytes: bytesOf(file, context),
    }));
    if (entries.reduce((total, { bytes }) => total + bytes.length, 0) > MAX_MOUNT_BYTES)
      refuse(mountPath, 'is larger than the 1 MB that a mount can hold');

    const isSecret = entries.some(
      ({ file: { content, secret } }) => secret || (typeof content === 'string' && holdsSecret(content)),
    );
    const encode = (chosen: typeof entries, encoding: BufferEncoding): Record<string, string> | undefined =>
      chosen.length ? Object.fromEntries(chosen.map(({ key, bytes }) => [key, bytes.toString(encoding)])) : undefined;
    const content = isSecret
      ? { ...TYPES.secret, data: encode(entries, 'base64') }
      : {
          ...TYPES.configMap,
          data: encode(
            entries.filter(({ bytes }) => isPlainText(bytes)),
            'utf8',
          ),
          binaryData: encode(
            entries.filter(({ bytes }) => !isPlainText(bytes)),
            'base64',
          ),
        };
    const name = `${engine}-${sign(context.settings, 'files', mountPath + JSON.stringify(content), 10)}`;
    const items = entries.map(({ key, path, file }) => ({ key, path, mode: file.executable ? 0o755 : 0o644 }));
    const volume = `file-${digest(mountPath, 8)}`;
    const { apiVersion, kind, ...data } = content;
    mounting.objects.push({
      apiVersion,
      kind,
      metadata: { name, labels: { [LABEL.files]: engine } },
      immutable: true,
      ...data,
    });
    mounting.volumes.push({
      name: volume,
      ...(isSecret ? { secret: { secretName: name, items } } : { configMap: { name, items } }),
    });
    mounting.mounts.push({ name: volume, mountPath, readOnly: true, subPath: 'folder' in mount ? undefined : 'file' });
  }
  return mounting;
}

function bytesOf({ content }: FileContent, { valueOf }: PlanContext): Buffer {
  return typeof content === 'string' ? Buffer.from(replaceReferences(content, valueOf)) : Buffer.from(content);
}

/** The API server reads an apply's JSON as YAML, which refuses or folds these characters. */
function isPlainText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/.test(bytes.toString());
}
