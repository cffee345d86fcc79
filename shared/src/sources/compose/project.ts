import path from 'node:path';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import type { Checkout } from '../../config/checkout.ts';
import { suggest } from '../../config/problems.ts';
import { isMapping, readDocuments } from '../documents.ts';
import { readEnvFile } from './env-file.ts';
import { isOutside, readPart, resolvePath } from './file.ts';
import { forget, merge } from './merge.ts';
import type { Project, Service } from './model.ts';
import { Interpolation, type Values } from './variables.ts';

const MAX_FILES = 200;
const MAX_SERVICES = 500;
const MAX_EXTENDS = 20;

export interface ProjectRequest {
  /** Relative to the checkout, as are `folder` and `envFiles`. */
  files: string[];
  /** Where relative paths start. Default: the first file's folder. */
  folder?: string;
  /** Default: `.env`, if there is one. */
  envFiles?: string[];
  /** They win over the files' variables. */
  values: Values;
  /** The project's name, unless it gives its own. */
  name: string;
  from?: SourcePosition;
}

interface Part {
  project: Project;
  replaced: string[][];
}

/** Does what `docker compose config` does, with the checkout as the whole file system. */
export class ProjectReader {
  readonly #checkout: Checkout;
  readonly #interpolation = new Interpolation();
  readonly #budget = { weight: 0 };
  readonly #bases = new WeakMap<Values, Map<string, Part[]>>();
  /** The variables of the project that declares a service: an included one has its own. */
  readonly #scopes = new Map<string, Values>();
  #files = 0;

  constructor(checkout: Checkout) {
    this.#checkout = checkout;
  }

