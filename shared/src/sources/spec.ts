import path from 'node:path';
import * as z from 'zod';
import { InputError } from '../model/errors.ts';
import { slugOf, type Target } from '../kube/names.ts';
import { locateBuild } from '../config/build.ts';
import { Checkout, resolvePath } from '../config/checkout.ts';
import { type Config, configSchema } from '../config/config.ts';
import { type ConfigDocument, readDocument } from '../config/document.ts';
import type { Engine, EngineConfig, Mount } from '../config/engine.ts';
import { evaluate, type Scope, scopeOf } from '../config/expressions.ts';
import { refuseMisspeltNames } from '../config/misspellings.ts';
import { readMigrations } from '../config/migrations.ts';
import { readMount } from '../config/mounts.ts';
import { validate } from '../config/problems.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';
import { variablesIn, variablesInUse } from '../config/variables.ts';
import { registriesFor, type RegistryAccess } from '../images/access.ts';
import { datastoreOf } from '../images/datastores.ts';
import { ImageInspector } from '../images/inspector.ts';
import { overrideKey } from '../images/overrides.ts';
import { discoverSources, loadSources } from './load.ts';
import { unusedValueNotes } from './unused-values.ts';

const DEFAULT_FILES = ['slipway.yaml', 'slipway.yml'];
const COMPOSE_NAME = /^(docker-)?compose([-.].*)?\.ya?ml$/;

interface LoadOptions extends RegistryAccess {
  /** In place of the request's directory. */
  checkout?: Checkout;
  /** A config at the checkout's root that is yet to be written. */
  document?: ConfigDocument;
}

export interface LoadedSpec extends Spec {
  /** It remembers what the registries said while the Spec was loaded. */
  inspector: ImageInspector;
}

/** Reads the config and its sources into one validated Spec. It asks registries, and needs no cluster. */
export async function loadSpec(request: SpecRequest, target: Target, options: LoadOptions = {}): Promise<LoadedSpec> {
  const checkout = options.checkout ?? (await Checkout.open(request.directory));
  const { document, folder } = options.document
    ? { document: options.document, folder: '.' }
    : await findConfig(checkout, request.config);
  const { where } = document;
  const config = readConfig(document, request, target);
  const base = {
    ...config,
    images: { ...config.images, ...request.images },
    builds: Object.fromEntries(
      Object.entries(config.builds).map(([key, build]) => [key, locateBuild(build, folder, where(['builds', key]))]),
    ),
    checkout,
    folder,
    where,
    exposeWritten: 'expose' in Object(document.value),
    notes: [],
  };
  const engines = await Promise.all(
    Object.entries(config.engines).map(async ([name, engine]): Promise<[string, Engine]> => {
      const files = await readFiles(name, engine, base);
      return [name, { ...engine, ...imageOf(name, engine, base, target), files }];
    }),
  );
  const spec: Spec = { ...base, engines: Object.fromEntries(engines), migrations: await readMigrations(base) };
  if (!engines.length && !spec.sources.length)
    throw new InputError({ ...where([]), message: 'There is nothing to deploy: add "engines" or "sources".' });

  const inspector = new ImageInspector(checkout, registriesFor(config, request, options));
  const [inspected, loaded] = await Promise.all([
    inspectEngines(spec, inspector),
    loadSources(spec, { ...request, vars: config.vars }, inspector),
  ]);
  const notes = [...loaded.notes, ...inspector.notes, ...unusedValueNotes(loaded, document, request)];
  const defaults = variablesIn(document, declaredVars(document, scopeOf(request, target)));
  const variables = variablesInUse(defaults, loaded.usedVariables ?? [], request);
  return { ...loaded, engines: { ...loaded.engines, ...inspected }, notes, variables, inspector };
}

/** An engine of the config states its own ports, so its image is asked only where it keeps data. A web server's is not. */
function needsImageFacts({ kind, image, ports }: Engine): boolean {
  const isWebServer = Object.keys(ports).some((name) => /^(https?|grpc|web)(-|$)/.test(name));
  return kind === 'stateful' || (kind !== 'job' && (!isWebServer || datastoreOf(image) !== undefined));
}

