import path from 'node:path';
import type { ImageFacts } from '../../model/image.ts';
import type { BuildContext } from '../build/context.ts';
import type { Stage } from './stages.ts';
import { UNKNOWN } from './words.ts';

type Copy = NonNullable<ImageFacts['copies']>[number] & { isFolder: boolean };

/** Which files and folders of the checkout a stage holds, and where. What a RUN step moves is not seen. */
export function copiesOf(
  stage: Stage,
  contexts: Map<string | undefined, BuildContext>,
  known = new Map<Stage, Copy[]>(),
): Copy[] {
  if (known.has(stage)) return known.get(stage)!;
  const copies: Copy[] = [];
  for (const { keyword, reads, destination } of stage.steps) {
    if ((keyword !== 'COPY' && keyword !== 'ADD') || destination.includes(UNKNOWN)) continue;
    const place = (source: string, isFolder: boolean): string =>
      path.posix.resolve(destination, !isFolder && destination.endsWith('/') ? path.posix.basename(source) : '');
    const { origin, sources } = reads[0]!;
    const context = origin.type === 'context' ? contexts.get(origin.name) : undefined;
    for (const source of sources) {
      for (const file of context?.match(source).files ?? []) {
        const isFolder = context!.stat(file)!.isDirectory();
        copies.push({ from: path.posix.join(context!.folder, file), to: place(file, isFolder), isFolder });
      }
      if (origin.type !== 'stage') continue;
      const taken = path.posix.resolve('/', source.replace(/\/\*$/, ''));
      for (const copy of copiesOf(origin.stage, contexts, known)) {
        const inside = below(copy.to, taken);
        const around = below(taken, copy.to);
        if (around) copies.push({ ...copy, to: path.posix.join(destination, around) });
        else if (inside !== undefined) {
          // The stage may have made that path itself, as a compiler makes its output folder.
          const from = path.posix.join(copy.from, inside);
          const stats = statOf(from, contexts);
          if (stats) copies.push({ from, to: place(taken, stats.isDirectory()), isFolder: stats.isDirectory() });
        }
      }
    }
  }
  const distinct = [...new Map(copies.map((copy) => [`${copy.from}\0${copy.to}`, copy])).values()];
  known.set(stage, distinct);
  return distinct;
}

/** The path from a folder to something in it, which is empty for the folder itself. */
function below(folder: string, file: string): string | undefined {
  const relative = path.posix.relative(folder, file);
  return relative === '..' || relative.startsWith('../') ? undefined : relative;
}

function statOf(file: string, contexts: Map<string | undefined, BuildContext>): ReturnType<BuildContext['stat']> {
  for (const context of contexts.values()) {
    const relative = below(context.folder, file);
    if (relative !== undefined && context.match(relative).files.length) return context.stat(relative);
  }
  return undefined;
}
