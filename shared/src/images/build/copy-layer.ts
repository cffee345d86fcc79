// What the layer of a plain COPY holds.
import path from 'node:path';
import type { ContextFile } from './files.ts';
import type { FinalStep } from './inputs.ts';
import type { LayerEntry } from './layer.ts';
import { namedFiles } from './patch-base.ts';
import type { Placement } from './placement.ts';

const ENTRY_TYPES = { file: 'File', folder: 'Directory', link: 'SymbolicLink', special: 'FIFO' } as const;

/** Only BuildKit knows what to make of such a file. */
export function isUnusual({ path: file, type, isHardLinked }: ContextFile): boolean {
  return type === 'special' || isHardLinked || /(^|\/)\.wh\./.test(file);
}

/** Keys what a COPY names by its path in the image. */
export function placedFiles<T>(
  named: [name: string, value: T][],
  { destination, isFolder }: Pick<Placement, 'destination' | 'isFolder'>,
): Map<string, T> {
  return new Map(named.map(([name, value]) => [isFolder ? path.posix.join(destination, name) : destination, value]));
}

export function entriesOf(final: FinalStep, placement: Placement): LayerEntry[] {
  const { flags } = final.step;
  const owner = 'chown' in flags ? placement.owner : { uid: 0, gid: 0 };
  const files = [...placedFiles(namedFiles(final), placement)];
  const entries = files.map(([name, { path: file, type, mode, content, size, modified }]): LayerEntry => {
    // The real time matters: caches of compiled code, and web servers' ETags, go by it.
    const entry = { path: name, type: ENTRY_TYPES[type], mode, mtime: new Date(modified), size: 0, ...owner };
    if (type === 'link') return { ...entry, linkpath: content };
    if (flags.chmod) entry.mode = parseInt(flags.chmod, 8);
    const source = { file: path.join(final.copy!.context.root, file), hash: content };
    return type === 'file' ? { ...entry, size, source } : entry;
  });
  return [...placement.parents, ...entries];
}
