import path from 'node:path';
import type { V1Container } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import type { Checkout } from '../../config/checkout.ts';
import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import type { KubeObject } from '../../kube/object.ts';
import { containersOf, podSpecOf } from '../../kube/workloads.ts';
import { type SourceKind, type SourceSurvey, surveySource } from '../../sources/survey.ts';
import { type FoundBuild, readBuild } from './dockerfile.ts';
import type { Proposal } from './proposal.ts';
import { tryConfig } from './trial.ts';

const EXPOSE_EXAMPLE = '# expose:\n#   web: { service: NAME, port: 80 }\n';

interface UsedImage {
  /** Without its tag. */
  name: string;
  /** Its last part, and the names of the containers and workloads that run it. */
  aliases: string[];
  containers: V1Container[];
}

/** For a chart, an overlay or manifests. `dockerfiles` are the folders that hold one. */
export async function proposeSource(
  checkout: Checkout,
  { kind, folder }: { kind: SourceKind; folder: string },
  dockerfiles: string[],
): Promise<Proposal> {
  const survey = await surveySource(checkout, kind, folder, !dockerfiles.length);
  const matches = matchImages(imagesIn(survey.objects), dockerfiles, path.basename(checkout.root));
  const found = await Promise.all(
    matches.map(async ([image, one]) => [image, await readBuild(checkout, one)] as const),
  );
  const builds = Object.fromEntries(found.map(([{ name }, { build }]) => [name, build]));
  const configOf = ({ source, expose }: SourceSurvey): string =>
    stringify({ sources: [source], ...(found.length && { builds }) }) +
    (Object.keys(expose).length ? stringify({ expose }) : EXPOSE_EXAMPLE);

  const unmatched = dockerfiles.filter((one) => !matches.some(([, matched]) => matched === one));
  const port = kind === 'helm' ? await placeholderPort(checkout, folder, found) : undefined;
  const trial = await tryConfig(checkout, configOf(survey), survey.objects);
  return {
    config: configOf(port ? withServicePort(survey, folder, port) : survey),
    choices: [
      `The ${{ helm: 'chart', kustomize: 'overlay', manifests: 'manifests' }[kind]} in ${folder}.`,
      ...survey.choices,
      ...matches.map(
        ([{ name }, one]) => `${path.posix.join(one, 'Dockerfile')} builds the image that it calls ${name}.`,
      ),
      ...(port ? [`service.port is set to ${port}, which the Dockerfile exposes.`] : []),
    ],
    advice: [
      ...(survey.objects.length ? survey.advice : []),
      ...(Object.keys(survey.expose).length ? [] : ['Name the Service to open under "expose" in slipway.yaml.']),
      ...(unmatched.length
        ? [
            `If the Dockerfile in ${unmatched.slice(0, 10).join(', ')} builds an image that the workloads run, add it to "builds" in slipway.yaml, as IMAGE: FOLDER.`,
          ]
        : []),
    ],
    trial: survey.objects.length ? trial : { ...trial, problem: survey.advice[0] ?? `${folder} holds no object.` },
  };
}

function imagesIn(objects: KubeObject[]): UsedImage[] {
  const images = new Map<string, UsedImage>();
  for (const object of objects) {
    for (const [index, container] of containersOf(podSpecOf(object) ?? { containers: [] }).entries()) {
      const name = container.image?.replace(/(:[^:/]*)?(@.*)?$/, '');
      if (!name) continue;
      const used = images.get(name) ?? { name, aliases: [path.posix.basename(name)], containers: [] };
      used.aliases.push(container.name, ...(index ? [] : [object.metadata.name]));
      used.containers.push(container);
      images.set(name, used);
    }
  }
  return [...images.values()];
}

/** Pairs images with the folders whose Dockerfiles build them: by name, or else where only one pair is possible. */
function matchImages(images: UsedImage[], folders: string[], repository: string): [UsedImage, string][] {
  const isOfficial = ({ name }: UsedImage): boolean =>
    parseImage(name).registry === 'docker.io' && !parseImage(name).path.includes('/');
  const pairs = new Map<UsedImage, string>();
  const isFree = (folder: string): boolean => ![...pairs.values()].includes(folder);
  const tests: ((image: UsedImage, name: string) => boolean)[] = [
    ({ aliases }, name) => aliases[0] === name,
    ({ aliases }, name) => aliases[0]!.endsWith(`-${name}`) || aliases[0]!.endsWith(`_${name}`),
    (image, name) => !isOfficial(image) && !datastoreOf(image.name) && image.aliases.includes(name),
  ];
  for (const test of tests) {
    for (const folder of folders.filter(isFree)) {
      const name = (folder === '.' ? repository : path.posix.basename(folder)).toLowerCase();
      const candidates = images.filter((image) => !pairs.has(image) && test(image, name));
      if (candidates.length === 1) pairs.set(candidates[0]!, folder);
    }
  }
  const left = images.filter((image) => !pairs.has(image) && !datastoreOf(image.name));
  const own = left.filter((image) => !isOfficial(image));
  const candidates = own.length || pairs.size ? own : left.filter(({ name }) => name === 'nginx' || left.length === 1);
  const free = folders.filter(isFree);
  const folder = free.length === 1 ? free[0] : free.find((one) => one === '.');
  if (folder && candidates.length === 1) pairs.set(candidates[0]!, folder);
  return [...pairs];
}

/** A chart from `helm create` runs nginx on `service.port`. Returns the port of the image that takes its place. */
async function placeholderPort(
  checkout: Checkout,
  folder: string,
  found: (readonly [UsedImage, FoundBuild])[],
): Promise<number | undefined> {
  const [, { ports = [] } = {}] = found.find(([{ name }]) => name === 'nginx') ?? [];
  const template = path.posix.join(folder, 'templates/deployment.yaml');
  if (ports.includes(80) || !(await checkout.locate(template))) return undefined;
  const isStock = found.some(([{ containers }]) => containers[0]?.ports?.[0]?.containerPort === 80);
  const followsValue = (await checkout.text(template)).includes('containerPort: {{ .Values.service.port }}');
  return isStock && followsValue ? ports.at(-1) : undefined;
}

function withServicePort(survey: SourceSurvey, chart: string, port: number): SourceSurvey {
  const { helm } = survey.source as { helm: string | { set: object } };
  const details = typeof helm === 'object' ? helm : undefined;
  const set = { ...details?.set, 'service.port': port };
  const expose = Object.entries(survey.expose).map(([name, one]) => [name, one.port === 80 ? { ...one, port } : one]);
  return { ...survey, source: { helm: { chart, ...details, set } }, expose: Object.fromEntries(expose) };
}