  /** Variables that were used without a value. */
  get unset(): string[] {
    return [...this.#interpolation.unset];
  }

  async read(request: ProjectRequest, trail: string[] = []): Promise<{ project: Project; values: Values }> {
    const { files, from } = request;
    const folder = request.folder ?? path.posix.dirname(files[0]!);
    const values = await this.#variables(request, folder);
    let project: Project = { include: [], services: {}, volumes: {}, networks: {}, configs: {}, secrets: {} };
    for (const file of files) {
      if (trail.includes(file))
        throw new InputError({ ...from, message: `These files include each other: ${[...trail, file].join(' → ')}.` });
      for (const part of await this.#parts(file, folder, values, from)) {
        const services: [string, Service][] = [];
        for (const name of Object.keys(part.project.services))
          services.push([name, await this.#extend(name, part, folder, values, [])]);
        for (const { path: paths, project_directory: home, env_file: envFiles } of part.project.include) {
          const locate = (written: string): string => resolvePath(folder, written);
          const included = await this.read(
            {
              ...request,
              files: paths.map(locate),
              folder: home && locate(home),
              envFiles: envFiles?.map(locate),
              values,
              from: { file },
            },
            [...trail, file],
          );
          project = merge(project, { ...included.project, name: undefined });
        }
        project = merge(forget(project, part.replaced), { ...part.project, services: Object.fromEntries(services) });
      }
    }
    const names = Object.keys(project.services);
    if (names.length > MAX_SERVICES)
      throw new InputError({ file: files[0], message: `There are more than the limit of ${MAX_SERVICES} services.` });
    for (const name of names) {
      if (!this.#scopes.has(name)) this.#scopes.set(name, values);
      const { build } = project.services[name]!;
      if (build) build.context ??= folder;
    }
    return { project, values };
  }

  /** A service's variables: its `env_file`s, and `environment` over them. */
  async environmentOf(
    name: string,
    { env_file: envFiles = [], environment = {}, origins }: Service,
  ): Promise<Record<string, string>> {
    const values = this.#scopes.get(name)!;
    const own = Object.entries(environment).map(([key, value]) => [key, value ?? values.get(key)] as const);
    const isSet = (entry: readonly [string, string | undefined]): entry is [string, string] => entry[1] !== undefined;
    const read = new Map<string, string>();
    for (const { path: file, required, format } of envFiles) {
      if (!(await this.#checkout.locate(file, origins.env_file))) {
        if (!required) continue;
        const message = `${name}: the env_file ${file} is not in the repository. Commit it, or mark it "required: false" and name its variables under "environment".`;
        throw new InputError({ ...origins.env_file, message });
      }
      const text = await this.#text(file, origins.env_file);
      const known = new Map([...own.filter(isSet), ...read, ...values]);
      for (const entry of readEnvFile({ file, text, isRaw: format === 'raw' }, known, this.#interpolation))
        read.set(...entry);
    }
    return Object.fromEntries([...new Map([...read, ...own])].filter(isSet));
  }

  async #variables({ envFiles, values: given, from, files, name }: ProjectRequest, folder: string): Promise<Values> {
    const standard = path.posix.join(folder, '.env');
    // A Python environment is often called .env too.
    const hasStandard =
      !envFiles && (await this.#checkout.locate(standard)) && !(await this.#checkout.entry(standard)).isFolder;
    let values = new Map([['PWD', '.'], ...given]);
    const read = new Map<string, string>();
    for (const file of envFiles ?? (hasStandard ? [standard] : [])) {
      const text = await this.#text(file, from);
      for (const entry of readEnvFile({ file, text }, new Map([...read, ...values]), this.#interpolation))
        read.set(...entry);
    }
    values = new Map([...read, ...values]);
    if (!values.has('COMPOSE_PROJECT_NAME')) {
      const [first] = readDocuments(await this.#text(files[0]!, from), files[0]!, 'compose');
      const own = isMapping(first?.value) && typeof first.value.name === 'string' ? first.value.name : '';
      values.set('COMPOSE_PROJECT_NAME', this.#interpolation.expand(own, values, () => first!.where(['name'])) || name);
    }
    return values;
  }

  async #text(file: string, from?: SourcePosition): Promise<string> {
    if (isOutside(file))
      throw new InputError({
        ...from,
        message: `${file} is outside the repository. A preview reads only the repository's files.`,
      });
    return this.#checkout.text(file, from);
  }

  async #parts(file: string, folder: string, values: Values, from?: SourcePosition): Promise<Part[]> {
    if (++this.#files > MAX_FILES)
      throw new InputError({
        ...from,
        message: `The project reads more than the limit of ${MAX_FILES} Compose files.`,
      });
    return readDocuments(await this.#text(file, from), file, 'compose', this.#budget).map((document) => ({
      project: readPart(document, folder, (text, at) => this.#interpolation.expand(text, values, at)),
      replaced: document.replaced,
    }));
  }

  async #extend(name: string, part: Part, folder: string, values: Values, trail: Service[]): Promise<Service> {
    const written = part.project.services[name]!;
    const { extends: base, ...service } = written;
    if (!base) return service;
    const refusal = (message: string): InputError => new InputError({ ...service.origins.extends, message });
    if (trail.includes(written) || trail.length > MAX_EXTENDS) {
      throw refusal(`${name} extends itself, or more than the limit of ${MAX_EXTENDS} services in a row.`);
    }
    let [parts, home] = [[part], folder];
    if (base.file) {
      const file = resolvePath(folder, base.file);
      const known = this.#bases.get(values) ?? new Map<string, Part[]>();
      home = path.posix.dirname(file);
      parts = known.get(file) ?? (await this.#parts(file, home, values, service.origins.extends));
      this.#bases.set(values, known.set(file, parts));
    }
    const holder = parts.findLast(({ project }) => Object.hasOwn(project.services, base.service));
    if (!holder) {
      const names = parts.flatMap(({ project }) => Object.keys(project.services));
      throw refusal(
        `${name} extends "${base.service}", which is not a service${base.file ? ` of ${base.file}` : ''}.${suggest(base.service, names)}`,
      );
    }
    const inherited = await this.#extend(base.service, holder, home, values, [...trail, written]);
    const replaced = part.replaced.filter(([section, owner]) => section === 'services' && owner === name);
    const kept = forget(
      inherited,
      replaced.map((at) => at.slice(2)),
    );
    return merge(kept, service, ['services', name]);
  }
}
