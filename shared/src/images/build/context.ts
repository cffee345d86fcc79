import { lstatSync, readdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import dockerignore from '@balena/dockerignore';
import { InputError } from '../../model/errors.ts';
import type { Build } from '../../config/build.ts';
import type { Checkout } from '../../config/checkout.ts';

const NAMES_GIT = /^\s*(COPY|ADD)\s.*[\s"/]\.git[\s"/]|\b(source|src)=(\.?\/)?\.git[\s,/]/im;

/** The folder that a build reads, as the builder sees it: without what `.dockerignore` excludes. */
export class BuildContext {
  /** Relative to the checkout. */
  readonly folder: string;
  readonly root: string;
  /** Those of `.dockerignore`, and Slipway's own. */
  readonly patterns: string[];
  readonly #ignores: (file: string) => boolean;
  /** The fixed beginnings of the patterns with `!`. */
  readonly #exceptions: string[];

  private constructor(folder: string, root: string, patterns: string[]) {
    this.folder = folder;
    this.root = root;
    this.patterns = patterns;
    // Docker takes these characters literally, and the library would leave them to a regular expression.
    const matcher = dockerignore
      .default({ ignorecase: false })
      .add(patterns.map((line) => line.replace(/[+(){}|]/g, '\\$&')));
    this.#ignores = (file) => matcher.ignores(file);
    this.#exceptions = patterns
      .filter((line) => line.trim().startsWith('!'))
      .map(
        (line) =>
          path.posix
            .join('/', line.trim().slice(1).trim())
            .slice(1)
            .split(/[*?[\\]/)[0]!,
      );
  }

  /** The main context, or a further one by its name. */
  static async open(checkout: Checkout, build: Build, dockerfile: string, name?: string): Promise<BuildContext> {
    const folder = name === undefined ? build.context : build.contexts[name]!;
    if (!(await checkout.entry(folder, build.origin)).isFolder)
      throw new InputError({ ...build.origin, message: `The build context ${folder} is not a folder.` });
    const candidates = [
      ...(name === undefined ? [`${build.dockerfile}.dockerignore`] : []),
      path.posix.join(folder, '.dockerignore'),
    ];
    let text = '';
    for (const file of candidates.toReversed())
      if (await checkout.locate(file, build.origin)) text = await checkout.text(file, build.origin);
    const lines = (name === undefined && build.ignorePatterns) || text.split(/\r?\n/);
    const written = lines.filter((line) => line.trim() && !line.startsWith('#'));
    // Git's folder differs in every checkout, so no image would ever be reused. Its config can hold the workflow's token.
    const asksForGit = NAMES_GIT.test(dockerfile) || written.some((line) => /^\s*!\/?\.git(\/|\s*$)/.test(line));
    const patterns = [...written, ...(asksForGit ? ['.git/config', '.git/modules/**/config'] : ['.git'])];
    return new BuildContext(folder, (await checkout.locate(folder))!, patterns);
  }

  /** Whether the builder gets neither this path nor anything below it. */
  excludes(file: string): boolean {
    if (file === '.' || !this.#ignores(file)) return false;
    return !this.#exceptions.some((start) => start.startsWith(`${file}/`) || `${file}/`.startsWith(start));
  }

  stat(file: string): Stats | undefined {
    return lstatSync(path.join(this.root, file), { throwIfNoEntry: false });
  }

  /**
   * The paths that a source of COPY names, with its wildcards filled in. Links are not followed: a path ends at the
   * first one, and `isExact` is then false.
   */
  match(source: string): { files: string[]; isExact: boolean } {
    let files = ['.'];
    const links: string[] = [];
    for (const part of path.posix.join('/', source).split('/').filter(Boolean)) {
      const pattern = /[*?[\\]/.test(part) ? globPattern(part) : undefined;
      files = files
        .filter((folder) => this.stat(folder)?.isDirectory())
        .flatMap((folder) =>
          (pattern ? this.#names(folder).filter((name) => pattern.test(name)) : [part]).map((name) =>
            path.posix.join(folder, name),
          ),
        )
        .filter((file) => this.#holds(file));
      links.push(...files.filter((file) => this.stat(file)!.isSymbolicLink()));
    }
    return { files: [...new Set([...files, ...links])], isExact: !links.length };
  }

  /** A path and all that lies below it, each folder before its contents, in order of name. */
  *walk(file: string): Generator<[file: string, stats: Stats]> {
    if (this.excludes(file)) return;
    const stats = this.stat(file);
    if (!stats) return;
    // An ignored folder is sent all the same if an exception brings back something inside it.
    let isPending = file !== '.' && this.#ignores(file);
    if (!isPending) yield [file, stats];
    if (!stats.isDirectory()) return;
    for (const name of this.#names(file)) {
      for (const entry of this.walk(file === '.' ? name : `${file}/${name}`)) {
        if (isPending) yield [file, stats];
        isPending = false;
        yield entry;
      }
    }
  }

  #holds(file: string): boolean {
    return !this.walk(file).next().done;
  }

  #names(folder: string): string[] {
    return readdirSync(path.join(this.root, folder)).sort();
  }
}

/** One part of a path, with the wildcards of Go's `filepath.Match`. */
function globPattern(part: string): RegExp {
  const literal = (text: string): string =>
    text.replace(/[^\w]/gu, (one) => `\\u{${one.codePointAt(0)!.toString(16)}}`);
  const source = part.replace(/\\(.)|\[(\^?)((?:\\.|[^\]\\])+)\]|(\*+)|./gsu, (token, escaped, not, set, stars) => {
    if (stars) return '.*';
    if (set)
      return `[${not}${(set as string)
        .split('-')
        .map((end) => literal(end.replace(/\\(.)/g, '$1')))
        .join('-')}]`;
    return token === '?' ? '.' : literal((escaped as string | undefined) ?? token);
  });
  try {
    return new RegExp(`^${source}$`, 'su');
  } catch {
    // The builder refuses such a pattern, with its own message.
    return /^/;
  }
}
