import path from 'node:path';
import type { V1Ingress, V1Service } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { InputError } from '../../model/errors.ts';
import type { KubeObject, Raw } from '../../kube/object.ts';
import type { Checkout } from '../../config/checkout.ts';
import { buildSteps } from '../../sources/compose/build-steps.ts';
import { engineName } from '../../sources/compose/network.ts';
import { ProjectReader } from '../../sources/compose/project.ts';
import { findComposeFiles } from '../../sources/discover.ts';
import type { Finding } from './survey.ts';
import type { Builds } from './workflow.ts';

export interface Proposal {
  config: string;
  builds: Builds;
  /** What the user has yet to do. */
  advice: string[];
}

const NO_BUILDS: Builds = { steps: [], images: [] };
const PULL_ADVICE =
  'Let the cluster pull what the workflow builds: make the packages public, or add "registries" to slipway.yaml.';

export async function propose(checkout: Checkout, [best, ...others]: Finding[]): Promise<Proposal> {
  if (!best) return fromDockerfile(checkout);
  const alternatives = others
    .slice(0, 10)
    .map(({ kind, folder }) => `  # - ${kind}: ${JSON.stringify(folder)}\n`)
    .join('');
  const sources = (source: object): string => stringify({ sources: [source] }) + alternatives;
  if (best.kind === 'compose') {
    const files = (await findComposeFiles(checkout, best.folder)).map((file) => path.posix.join(best.folder, file));
    return {
      config: sources({ compose: files.length > 1 ? files : files[0] }),
      ...(await composeBuilds(checkout, files)),
    };
  }
  const expose = frontEndsIn(best.objects ?? []);
  const isKnown = Object.keys(expose).length > 0;
  return {
    config:
      sources({ [best.kind]: best.folder }) +
      (isKnown ? stringify({ expose }) : '# expose:\n#   web: { service: NAME, port: 80 }\n'),
    builds: NO_BUILDS,
    advice: [
      ...(isKnown ? [] : ['Name the Service to open under "expose" in slipway.yaml.']),
      'To preview the code of a pull request, build its image in the workflow and pass it in the "images" input.',
    ],
  };
}

async function composeBuilds(checkout: Checkout, files: string[]): Promise<Omit<Proposal, 'config'>> {
  try {
    const reader = new ProjectReader(checkout);
    const { project, values } = await reader.read({ files, values: new Map(), name: 'preview' });
    const built = Object.entries(project.services).filter(
      ([, { build, profiles }]) =>
        build && (profiles?.some((one) => values.get('COMPOSE_PROFILES')?.split(',').includes(one)) ?? true),
    );
    const unset = reader.unset.length
      ? [`Give ${reader.unset.join(', ')} in the workflow's "vars" or "secrets" input.`]
      : [];
    return built.length
      ? { builds: buildSteps(built), advice: [...unset, PULL_ADVICE] }
      : { builds: NO_BUILDS, advice: unset };
  } catch (error) {
    // A variable that only the workflow will supply is no reason to write nothing.
    if (!(error instanceof InputError)) throw error;
    return {
      builds: NO_BUILDS,
      advice: [`The workflow builds no image, since the Compose file could not be read: ${error.message}`],
    };
  }
}

/** The Services that the manifests' own Ingresses lead to. */
function frontEndsIn(objects: KubeObject[]): Record<string, { service: string; port: number | string }> {
  const backends = objects
    .filter(({ kind }) => kind === 'Ingress')
    .flatMap(({ spec }: Raw<V1Ingress>) => [
      spec?.defaultBackend,
      ...(spec?.rules ?? []).flatMap(({ http }) => http?.paths ?? []).map(({ backend }) => backend),
    ])
    .map((backend) => ({
      service: backend?.service?.name,
      port: backend?.service?.port?.number ?? backend?.service?.port?.name,
    }));
  const published = objects
    .filter(
      ({ kind, spec }: Raw<V1Service>) => kind === 'Service' && /^(NodePort|LoadBalancer)$/.test(spec?.type ?? ''),
    )
    .map(({ metadata, spec }: Raw<V1Service>) => ({
      service: metadata.name,
      port: spec?.ports?.find(({ port, targetPort }) => port === 80 || targetPort === 80)?.port,
    }));
  return Object.fromEntries(
    [...published, ...backends].flatMap(({ service, port }) =>
      service && port ? [[engineName(service), { service, port }]] : [],
    ),
  );
}

async function fromDockerfile(checkout: Checkout): Promise<Proposal> {
  if (!(await checkout.locate('Dockerfile'))) {
    throw new InputError(
      'There is no Compose file, chart, kustomization, folder of manifests or Dockerfile here. Write slipway.yaml by hand, with an image under "engines".',
    );
  }
  const exposed = [...(await checkout.text('Dockerfile')).matchAll(/^\s*EXPOSE\s+(\d+)/gim)].at(-1)?.[1];
  const port = Number(exposed ?? 8080);
  const image = 'ghcr.io/${{ repo.owner }}/${{ repo.name }}/web:${{ pr.sha }}';
  const { steps } = buildSteps([['web', { build: { context: '.' }, origins: {} }]]);
  return {
    config: stringify({ engines: { web: { image, ports: { http: port } } }, expose: { web: { port } } }),
    builds: { steps, images: [] },
    advice: [...(exposed ? [] : ['The Dockerfile has no EXPOSE, so check the port in slipway.yaml.']), PULL_ADVICE],
  };
}
