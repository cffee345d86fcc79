import path from 'node:path';
import { InputError } from '../../model/errors.ts';
import { type Build, IMAGE_CONTEXT } from '../../config/build.ts';
import { suggest } from '../../config/problems.ts';
import type { RemoteImage } from '../registry/repository.ts';
import { type Dockerfile, type Instruction, jsonForm, parseDockerfile } from './parse.ts';
import { applyInstruction, emptyConfig, type StageConfig, stageConfigOf } from './run-config.ts';
import { expandWord, splitWords, UNKNOWN, type Variables } from './words.ts';

/** Where a stage starts, or a step takes files from. The main context has no name. */
export type Origin =
  | { type: 'context'; name?: string }
  | { type: 'stage'; stage: Stage }
  | { type: 'image'; image: string; remote?: RemoteImage }
  | { type: 'scratch' };

/** Paths or patterns that a step reads. They may hold `UNKNOWN`. */
export interface Read {
  origin: Origin;
  sources: string[];
}

/** An instruction that can change files. */
export interface Step {
  keyword: 'RUN' | 'COPY' | 'ADD' | 'WORKDIR';
  flags: Record<string, string>;
  reads: Read[];
  /** Absolute. It ends in a slash where the Dockerfile says that it is a folder. */
  destination: string;
  hasHeredoc: boolean;
}

export interface Stage {
  base: Origin;
  /** Its own, after those of the stage that it starts from. */
  steps: Step[];
  config: StageConfig;
  /** The names of the build arguments that it declares. */
  args: Set<string>;
}

export interface StageRequest {
  build: Build;
  dockerfile: Dockerfile;
  platform: string;
  /** Undefined where the image can't be read. */
  readImage(image: string, platform: string): Promise<RemoteImage | undefined>;
  /** The target of another build that this one starts from. */
  readBase(base: Build, platform: string): Promise<Stage>;
}

interface WrittenStage {
  from: Instruction;
  name?: string;
  instructions: Instruction[];
}

/** Follows a Dockerfile as BuildKit would, from the target through the stages that it needs, and runs nothing. */
export function resolveTarget(request: StageRequest): Promise<Stage> {
  return new StageResolver(request).target();
}

class StageResolver {
  readonly #request: StageRequest;
  readonly #written: WrittenStage[] = [];
  readonly #globals = new Map<string, string | undefined>();
  readonly #resolved = new Map<WrittenStage, Stage>();
  readonly #open = new Set<WrittenStage>();

  constructor(request: StageRequest) {
    this.#request = request;
    const [os, architecture, variant = ''] = request.platform.split('/');
    const target = { PLATFORM: request.platform, OS: os, ARCH: architecture, VARIANT: variant };
    for (const [name, value] of Object.entries(target)) {
      this.#globals.set(`TARGET${name}`, value);
      this.#globals.set(`BUILD${name}`, UNKNOWN);
    }
    for (const instruction of request.dockerfile.instructions) {
      if (instruction.keyword === 'FROM') {
        const name = /\sas\s+(\S+)$/i.exec(instruction.text)?.[1]?.toLowerCase();
        this.#written.push({ from: instruction, name, instructions: [] });
      } else if (this.#written.length) this.#written.at(-1)!.instructions.push(instruction);
      else if (instruction.keyword === 'ARG') this.#declare(instruction, this.#globals, this.#global);
    }
  }

  target(): Promise<Stage> {
    const { target } = this.#request.build;
    const stage = target ? this.#written.find(({ name }) => name === target.toLowerCase()) : this.#written.at(-1);
    if (stage) return this.#stage(stage);
    if (!target) throw this.#refusal('There is no FROM line.');
    const names = this.#written.flatMap(({ name }) => name ?? []);
    throw this.#refusal(`There is no stage "${target}" to build.${suggest(target, names)}`);
  }

  readonly #global: Variables = (name) => this.#globals.get(name);

  #expand(word: string, variables: Variables): string {
    return expandWord(word, variables, this.#request.dockerfile.escape);
  }

  #words(text: string): string[] {
    return splitWords(text, this.#request.dockerfile.escape);
  }

  #declare({ text }: Instruction, args: Map<string, string | undefined>, variables: Variables): void {
    const given = this.#request.build.args;
    for (const word of this.#words(text)) {
      const [name = '', ...rest] = word.split('=');
      const fallback = rest.length ? this.#expand(rest.join('='), variables) : (this.#global(name) ?? args.get(name));
      args.set(name, Object.hasOwn(given, name) ? given[name] : fallback);
    }
  }

  readonly #argsOf = new Map<Stage, Map<string, string | undefined>>();

