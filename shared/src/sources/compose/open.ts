import path from 'node:path';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import { slugOf } from '../../kube/names.ts';
import { type Checkout, resolvePath } from '../../config/checkout.ts';
import { reference } from '../../config/references.ts';
import type { Source } from '../../config/sources.ts';
import type { Spec, SpecRequest } from '../../config/spec.ts';
import { findComposeFiles } from '../discover.ts';
import { configReferences } from '../unused-values.ts';
import { variableOf } from './configs.ts';
import { findExample } from './examples.ts';
import type { Project } from './model.ts';
import { standInAddresses } from './own-address.ts';
import { ProjectReader } from './project.ts';
import type { Report } from './report.ts';
import type { Values } from './variables.ts';

/** A Compose project whose files are read and merged. */
export interface OpenProject {
  project: Project;
  values: Values;
  files: string[];
  reader: ProjectReader;
  checkout: Checkout;
}

export async function openProject(
  { checkout, folder }: Pick<Spec, 'checkout' | 'folder'>,
  source: Source,
  from: SourcePosition,
  request: SpecRequest,
  report: Report,
): Promise<OpenProject> {
  const supplied = suppliedValues(source, request);
  const locate = (file: string): string => resolvePath(folder, file);
  const { files, overrides, exampleOverride } = await findFiles(checkout, source.compose!.map(locate), from);
  const read = async (chosen: string[], standIns: [string, string][] = []): Promise<OpenProject> => {
    const reader = new ProjectReader(checkout);
    const name = slugOf(request.identity.repo.split('/').at(-1)!, 60);
    const envFiles = source.envFile?.map(locate);
    const result = await reader.read({
      files: chosen,
      overrides,
      envFiles,
      values: new Map([...supplied, ...standIns]),
      name,
      from,
    });
    return { ...result, files: chosen, reader, checkout };
  };

  let opened = await read(files);
  // Some projects publish no port until their example of an override file is copied.
  if (exampleOverride && !Object.values(opened.project.services).some(({ ports }) => ports?.length)) {
    opened = await read([...files, exampleOverride]);
    report.note(`${exampleOverride} stands in for an override file, as no port is published without one.`);
  } else if (exampleOverride)
    report.advise(`${exampleOverride} is not read. To use it, list it under "compose" in slipway.yaml.`);
  const standIns = standInAddresses(opened.reader.blank, [...opened.values.keys()]);
  if (standIns.length) {
    opened = await read(opened.files, standIns);
    const keys = standIns.map(([key]) => key).join(' and ');
    report.note(
      `${files[0]}: ${keys} had no value, and is taken to be the preview's own address. For another, give it in "vars".`,
    );
  }
  report.refuse(...opened.reader.missing);
  const { variants, unset, missing } = opened.reader;
  if (variants.length && unset.length + missing.length > 0)
    report.advise(
      `There is no .env. To take the variables from ${variants.join(' or ')}, name it in the source's "envFile".`,
    );
  return opened;
}

/** A folder stands for the files that Compose would find in it. `overrides` are those that nobody named. */
async function findFiles(
  checkout: Checkout,
  named: string[],
  from: SourcePosition,
): Promise<{ files: string[]; overrides: string[]; exampleOverride?: string }> {
  const files: string[] = [];
  const overrides: string[] = [];
  let exampleOverride: string | undefined;
  for (const each of named) {
    const { isFolder } = await checkout.entry(each, from);
    const found = isFolder
      ? (await findComposeFiles(checkout, each)).map((name) => path.posix.join(each, name))
      : [each];
    files.push(...found);
    overrides.push(...found.slice(1));
    if (isFolder && named.length === 1 && found.length === 1)
      exampleOverride = await findExample(checkout, found[0]!.replace(/\.ya?ml$/, '.override$&'));
  }
  if (!files.length)
    throw new InputError({ ...from, message: `There is no Compose file in ${named.join(', ') || 'this list'}.` });
  return { files, overrides, exampleOverride };
}

function suppliedValues(source: Source, { vars = {}, secrets = {} }: SpecRequest): Values {
  const supplied = Object.keys(secrets).filter((name) => secrets[name]);
  return new Map([
    ...Object.entries(vars),
    ...supplied.map((name) => [name, reference(`secrets.${name}`)] as const),
    ...Object.entries(source.env ?? {}),
  ]);
}

/** The names of the supplied values that are not meant for a build, a registry or another part of the config. */
export function spareNames(spec: Spec, source: Source, request: SpecRequest, { secrets }: Project): string[] {
  const taken = configReferences(spec);
  const forFiles = Object.entries(secrets).map(([name, { environment }]) => variableOf(name, environment));
  return [...suppliedValues(source, request).keys()].filter(
    (name) => !taken.includes(`secrets.${name}`) && !forFiles.includes(name),
  );
}
