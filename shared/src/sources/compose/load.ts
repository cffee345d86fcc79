import { InputError, type Problem, type SourcePosition } from '../../model/errors.ts';
import { exposeSchema } from '../../config/expose.ts';
import { slugOf } from '../../kube/names.ts';
import type { Engine } from '../../config/engine.ts';
import { filesOf } from '../../config/mounts.ts';
import { reference } from '../../config/references.ts';
import type { Spec, SpecRequest } from '../../config/spec.ts';
import { findComposeFiles } from '../discover.ts';
import type { Source } from '../../config/sources.ts';
import type { ImageInspector } from '../../images/inspector.ts';
import { missingImages } from './build-steps.ts';
import { imagesOf, overridesByEngine } from './service-images.ts';
import { engineOf } from './engine.ts';
import { reasonToHide } from './front-end.ts';
import type { Project } from './model.ts';
import { addLikelyPorts, engineName } from './network.ts';
import { ProjectReader } from './project.ts';
import { selectServices } from './selection.ts';
import type { Port } from './short-syntax.ts';
import { storageOf } from './storage.ts';
import { refusal, type Translation } from './translation.ts';
import type { Values } from './variables.ts';
import { resolvePath } from '../../config/checkout.ts';

/** The Spec, with a Compose project's services added as engines. */
export async function addCompose(
  spec: Spec,
  source: Source,
  from: SourcePosition,
  request: SpecRequest,
  inspector: ImageInspector,
): Promise<Spec> {
  const { checkout } = spec;
  const reader = new ProjectReader(checkout);
  const locate = (file: string): string => resolvePath(spec.folder, file);
  const files = await composeFilesOf(spec, source.compose!.map(locate), from);
  const name = slugOf(request.identity.repo.split('/').at(-1)!, 60);
  const { project, values } = await reader.read({
    files,
    envFiles: source.envFile?.map(locate),
    values: variablesOf(source, request),
    name,
    from,
  });
  const profiles =
    source.profiles ??
    values
      .get('COMPOSE_PROFILES')
      ?.split(',')
      .map((one) => one.trim()) ??
    [];
  const services = selectServices(project, profiles, source.skip ?? [], { file: files[0]! });
  const running = new Set(services.map(([each]) => each));

  const [engines, expose, notes] = [{ ...spec.engines }, { ...spec.expose }, [...spec.notes]];
  const surroundings = { project, values, checkout, inspector, note: (message: string) => void notes.push(message) };
  const serviceImages = await imagesOf([...running], spec.images, surroundings);
  const images = overridesByEngine(spec.images, serviceImages, project);
  const [owner = ''] = request.identity.repo.split('/');
  const translations = new Map<string, Translation>();
  const problems: Problem[] = [];
  const unbuilt: typeof services = [];
  for (const [each, service] of services) {
    const { image, build, facts } = serviceImages.get(each)!;
    if (service.build && build) unbuilt.push([each, service]);
    const note = (message: string): void => void notes.push(`${each}: ${message}`);
    const refuse = (key: string, message: string): void =>
      void problems.push(...refusal({ name: each, service }, key, message).problems);
    const translation = {
      name: each,
      service,
      image,
      build,
      facts,
      inspector,
      project,
      owner,
      values,
      checkout,
      note,
      refuse,
    };
    const engine = engineName(each);
    if (!image && !service.build) throw refusal(translation, '', 'has neither "image" nor "build"');
    if (Object.hasOwn(engines, engine) || translations.has(engine))
      throw refusal(
        translation,
        '',
        `would be the engine "${engine}", and there is one of that name. Rename one, or leave this one out with "skip"`,
      );
    translations.set(engine, translation);
  }
  const storage = await storageOf([...translations.values()]);
  for (const [engine, translation] of translations) {
    const frontEnd = frontEndOf(translation, spec.exposeWritten);
    if (frontEnd && !spec.exposeWritten)
      Object.assign(expose, exposeSchema.parse({ [engine]: { port: frontEnd.target } }));
    engines[engine] = engineOf(translation, {
      env: await reader.environmentOf(translation.name, translation.service),
      running,
      frontEnd,
      storage: storage.get(translation)!,
    });
  }
  if (problems.length) throw new InputError(problems);
  if (unbuilt.length) throw missingImages(unbuilt);

  const texts = Object.values(engines).flatMap(textsOf);
  for (const [engine, translation] of translations) addLikelyPorts(engines[engine]!, translation, texts);
  notes.push(...projectNotes(project, running, reader.unset, values).map((note) => `${files[0]}: ${note}`));
  const where: Spec['where'] = (at) => {
    const isOurs = at[0] === 'engines' || (at[0] === 'expose' && !spec.exposeWritten);
    return (isOurs && translations.get(String(at[1]))?.service.origins['']) || spec.where(at);
  };
  return { ...spec, engines, expose, images, notes, where };
}

