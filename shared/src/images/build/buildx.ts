import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, mkdtemp, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { BuildError, SlipwayError } from '../../model/errors.ts';
import type { RegistryLogin } from '../../model/image.ts';
import type { Build } from '../../config/build.ts';
import { registryHost } from '../reference.ts';
import { dockerAuths, dockerConfigFolder, dockerKey, readDockerConfig } from '../registry/docker-config.ts';
import { BuildxLog } from './buildx-log.ts';
import type { Recipe } from './recipe.ts';

export interface BuildxRequest {
  name: string;
  /** With its references filled in. */
  build: Build;
  recipe?: Recipe;
  platforms: string[];
  /** What to push the result as. */
  image: string;
  cacheFrom: string[];
  /** Used by a builder that can store the cache of every stage. Docker's own puts the last stage's in the image. */
  cacheTo: string;
  /** By host, over Docker's own credentials. */
  logins: Record<string, RegistryLogin>;
  signal: AbortSignal;
  onStep(title: string): void;
}

/** Runs `docker buildx`. */
export class Buildx {
  readonly #env: NodeJS.ProcessEnv;
  #driver?: Promise<string | undefined>;

  /** `builder` is the name of a buildx builder, or the address of a Docker daemon. Default: Docker's current one. */
  constructor(builder?: string) {
    const chosen = builder && (builder.includes('://') ? { DOCKER_HOST: builder } : { BUILDX_BUILDER: builder });
    // Buildx would pass SOURCE_DATE_EPOCH on as an argument that the hash doesn't hold.
    const steady = { SOURCE_DATE_EPOCH: undefined, BUILDX_NO_DEFAULT_ATTESTATIONS: '1', BUILDX_GIT_INFO: '0' };
    this.#env = { ...process.env, ...steady, ...chosen };
  }

  /** Builds and pushes. Returns whether the cache went into the image itself. */
  async build(request: BuildxRequest): Promise<{ hasInlineCache: boolean }> {
    const hasInlineCache = (await (this.#driver ??= this.#inspect(request.signal))) === 'docker';
    const folder = await mkdtemp(path.join(tmpdir(), 'slipway-build-'));
    try {
      const secrets = Object.values(request.build.secrets).map((value, index) => [secretVariable(index), value]);
      const env = { ...Object.fromEntries(secrets), ...(await writeDockerConfig(folder, request.logins)) };
      const args = ['build', ...flagsOf(request, hasInlineCache), ...(await stageFiles(folder, request))];
      const log = new BuildxLog();
      const succeeded = await this.#run(args, env, request.signal, (line) => {
        const title = log.add(line);
        if (title) request.onStep(title);
      });
      if (!succeeded) throw failureOf(request, log);
      return { hasInlineCache };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async #inspect(signal: AbortSignal): Promise<string | undefined> {
    const lines: string[] = [];
    const succeeded = await this.#run(['inspect'], {}, signal, (line) => lines.push(line));
    if (!succeeded) throw noBuilder(lines.find(Boolean) ?? 'it failed');
    return /^Driver:\s*(\S+)/m.exec(lines.join('\n'))?.[1];
  }

  async #run(args: string[], env: object, signal: AbortSignal, onLine: (line: string) => void): Promise<boolean> {
    const child = spawn('docker', ['buildx', ...args], {
      env: { ...this.#env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      signal,
    });
    for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', onLine);
    const [exitCode] = await once(child, 'close').catch((error: NodeJS.ErrnoException) => {
      signal.throwIfAborted();
      throw error.code === 'ENOENT' ? noBuilder('there is no docker on the PATH') : error;
    });
    return exitCode === 0;
  }
}

function noBuilder(reason: string): SlipwayError {
  return new SlipwayError(
    `Building needs \`docker buildx\`, but ${reason.replace(/\.$/, '')}. Install Docker with its buildx plugin where Slipway runs, or build the images elsewhere and pass them in "images".`,
  );
}

/** A secret travels in the environment, as a command line is visible to every user of the machine. */
function secretVariable(index: number): string {
  return `SLIPWAY_BUILD_SECRET_${index}`;
}

function flagsOf({ build, platforms, image, cacheFrom, cacheTo }: BuildxRequest, hasInlineCache: boolean): string[] {
  const pairs = (flag: string, values: Record<string, string> = {}): string[] =>
    Object.entries(values).map(([key, value]) => `${flag}=${key}=${value}`);
  // These flags take comma-separated fields, so an ID must not bring fields of its own.
  const field = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  const registryCache = `type=registry,ref=${cacheTo},mode=max,image-manifest=true,oci-mediatypes=true,ignore-error=true`;
  return [
    '--progress=plain',
    // The hash holds the base images as the registry has them now, so the builder must not use an older copy.
    '--pull',
    '--push',
    `--tag=${image}`,
    `--platform=${platforms.join(',')}`,
    `--cache-to=${hasInlineCache ? 'type=inline' : registryCache}`,
    ...(build.noCache ? ['--no-cache'] : cacheFrom.map((ref) => `--cache-from=type=registry,ref=${ref}`)),
    ...(build.target ? [`--target=${build.target}`] : []),
    ...pairs('--build-arg', build.args),
    ...pairs('--label', build.labels),
    ...Object.keys(build.secrets).map((id, index) => `--secret=${field(`id=${id}`)},env=${secretVariable(index)}`),
    ...(build.ssh ?? []).map((id) => `--ssh=${id}`),
    ...(build.flags ?? []),
  ];
}

/** Gives the builder the very Dockerfile and ignore patterns that were hashed. Returns the arguments that name them. */
async function stageFiles(folder: string, { build, recipe }: BuildxRequest): Promise<string[]> {
  const args: string[] = [];
  for (const [index, [name, written]] of Object.entries(build.contexts).entries()) {
    // Older builders refuse any further context, even one that the Dockerfile never names.
    if (recipe && !recipe.mayUseContext(name)) continue;
    const context = recipe?.contexts.get(name);
    let location = context?.root ?? written;
    // A further context takes no patterns but its own .dockerignore, so a copy must leave Git's folder out.
    if (context?.stat('.git')) {
      const filter = (file: string): boolean => !context.excludes(path.relative(context.root, file) || '.');
      location = path.join(folder, `context-${index}`);
      await cp(context.root, location, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter });
    }
    args.push(`--build-context=${name}=${location}`);
  }
  const main = recipe?.contexts.get(undefined);
  const dockerfile = path.join(folder, 'Dockerfile');
  const text = recipe?.text ?? build.inlineDockerfile;
  if (text !== undefined) await writeFile(dockerfile, text);
  if (main) await writeFile(`${dockerfile}.dockerignore`, main.patterns.join('\n'));
  return [...args, `--file=${text === undefined ? build.dockerfile : dockerfile}`, '--', main?.root ?? build.context];
}

