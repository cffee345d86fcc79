import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError, type SourcePosition } from '../model/errors.ts';

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_FOLDER_FILES = 2000;

/** A file or folder passes a limit on what is read into memory. */
export class TooLargeError extends InputError {}

export interface Entry {
  /** Relative to the checkout's root, with forward slashes. */
  file: string;
  isFolder: boolean;
  executable: boolean;
  size: number;
}

/**
 * Where a path leads that a file in `folder` names. Both `folder` and the result are relative to the checkout. An
 * absolute path stays as written, so that `Checkout` refuses it in the user's own words.
 */
export function resolvePath(folder: string, written: string): string {
  return path.posix.isAbsolute(written) ? written : path.posix.join(folder, written);
}

/**
 * A repository's files. They are untrusted, so no path or link leads outside the root. Paths are relative to the
 * root; `from` is the place that named the path, for errors.
 */
export class Checkout {
  readonly root: string;

  /** Absolute paths that count as missing. */
  readonly #hidden: Set<string>;

  private constructor(root: string, hidden = new Set<string>()) {
    this.root = root;
    this.#hidden = hidden;
  }

  static async open(folder: string): Promise<Checkout> {
    const root = await realpath(folder).catch(() => {
      throw new InputError(`The folder ${folder} does not exist.`);
    });
    return new Checkout(root);
  }

  /** The same checkout, as if these files and folders were not in it. */
  without(files: string[]): Checkout {
    return new Checkout(this.root, new Set(files.map((file) => path.resolve(this.root, file))));
  }

  /** The real, absolute path of something inside the checkout, or undefined where there is nothing. */
  async locate(file: string, from?: SourcePosition): Promise<string | undefined> {
    const absolute = path.resolve(this.root, file);
    const real = this.#holds(absolute) ? await realpath(absolute).catch(() => undefined) : absolute;
    if (real && !this.#holds(real)) throw new InputError({ ...from, message: `${file} leads outside the repository.` });
    // The checkout step keeps the workflow's token in .git/config.
    if (real && path.relative(this.root, real).split(path.sep).includes('.git')) {
      throw new InputError({ ...from, message: `${file} is inside .git, which can hold credentials.` });
    }
    return real && !this.#isHidden(absolute) && !this.#isHidden(real) ? real : undefined;
  }

  async entry(file: string, from?: SourcePosition): Promise<Entry> {
    const stats = await stat(await this.#existing(file, from));
    if (!stats.isFile() && !stats.isDirectory())
      throw new InputError({ ...from, message: `${file} is neither a file nor a folder.` });
    return {
      file: path.posix.normalize(file),
      isFolder: stats.isDirectory(),
      executable: (stats.mode & 0o100) !== 0,
      size: stats.size,
    };
  }

  async bytes(file: string, from?: SourcePosition): Promise<Buffer> {
    const { isFolder, size } = await this.entry(file, from);
    if (isFolder) throw new InputError({ ...from, message: `${file} is a folder, not a file.` });
    if (size > MAX_FILE_BYTES)
      throw new TooLargeError({ ...from, message: `${file} is larger than the limit of 4 MiB.` });
    return readFile(await this.#existing(file, from));
  }

  /** UTF-8, or what its byte order mark says. */
  async text(file: string, from?: SourcePosition): Promise<string> {
    return legacyHookDecode(await this.bytes(file, from), 'utf-8');
  }

  /** The names in a folder. */
  async list(folder: string, from?: SourcePosition): Promise<string[]> {
    const real = await this.#existing(folder, from);
    return (await readdir(real)).filter((name) => name !== '.git' && !this.#isHidden(path.join(real, name)));
  }

  /** The files below a folder, at any depth, in order of name. */
  async walk(folder: string, from?: SourcePosition): Promise<Entry[]> {
    const entries = [await this.entry(folder, from)];
    for (const { file, isFolder } of entries) {
      if (!isFolder) continue;
      const names = await this.list(file, from);
      if (entries.length + names.length > MAX_FOLDER_FILES) {
        throw new TooLargeError({
          ...from,
          message: `${folder} holds more than the limit of ${MAX_FOLDER_FILES} files.`,
        });
      }
      entries.push(...(await Promise.all(names.map((name) => this.entry(path.posix.join(file, name), from)))));
    }
    return entries.filter(({ isFolder }) => !isFolder).sort((a, b) => (a.file < b.file ? -1 : 1));
  }

  async #existing(file: string, from?: SourcePosition): Promise<string> {
    const real = await this.locate(file, from);
    if (!real) throw new InputError({ ...from, message: `${file} does not exist.` });
    return real;
  }

  #isHidden(absolute: string): boolean {
    if (!this.#hidden.size || absolute.length <= this.root.length) return false;
    return this.#hidden.has(absolute) || this.#isHidden(path.dirname(absolute));
  }

  #holds(absolute: string): boolean {
    return absolute === this.root || absolute.startsWith(path.join(this.root, path.sep));
  }
}