/** A folder stands for the files that Compose would find in it. */
async function composeFilesOf({ checkout }: Spec, named: string[], from: SourcePosition): Promise<string[]> {
  const files: string[] = [];
  for (const file of named)
    files.push(...((await checkout.entry(file, from)).isFolder ? await findComposeFiles(checkout, file) : [file]));
  if (!files.length)
    throw new InputError({ ...from, message: `There is no Compose file in ${named.join(', ') || 'this list'}.` });
  return files;
}

function variablesOf(source: Source, { vars = {}, secrets = {} }: SpecRequest): Values {
  const supplied = Object.keys(secrets).filter((name) => secrets[name]);
  return new Map([
    ...Object.entries(vars),
    ...supplied.map((name) => [name, reference(`secrets.${name}`)] as const),
    ...Object.entries(source.env ?? {}),
  ]);
}

function frontEndOf(translation: Translation, isQuiet: boolean): Port | undefined {
  const { ports = [] } = translation.service;
  const chosen = ports.find((port) => !reasonToHide(translation, port));
  if (isQuiet) return chosen;
  const hidden = ports.filter(({ target }) => target !== chosen?.target);
  if (chosen)
    translation.note(
      `port ${chosen.target} is exposed, as a web front end. Write "expose" in slipway.yaml to choose otherwise.`,
    );
  if (hidden.length) {
    const numbers = [...new Set(hidden.map(({ target }) => target))];
    const reason = reasonToHide(translation, hidden[0]!) ?? 'a service gets one endpoint unless "expose" names more';
    translation.note(
      `${numbers.length > 1 ? `ports ${numbers.slice(0, 10).join(', ')} are` : `port ${numbers[0]} is`} not exposed: ${reason}.`,
    );
  }
  return chosen;
}

function textsOf({ env, command = [], args = [], files, pod }: Engine): string[] {
  const seeded = (pod?.seeds ?? []).flatMap((seed) => ('files' in seed ? [seed.files] : []));
  const contents = [...Object.values(files), ...seeded].flatMap((mount) => Object.values(filesOf(mount)));
  return [
    ...Object.values(env),
    [...command, ...args].join(' '),
    ...contents.map(({ content }) => Buffer.from(content).toString()),
  ];
}

function projectNotes(
  { services, networks }: Project,
  running: Set<string>,
  unset: string[],
  values: Values,
): string[] {
  const idle = Object.keys(services).filter((name) => !running.has(name));
  const joined = new Set([...running].flatMap((name) => Object.keys(services[name]!.networks ?? { default: {} })));
  const isSeparated = joined.size > 1 || Object.values(networks).some(({ internal, external }) => internal ?? external);
  return [
    idle.length && `left out, by "skip" or by profile: ${idle.join(', ')}.`,
    unset.length &&
      `these variables have no value, so they are empty: ${unset.join(', ')}. Give them in "vars" or "secrets".`,
    isSeparated && "all services are on one network, the environment's own.",
    values.has('COMPOSE_FILE') && 'COMPOSE_FILE is not read. List the files under "compose" in slipway.yaml.',
  ].filter((note) => typeof note === 'string');
}
