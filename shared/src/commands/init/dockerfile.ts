import path from 'node:path';
import { stringify } from 'yaml';
import type { Checkout } from '../../config/checkout.ts';
import { type Instruction, parseDockerfile } from '../../images/dockerfile/parse.ts';
import { ImageInspector } from '../../images/inspector.ts';
import { RegistryClient } from '../../images/registry/client.ts';
import { InputError } from '../../model/errors.ts';
import type { Proposal } from './proposal.ts';
import { tryConfig } from './trial.ts';

const USUAL_PORT = 8080;

export interface FoundBuild {
  /** As the config writes it. */
  build: string | { context: string; dockerfile?: string; target?: string };
  /** The TCP ports that its image will expose. */
  ports: number[];
}

/** How to build the Dockerfile in a folder. */
export async function readBuild(checkout: Checkout, folder: string): Promise<FoundBuild> {
  const dockerfile = path.posix.join(folder, 'Dockerfile');
  const { instructions } = parseDockerfile(await checkout.text(dockerfile));
  const stages = instructions.filter(({ keyword }) => keyword === 'FROM').map(({ text }) => text.split(/\s+/)[2] ?? '');
  const isForDevelopment = /^(dev|test|debug|local)/i.test(stages.at(-1) ?? '');
  const target = isForDevelopment ? stages.findLast((name) => /^(prod|release|run|final)/i.test(name)) : undefined;

  const isFromRoot = await namesFilesFromRoot(checkout, folder, instructions);
  const context = isFromRoot ? '.' : folder;

  const inspector = new ImageInspector(checkout, new RegistryClient());
  const facts = await inspector
    .inspectBuild({ context, dockerfile, target, args: {}, secrets: {}, contexts: {} })
    .catch((error: unknown) => {
      // The trial of the whole config reports it.
      if (!(error instanceof InputError)) throw error;
    });
  return {
    build: isFromRoot || target ? { context, ...(isFromRoot && { dockerfile }), ...(target && { target }) } : context,
    ports: (facts?.ports ?? []).filter(({ protocol }) => protocol === 'tcp').map(({ port }) => port),
  };
}

/** A Dockerfile in a folder of its own, or a service's in a monorepo, often copies files that only the root has. */
async function namesFilesFromRoot(checkout: Checkout, folder: string, instructions: Instruction[]): Promise<boolean> {
  const sources = instructions
    .filter(({ keyword, flags }) => keyword === 'COPY' && !flags.some(([name]) => name === 'from'))
    .flatMap(({ text }) => text.split(/\s+/).slice(0, -1))
    .map(
      (source) =>
        source
          .replace(/^\.\//, '')
          .replace(/\*(?=\.\w+$)/, '')
          .split('/')[0]!,
    )
    .filter((name) => /^\w[-.\w]*$/.test(name));
  const [beside, atRoot] = await Promise.all([checkout.list(folder), checkout.list('.')]);
  return sources.some((name) => !beside.includes(name) && atRoot.includes(name));
}

/** For a repository that has nothing but a Dockerfile at its root. */
export async function proposeDockerfile(checkout: Checkout): Promise<Proposal> {
  const { build, ports } = await readBuild(checkout, '.');
  // A base image's ports come first, and the Dockerfile's own last.
  const port = ports.findLast((one) => one !== 443 && one !== 9229) ?? USUAL_PORT;
  const config = stringify({ engines: { web: { build, ports: { http: port } } }, expose: { web: { port } } });
  return {
    config,
    choices: [`The Dockerfile, as one engine on port ${port}.`],
    advice: ports.length ? [] : ['The Dockerfile has no EXPOSE, so check the port in slipway.yaml.'],
    trial: await tryConfig(checkout, config),
  };
}
