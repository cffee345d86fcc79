import path from 'node:path';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import type { Checkout } from '../../config/checkout.ts';
import { readEnvFile } from './dotenv.ts';
import { findEnvVariants, findExample } from './examples.ts';
import { isOutside } from './file.ts';
import type { Service } from './model.ts';
import { Interpolation, type Values, WatchedValues } from './variables.ts';

const SECRET_KEY = /(?<!CLIENT_)(PASSWORD|SECRET|SECRET_KEY)$/i;
const MAX_LISTED = 8;

/** What the user passed in: values, and files of variables to read in the place of `.env`. */
export interface Supplied {
  values: Values;
  envFiles?: string[];
}

export interface ServiceVariables {
  env: Record<string, string>;
  /** What a file of variables has as a comment or an example, and the service is not given. These are, as a rule, the application's own defaults. */
  defaults: Record<string, string>;
}

/** Reads a project's files of variables, with an example in the place of each that is not committed. */
export class EnvFiles {
  /** The variables that the project asked for. */
  readonly asked = new Set<string>();
  /** Files that could serve as the missing `.env`, of which only the user can choose one. */
  readonly variants: string[] = [];
  /** The values of each file that was read, but for examples. */
  readonly values = new Map<string, string[]>();
  readonly #checkout: Checkout;
  readonly #interpolation: Interpolation;
  readonly #supplied: Supplied;
  /** By the missing file, the files that stand in for it. */
  readonly #standIns = new Map<string, { files: string[]; entries: Map<string, string>; isGiven: boolean }>();

  /** A sentence for each file that the supplied values stand in for. */
  readonly #fromSupplied = new Set<string>();

  constructor(checkout: Checkout, interpolation: Interpolation, supplied: Supplied) {
    this.#checkout = checkout;
    this.#interpolation = interpolation;
    this.#supplied = supplied;
  }