/** Docker's folder with these logins added, in a copy that ends with the build. Returns the variable that names it. */
async function writeDockerConfig(folder: string, logins: Record<string, RegistryLogin>): Promise<object> {
  if (!Object.keys(logins).length) return {};
  const [original, copy] = [path.resolve(dockerConfigFolder()), path.join(folder, 'docker')];
  await mkdir(copy);
  // Its plugins, contexts and builders lie there too.
  for (const name of await readdir(original).catch(() => []))
    if (name !== 'config.json') await symlink(path.join(original, name), path.join(copy, name));
  const config = await readDockerConfig();
  const keyed = Object.entries(logins).map(([host, login]) => [dockerKey(registryHost(host)), login] as const);
  const auths = { ...config.auths, ...dockerAuths(Object.fromEntries(keyed)) };
  // An empty helper makes Docker look in the file for that host.
  const credHelpers = { ...config.credHelpers, ...Object.fromEntries(keyed.map(([key]) => [key, ''])) };
  await writeFile(path.join(copy, 'config.json'), JSON.stringify({ ...config, auths, credHelpers }), { mode: 0o600 });
  return { DOCKER_CONFIG: copy };
}

function failureOf({ name, platforms }: BuildxRequest, log: BuildxLog): BuildError {
  const { step, lines, reason } = log.failure;
  // For a RUN, the reason only repeats the step's command.
  const exitCode = step && /exit code: (\d+)$/.exec(reason)?.[1];
  const needsOtherBuilder = platforms.length > 1 && /multi-?platform|multiple platforms/i.test(reason);
  return new BuildError({
    cause: 'build',
    summary: `The build of ${name} failed${step ? ` at ${step}` : ''}: ${exitCode ? `exit code ${exitCode}.` : reason.replace(/^(failed to (build|solve): )+/, '')}`,
    logs: lines,
    advice: needsOtherBuilder
      ? `The nodes are ${platforms.join(' and ')}. Set up a builder for them all (docker/setup-qemu-action and docker/setup-buildx-action), or name one in the engine's "platforms" or the service's "platform".`
      : undefined,
  });
}
