import type { SourcePosition } from '../../model/errors.ts';
import type { Expose } from '../../config/expose.ts';
import type { Source } from '../../config/sources.ts';
import type { Spec, SpecRequest } from '../../config/spec.ts';
import type { ImageInspector } from '../../images/inspector.ts';
import { addressBookOf } from './address-book.ts';
import { rewriteAddresses } from './addresses.ts';
import { chooseEndpoints } from './endpoints.ts';
import { engineOf } from './engine.ts';
import type { Project } from './model.ts';
import { addLikelyPorts, engineName } from './network.ts';
import { type OpenProject, openProject, spareNames } from './open.ts';
import { routeByOwnAddress } from './own-address.ts';
import { requestedRoutes } from './proxy-routes.ts';
import { Report } from './report.ts';
import { chooseServices, noteIdleHosts } from './selection.ts';
import { imagesOf, overridesByEngine, type ServiceImage } from './service-images.ts';
import { storageOf } from './storage.ts';
import { problemWith, type Translation } from './translation.ts';
import { uncommittedValues } from './uncommitted.ts';

/** The Spec, with a Compose project's services added as engines. */
export async function addCompose(
  spec: Spec,
  source: Source,
  from: SourcePosition,
  request: SpecRequest,
  inspector: ImageInspector,
): Promise<Spec> {
  const report = new Report();
  const opened = await openProject(spec, source, from, request, report);
  const chosen = await chooseServices(opened, source, report);
  const running = new Set(chosen.names);
  const images = await askImages(chosen.names, spec, opened, inspector, report);
  const services = await translationsOf(
    images,
    spec,
    {
      ...opened,
      inspector,
      repository: request.identity.repo,
      spare: spareNames(spec, source, request, opened.project),
    },
    report,
  );

  const requested = [...chosen.routes, ...services.flatMap(requestedRoutes)];
  const routes = requested.length ? requested : routeByOwnAddress(services);
  const isAutomatic = source.autoExpose ?? !spec.exposeWritten;
  const { expose, closedPorts } = chooseEndpoints({ services, routes, written: spec.expose, isAutomatic });
  const addresses = addressBookOf(services, expose, routes, chosen.proxies);
  const storage = await storageOf(services, report);

  const engines = { ...spec.engines };
  for (const translation of services) {
    const name = engineName(translation.name);
    const surroundings = { running, exposed: exposedPorts(expose, name), storage: storage.get(translation)! };
    engines[name] = await engineOf(translation, surroundings);
    await rewriteAddresses(engines[name], translation, addresses);
    noteIdleHosts(translation, running);
  }
  report.throwIfRefused();
  addLikelyPorts(services, engines);
  for (const note of projectNotes(opened, running)) report.note(`${opened.files[0]}: ${note}`);

  return {
    ...spec,
    engines,
    expose,
    builds: Object.assign({}, spec.builds, ...[...storage.values()].map(({ builds }) => builds)),
    closedPorts: [...(spec.closedPorts ?? []), ...closedPorts],
    images: overridesByEngine(spec.images, images, opened.project),
    uncommitted: [
      ...(spec.uncommitted ?? []),
      ...(await uncommittedValues(spec.checkout, opened.reader.fileValues, opened.files)),
    ],
    usedVariables: [...(spec.usedVariables ?? []), ...opened.reader.asked],
    notes: [...spec.notes, ...report.notes],
    where: (at) => placeOf(at, spec, expose, services) ?? spec.where(at),
  };
}

/** A service whose image is at fault is checked further without one. */
async function askImages(
  names: string[],
  { images, checkout }: Spec,
  { project, values }: OpenProject,
  inspector: ImageInspector,
  report: Report,
): Promise<Map<string, ServiceImage>> {
  const surroundings = { project, values, checkout, inspector, note: (message: string) => report.note(message) };
  const asking = names.map(async (name) => {
    const found = await report.attempt(imagesOf([name], images, surroundings));
    return [name, found?.get(name) ?? { image: project.services[name]!.image ?? name }] as const;
  });
  return new Map(await Promise.all(asking));
}

async function translationsOf(
  images: Map<string, ServiceImage>,
  { engines, checkout }: Spec,
  {
    project,
    values,
    reader,
    spare,
    inspector,
    repository,
  }: OpenProject & Pick<Translation, 'inspector' | 'repository'> & { spare: string[] },
  report: Report,
): Promise<Translation[]> {
  const translations: Translation[] = [];
  const taken = new Set(Object.keys(engines));
  for (const [name, { image, override, build, facts }] of images) {
    const service = project.services[name]!;
    const note = (message: string): void => report.note(`${name}: ${message}`);
    const refuse = (key: string, message: string): void => report.refuse(problemWith(name, service, key, message));
    if (!image && service.origins.image)
      refuse('image', 'is empty. Give its variable a value in "vars", or the service an image in "images"');
    else if (!image && !service.problems) refuse('', 'has neither "image" nor "build"');
    if (taken.has(engineName(name)))
      refuse(
        '',
        `would be the engine "${engineName(name)}", and there is one of that name. Rename one, or leave this one out with "skip"`,
      );
    taken.add(engineName(name));
    const { env = {}, defaults = {} } =
      (await report.attempt(reader.variablesOf(name, service, facts?.env, spare))) ?? {};
    const pulledImage = build ? undefined : (override ?? image);
    const shared = { inspector, project, repository, values, checkout };
    translations.push({ name, service, env, defaults, image, pulledImage, build, facts, ...shared, note, refuse });
  }
  return translations;
}

function exposedPorts(expose: Expose, engine: string): number[] {
  return Object.entries(expose)
    .filter(([name, { service = name, protocol }]) => service === engine && protocol !== 'udp')
    .flatMap(([, { port }]) => (typeof port === 'number' ? [port] : []));
}

/** An error about an engine or an endpoint that a service gave points to that service. */
function placeOf(
  [section, key]: PropertyKey[],
  spec: Spec,
  expose: Expose,
  services: Translation[],
): SourcePosition | undefined {
  const name = String(key);
  const isAdded = section === 'expose' && Object.hasOwn(expose, name) && !Object.hasOwn(spec.expose, name);
  const engine = isAdded ? (expose[name]!.service ?? name) : section === 'engines' && name;
  return services.find((each) => engineName(each.name) === engine)?.service.origins[''];
}

function projectNotes({ project, values, reader }: OpenProject, running: Set<string>): string[] {
  return [
    ...reader.notes,
    reader.unset.length &&
      `these variables have no value, so they are empty: ${reader.unset.join(', ')}. Give them in "vars" or "secrets".`,
    hasSeparateNetworks(project, running) && "all services are on one network, the environment's own.",
    values.has('COMPOSE_FILE') && 'COMPOSE_FILE is not read. List the files under "compose" in slipway.yaml.',
  ].filter((note) => typeof note === 'string');
}

function hasSeparateNetworks({ services, networks }: Project, running: Set<string>): boolean {
  const joined = new Set([...running].flatMap((name) => Object.keys(services[name]!.networks ?? { default: {} })));
  return joined.size > 1 || Object.values(networks).some(({ internal, external }) => internal ?? external);
}