  /** A sentence for each stand-in that made a difference. */
  get notes(): string[] {
    const examples = [...this.#standIns].flatMap(([missing, { files, entries, isGiven }]) => {
      const used = [...entries].filter(([key]) => isGiven || this.asked.has(key));
      if (!used.length && !isGiven) return [];
      const empty = used
        .filter(([key, value]) => !value && SECRET_KEY.test(key) && !this.#supplied.values.has(key))
        .map(([key]) => key);
      const list = empty.slice(0, MAX_LISTED).join(', ') + (empty.length > MAX_LISTED ? ' and others' : '');
      const hint = empty.length ? ` It leaves ${list} empty.` : '';
      return [
        `${files.join(' and ')} stands in for ${missing}, which is not in the repository. "vars" and "secrets" override its keys.${hint}`,
      ];
    });
    return [...examples, ...this.#fromSupplied];
  }

  /** The variables for interpolation: those of the folder's `.env` or of `named`, and `winning` over them. */
  async forProject(
    folder: string,
    named: string[] | undefined,
    winning: Values,
    composeText: string,
    from?: SourcePosition,
  ): Promise<WatchedValues> {
    const standard = path.posix.join(folder, '.env');
    const files = named ?? (await this.#filesFor(standard, from));
    if (!named && !files.length) files.push(...(await this.#chooseVariant(standard, composeText)));
    const read = new Map<string, string>();
    for (const file of files) {
      const known = new WatchedValues([...read, ...winning], this.asked);
      for (const entry of await this.#read(file, named ? file : standard, known, from)) read.set(...entry);
    }
    return new WatchedValues([...read, ...winning], this.asked);
  }

  /**
   * A service's `env_file`s, and `environment` over them. `imageEnv` are the variables that its image sets. The
   * supplied values named in `spare` stand in for a file that has no example.
   */
  async forService(
    name: string,
    service: Service,
    values: Values,
    imageEnv: Record<string, string>,
    spare: string[],
  ): Promise<ServiceVariables> {
    const { env_file: envFiles = [], environment = {}, origins } = service;
    const own = Object.entries(environment).map(([key, value]) => [key, value ?? values.get(key)] as const);
    const isSet = (entry: readonly [string, string | undefined]): entry is [string, string] => entry[1] !== undefined;
    const [read, defaults] = [new Map<string, string>(), new Map<string, string>()];
    const mounted = (await this.#mountedEnvFiles(service)).map((file) => ({
      path: file,
      required: false,
      format: undefined,
    }));

    for (const envFile of [...mounted, ...envFiles]) {
      const { path: wanted, required, format } = envFile;
      const files = await this.#filesFor(
        wanted,
        origins.env_file,
        path.posix.basename(wanted) === '.env' ? this.#supplied.envFiles : undefined,
      );
      if (!files.length && required && spare.length) {
        for (const key of spare) read.set(key, values.get(key)!);
        this.#fromSupplied.add(
          `${wanted} is not in the repository and has no example, so it is taken to hold what was supplied: ${spare.join(', ')}.`,
        );
      } else if (!files.length && required) {
        const advice = `Give its keys in "vars" and "secrets", commit an example of it as ${path.posix.basename(wanted)}.example, or mark it "required: false"`;
        throw new InputError({
          ...origins.env_file,
          message: `services.${name}.env_file names ${wanted}, which is not in the repository. ${advice}.`,
        });
      }
      for (const file of files) {
        const known = new WatchedValues([...own.filter(isSet), ...read, ...values], this.asked);
        const entries = await this.#read(file, wanted, known, origins.env_file, format === 'raw');
        // An application that reads .env itself lets the variables that it already has win.
        for (const [key, value] of entries)
          if (envFiles.includes(envFile) || !Object.hasOwn(imageEnv, key)) read.set(key, value);
        if (file !== wanted) this.#standIns.get(wanted)!.isGiven = true;
        for (const entry of commentedEntries(await this.#checkout.text(file))) defaults.set(...entry);
      }
    }
    for (const entry of await this.#defaultsInContext(service)) if (!defaults.has(entry[0])) defaults.set(...entry);
    for (const key of [...read.keys(), ...defaults.keys()])
      if (this.#supplied.values.has(key)) read.set(key, values.get(key)!);
    // An empty value is a blank to fill in, unless it is there to withhold a file's value from this service.
    const filled = own
      .filter(([key, value]) => value === '' && !read.has(key) && this.#supplied.values.has(key))
      .map(([key]) => [key, values.get(key)] as const);
    return {
      env: Object.fromEntries([...new Map([...read, ...own, ...filled])].filter(isSet)),
      defaults: Object.fromEntries(defaults),
    };
  }

  /** An application that is built from a folder with `.env`, or an example of it, reads the keys of that file. */
  async #defaultsInContext({ build }: Service): Promise<Map<string, string>> {
    const isLocal = build?.context && !isOutside(build.context);
    const [file] = isLocal ? await this.#filesFor(path.posix.join(build.context!, '.env')) : [];
    if (!file) return new Map();
    return readEnvFile(
      { file, text: await this.#checkout.text(file), isExample: true },
      new Map(),
      new Interpolation(),
    );
  }

  /** The `.env` files that are not committed, and that the application would find among its mounted source code. */
  async #mountedEnvFiles({
    volumes = [],
    build,
    working_dir: workingDir,
    env_file: listed = [],
  }: Service): Promise<string[]> {
    const files: string[] = [];
    for (const { type, source = '', target } of volumes) {
      if (type !== 'bind' || isOutside(source) || source.startsWith('..')) continue;
      const isRoot = source === build?.context || target === workingDir || (source === '.' && Boolean(build));
      const file = path.posix.basename(target) === '.env' ? source : isRoot && path.posix.join(source, '.env');
      if (file && !listed.some((each) => each.path === file) && !(await this.#checkout.locate(file))) files.push(file);
    }
    return files;
  }

  /** The file itself, or else those that the config names in its place, or else its example. */
  async #filesFor(file: string, from?: SourcePosition, named?: string[]): Promise<string[]> {
    // A Python environment is often called .env too.
    if (!isOutside(file) && (await this.#checkout.locate(file, from)) && !(await this.#checkout.entry(file)).isFolder)
      return [file];
    const example = await findExample(this.#checkout, file);
    return named ?? (example ? [example] : [...(this.#standIns.get(file)?.files ?? [])]);
  }

  /** Of several examples, the one that was written for Compose names its services most often. */
  async #chooseVariant(missing: string, composeText: string): Promise<string[]> {
    if (!/\$\{?\w+(?![-:\w])|\.env\b/.test(composeText)) return [];
    const variants = await findEnvVariants(this.#checkout, missing);
    const keys = new Set([...composeText.matchAll(/^ {1,4}([-\w]+):\s*$/gm)].map(([, key]) => key));
    const scored = await Promise.all(
      variants.map(async (file) => {
        const hosts = [
          ...(await this.#checkout.text(file)).matchAll(/^[^#\n]*?(?:HOST=["']?|@|\/\/)([-\w]+)(?=[:/"']|\s*$)/gm),
        ];
        return { file, score: hosts.filter(([, host]) => keys.has(host)).length };
      }),
    );
    const [best, second] = scored.sort((a, b) => b.score - a.score);
    if (best && best.score > (second?.score ?? 0)) return [best.file];
    this.variants.push(...variants);
    return [];
  }

  async #read(
    file: string,
    wanted: string,
    known: Values,
    from?: SourcePosition,
    isRaw?: boolean,
  ): Promise<Map<string, string>> {
    const text = await this.#checkout.text(file, from);
    const entries = readEnvFile({ file, text, isRaw, isExample: file !== wanted }, known, this.#interpolation);
    if (file === wanted) this.values.set(file, [...entries.values()]);
    else {
      const { files = [], isGiven = false } = this.#standIns.get(wanted) ?? {};
      this.#standIns.set(wanted, { files: [...new Set([...files, file])], entries, isGiven });
    }
    return entries;
  }
}

function commentedEntries(text: string): [string, string][] {
  const lines = text.matchAll(/^# ?(?:export )?(\w+)=(["']?)([^\s"']*)\2\s*$/gm);
  const entries = [...lines].map(([, key, , value]): [string, string] => [key!, value!]);
  // Of two for one key, the one for the developer's machine is the default, and goes last so that it wins.
  return entries.sort((a, b) => Number(a[1].includes('localhost')) - Number(b[1].includes('localhost')));
}