  async #stage(written: WrittenStage): Promise<Stage> {
    const known = this.#resolved.get(written);
    if (known) return known;
    if (this.#open.has(written)) throw this.#refusal('This stage needs itself.', written.from);
    this.#open.add(written);

    const image = this.#expand(this.#words(written.from.text)[0] ?? '', this.#global);
    if (!image) throw this.#refusal('FROM names no image. Does a build argument lack its value?', written.from);
    const base = await this.#origin(image, this.#written.slice(0, this.#written.indexOf(written)));
    const parent = base.type === 'stage' ? base.stage : undefined;
    const config = parent ? structuredClone(parent.config) : startingConfig(base);
    const args = new Map(parent && this.#argsOf.get(parent));
    const steps = [...(parent?.steps ?? [])];
    const variables: Variables = (name) =>
      config.env.get(name) ?? args.get(name) ?? (config.isPartial && !args.has(name) ? UNKNOWN : undefined);

    const triggers = parseDockerfile(config.triggers.splice(0).join('\n')).instructions;
    config.hasOwnCmd = false;
    for (const instruction of [...triggers, ...written.instructions]) {
      if (instruction.keyword === 'ARG') this.#declare(instruction, args, variables);
      applyInstruction(config, instruction, variables, this.#request.dockerfile.escape);
      if (/^(RUN|COPY|ADD|WORKDIR)$/.test(instruction.keyword))
        steps.push(await this.#step(instruction, config.workingDir, variables));
    }
    const stage = { base, steps, config, args: new Set(args.keys()) };
    this.#argsOf.set(stage, args);
    this.#resolved.set(written, stage);
    return stage;
  }

  async #step(instruction: Instruction, workingDir: string, variables: Variables): Promise<Step> {
    const keyword = instruction.keyword as Step['keyword'];
    const expanded = instruction.flags.map(([name, value]) => [name, this.#expand(value, variables)] as const);
    const flags = Object.fromEntries(expanded);
    const step: Step = { keyword, flags, reads: [], destination: path.posix.join(workingDir, '/'), hasHeredoc: false };
    if (keyword === 'WORKDIR') return step;
    if (keyword === 'RUN') {
      for (const [name, value] of expanded) if (name === 'mount') step.reads.push(...(await this.#mount(value)));
      return step;
    }
    const words = jsonForm(instruction.text) ?? instruction.text.split(/\s+/);
    const destination = this.#expand(words.at(-1)!, variables);
    const sources = words.slice(0, -1).filter((word) => !word.startsWith('<<'));
    const origin: Origin = flags.from ? await this.#origin(flags.from, this.#written) : { type: 'context' };
    const isFolder = /(^|\/)\.?$/.test(destination);
    return {
      ...step,
      reads: [{ origin, sources: sources.map((source) => this.#expand(source, variables)) }],
      destination: path.posix.join(path.posix.resolve(workingDir, destination), isFolder ? '/' : ''),
      hasHeredoc: sources.length < words.length - 1,
    };
  }

  async #mount(value: string): Promise<Read[]> {
    const fields = value.split(',').map((field) => field.split('='));
    const options = Object.fromEntries(fields.map(([key = '', ...rest]) => [key.toLowerCase(), rest.join('=')]));
    const { type = 'bind', from, src = '.', source = src } = options;
    if (from) return [{ origin: await this.#origin(from, this.#written), sources: [source] }];
    return type === 'bind' ? [{ origin: { type: 'context' }, sources: [source] }] : [];
  }

  /** A named context takes the place of a stage or an image of that name. */
  async #origin(name: string, stages: WrittenStage[]): Promise<Origin> {
    const { build, platform } = this.#request;
    const base = Object.entries(build.bases ?? {}).find(([one]) => [name, name.replace(/:latest$/, '')].includes(one));
    if (base) return { type: 'stage', stage: { ...(await this.#request.readBase(base[1], platform)), steps: [] } };
    const key = Object.keys(build.contexts).find((one) => [name, name.replace(/:latest$/, '')].includes(one));
    const context = key && build.contexts[key]!;
    if (context && !context.startsWith(IMAGE_CONTEXT)) return { type: 'context', name: key };
    if (!context) {
      const stage = /^\d+$/.test(name) ? stages[Number(name)] : stages.find((one) => one.name === name.toLowerCase());
      if (stage) return { type: 'stage', stage: await this.#stage(stage) };
      if (name === 'scratch') return { type: 'scratch' };
    }
    const image = context ? context.slice(IMAGE_CONTEXT.length) : name;
    const remote = image.includes(UNKNOWN) ? undefined : await this.#request.readImage(image, platform);
    return { type: 'image', image, remote };
  }

  #refusal(message: string, at?: Instruction): InputError {
    const { dockerfile, inlineDockerfile, origin } = this.#request.build;
    return new InputError({ ...(inlineDockerfile ? origin : { file: dockerfile, line: at?.line }), message });
  }
}

function startingConfig(base: Origin): StageConfig {
  if (base.type !== 'image') return emptyConfig();
  return base.remote ? stageConfigOf(base.remote.config.config ?? {}) : { ...emptyConfig(), isPartial: true };
}
