import path from 'node:path';
import { InputError, type Problem, type SourcePosition } from '../../model/errors.ts';
import type { Checkout } from '../../config/checkout.ts';
import { suggest } from '../../config/problems.ts';
import { isMapping, readDocuments } from '../documents.ts';
import { dropDevelopmentStages } from './development.ts';
import { EnvFiles, type ServiceVariables } from './env-files.ts';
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
  /** Those of `files` that are override files for development, and that nobody asked for by name. */
  overrides?: string[];
  /** Where relative paths start. Default: the first file's folder. */
  folder?: string;
  /** Default: `.env`, or else its example. */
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
  readonly #notes: string[] = [];
  #envFiles!: EnvFiles;
  #files = 0;

  constructor(checkout: Checkout) {
    this.#checkout = checkout;
  }

  /** What stood in for a missing file, or was left out of one. */
  get notes(): string[] {
    return [...this.#notes, ...this.#envFiles.notes];
  }

  /** The variables that the project asked for. */
  get asked(): string[] {
    return [...this.#envFiles.asked];
  }

  /** The values of each file of variables that was read. */
  get fileValues(): Map<string, string[]> {
    return this.#envFiles.values;
  }

  /** Files that could serve as the missing `.env`, of which only the user can choose one. */
  get variants(): string[] {
    return this.#envFiles.variants;
  }

  /** Variables that were used without a value. */
  get unset(): string[] {
    return [...this.#interpolation.unset];
  }

  /** The defaults that the files give to variables without a value. */
  get fallbacks(): Values {
    return this.#interpolation.fallbacks;
  }

  /** The names of the variables in `missing`. */
  get demanded(): string[] {
    return [...this.#interpolation.missing.keys()];
  }

  /** Variables that were used without a default, or demanded, and that are unset or empty. */
  get blank(): string[] {
    return [...this.#interpolation.blank];
  }

  /** The variables that the project demands, and that have no value. */
  get missing(): Problem[] {
    return [...this.#interpolation.missing.values()];
  }

  async read(request: ProjectRequest, trail: string[] = []): Promise<{ project: Project; values: Values }> {
    const { files, from } = request;
    if (!trail.length) this.#envFiles = new EnvFiles(this.#checkout, this.#interpolation, request);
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
        const own = Object.fromEntries(services);
        const switched = request.overrides?.includes(file) ? dropDevelopmentStages(project, own) : [];
        if (switched.length) {
          this.#notes.push(
            `${file} switches ${switched.join(', ')} to a build stage for development. That is left out, with its command and source mounts. To keep it, list both files under "compose".`,
          );
        }
        const replaced = part.replaced.filter(([, name]) => !switched.includes(name!));
        project = merge(forget(project, replaced), { ...part.project, services: own });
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
  variablesOf(
    name: string,
    service: Service,
    imageEnv: Record<string, string> = {},
    spare: string[] = [],
  ): Promise<ServiceVariables> {
    return this.#envFiles.forService(name, service, this.#scopes.get(name)!, imageEnv, spare);
  }

  async #variables({ envFiles, values: given, from, files, name }: ProjectRequest, folder: string): Promise<Values> {
    const text = await this.#text(files[0]!, from);
    const values = await this.#envFiles.forProject(folder, envFiles, new Map([['PWD', '.'], ...given]), text, from);
    if (!values.has('COMPOSE_PROJECT_NAME')) {
      const [first] = readDocuments(text, files[0]!, 'compose');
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
      project: readPart(document, folder, (text, at) => this.#interpolation.expand(text, values, at), values),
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