/** The config's own engines that need it, with what their images say. */
async function inspectEngines({ engines, images }: Spec, inspector: ImageInspector): Promise<Spec['engines']> {
  const asking = Object.entries(engines)
    .filter(([, engine]) => needsImageFacts(engine))
    .map(async ([name, engine]) => {
      const key = overrideKey(images, engine.image, name);
      const asked =
        engine.build && !key
          ? inspector.inspectBuild(engine.build)
          : inspector.inspect(key ? images[key]! : engine.image);
      return [name, { ...engine, imageFacts: await asked }] as const;
    });
  return Object.fromEntries(await Promise.all(asking));
}

/** A config with its expressions filled in, and the request's variables over its own. */
export function readConfig(document: ConfigDocument, request: SpecRequest, target: Target): Config {
  const { where } = document;
  const vars = { ...declaredVars(document, scopeOf(request, target)), ...request.vars };
  refuseMisspeltNames(document, request);
  return { ...validate(configSchema, evaluate(document, scopeOf({ ...request, vars }, target)), where), vars };
}

/** The defaults under `vars`, with their expressions filled in. */
export function declaredVars({ where, value }: ConfigDocument, scope: Scope): Record<string, string> {
  const written = { vars: (value as { vars?: unknown } | null)?.vars ?? null };
  return validate(z.object({ vars: configSchema.shape.vars }), evaluate({ where, value: written }, scope), where).vars;
}

export async function findConfig(
  checkout: Checkout,
  named?: string,
): Promise<{ document: ConfigDocument; folder: string }> {
  const given =
    named &&
    path
      .relative(checkout.root, (await checkout.locate(named)) ?? path.resolve(checkout.root, named))
      .split(path.sep)
      .join('/');
  const found = await Promise.all(DEFAULT_FILES.map((file) => checkout.locate(file)));
  const file = given || DEFAULT_FILES.find((_, index) => found[index]);
  if (file && !COMPOSE_NAME.test(path.basename(file))) {
    return { document: readDocument(await checkout.text(file), file), folder: path.posix.dirname(file) };
  }
  const sources = await discoverSources(checkout, file);
  if (!sources)
    throw new InputError('There is no slipway.yaml and no Compose file here. Run `slipway init` to write a config.');
  return {
    document: { value: { sources }, where: () => ({ file: file ?? DEFAULT_FILES[0]! }) },
    folder: path.posix.dirname(file ?? '.'),
  };
}

/** As in Compose, an image that is built and has no name of its own is called after the project and the engine. */
function imageOf(
  name: string,
  { image, build, platforms }: EngineConfig,
  { folder, where }: Pick<Spec, 'folder' | 'where'>,
  { identity }: Target,
): Pick<Engine, 'image' | 'build'> {
  if (build) {
    const located = { ...locateBuild(build, folder, where(['engines', name, 'build'])), platforms };
    return { image: image ?? `${slugOf(identity.repo.split('/').at(-1)!, 60)}-${name}`, build: located };
  }
  if (image) return { image, build: undefined };
  throw new InputError({ ...where(['engines', name]), message: `engines.${name} needs "image" or "build".` });
}

async function readFiles(
  name: string,
  engine: EngineConfig,
  { checkout, folder, where }: Pick<Spec, 'checkout' | 'folder' | 'where'>,
): Promise<Engine['files']> {
  const mounts = Object.entries(engine.files).map(
    async ([target, { from, content = '', executable }]): Promise<[string, Mount]> => {
      if (from === undefined) return [target, { content, executable: executable ?? false }];
      const mount = await readMount(checkout, resolvePath(folder, from), where(['engines', name, 'files', target]));
      if (executable !== undefined)
        for (const file of 'folder' in mount ? Object.values(mount.folder) : [mount]) file.executable = executable;
      return [target, mount];
    },
  );
  return Object.fromEntries(await Promise.all(mounts));
}
