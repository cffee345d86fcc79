import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import { validate } from '../../config/problems.ts';
import { replaceReferences } from '../../config/references.ts';
import { text } from '../../config/scalars.ts';
import { readDocuments } from '../documents.ts';
import type { Workspace } from '../workspace.ts';
import { checkRemote } from '../remotes.ts';
import type { SourceContext } from '../rendering.ts';
import type { HelmSource } from '../../config/sources.ts';
import { type ChartFiles, unpackChart } from './archive.ts';
import { resolvePath } from '../../config/checkout.ts';

const MAX_DEPTH = 8;
const LOOPBACK = /^oci:\/\/(localhost|127\.0\.0\.1)[:/]/;

const chartName = z.string().regex(/^\w[-.\w]*$/, { error: 'must be the name of a chart' });
const dependency = z.object({ name: chartName, version: text.nullish(), repository: z.string().nullish() });
const chartFile = z.object({ name: chartName.optional(), dependencies: z.array(dependency).nullish() });

export interface Chart {
  name: string;
  /** With its dependencies, so that rendering it needs no network. */
  files: ChartFiles;
  /** Its folder in the checkout, unless it is packaged. */
  folder?: string;
}

interface Remote {
  chart: string;
  repo?: string;
  version?: string;
}

export async function loadChart(source: HelmSource, workspace: Workspace, context: SourceContext): Promise<Chart> {
  const { spec, from } = context;
  if (source.repo ?? source.chart.includes('://')) {
    const name = path.posix.basename(source.chart).replace(/[:@].*|(-v?\d[^/]*)?\.tgz$/, '');
    const [, archive] = await pull(source, workspace, context, from);
    return { name, files: await unpackChart(archive, from) };
  }
  const local = resolvePath(spec.folder, source.chart);
  if ((await spec.checkout.entry(local, from)).isFolder) return readFolder(local, workspace, context, 0);
  const name = path.posix.basename(local).replace(/(-v?\d.*)?\.(tgz|tar\.gz)$/, '');
  return { name, files: await unpackChart(await spec.checkout.bytes(local, from), from) };
}

async function readFolder(folder: string, workspace: Workspace, context: SourceContext, depth: number): Promise<Chart> {
  const {
    spec: { checkout },
    from,
  } = context;
  if (depth > MAX_DEPTH)
    throw new InputError({
      ...from,
      message: `The dependencies of ${folder} go in a circle, or deeper than the limit of ${MAX_DEPTH}.`,
    });
  const read = async (name: string): Promise<z.output<typeof chartFile> & { at: SourcePosition }> => {
    const file = path.posix.join(folder, name);
    const [document] = (await checkout.locate(file, from))
      ? readDocuments(await checkout.text(file, from), file, 'kubectl')
      : [];
    return {
      ...(document && validate(chartFile, document.value, document.where)),
      at: document?.where(['dependencies']) ?? from,
    };
  };
  const chart = await read('Chart.yaml');
  if (!chart.name)
    throw new InputError({ ...from, message: `${folder} is not a chart: it has no Chart.yaml with a name.` });
  const files: ChartFiles = new Map();
  for (const { file, size } of await checkout.walk(folder, from)) {
    workspace.count(size);
    files.set(path.posix.relative(folder, file), await checkout.bytes(file, from));
  }
  const ownFiles = [...files.keys()];

  const { dependencies, at } = chart.dependencies ? chart : await read('requirements.yaml');
  const { dependencies: locked } = await read(chart.dependencies ? 'Chart.lock' : 'requirements.lock');
  const done = new Set<string>();
  for (const { name, version, repository } of dependencies ?? []) {
    const isVendored = ownFiles.some(
      (file) =>
        file.startsWith(`charts/${name}`) &&
        /^(\/Chart\.yaml|-v?\d[^/]*\.tgz)$/.test(file.slice(`charts/${name}`.length)),
    );
    if (isVendored || !repository || done.has(`${name} ${version}`)) continue;
    done.add(`${name} ${version}`);
    if (repository.startsWith('file://')) {
      const place = resolvePath(folder, repository.slice('file://'.length));
      const subchart = await readFolder(place, workspace, context, depth + 1);
      for (const [file, content] of subchart.files) files.set(`charts/${name}/${file}`, content);
      continue;
    }
    const pins = locked?.filter((one) => one.name === name) ?? [];
    const pinned = (new Set(pins.map((one) => one.version)).size === 1 ? pins[0]!.version : version) ?? undefined;
    const remote = /^https?:/.test(repository)
      ? { chart: name, repo: repository }
      : { chart: `${repository.replace(/^(@|alias:)|\/$/g, '')}/${name}` };
    const [file, archive] = await pull({ ...remote, version: pinned }, workspace, context, at);
    files.set(`charts/${file}`, archive);
  }
  return { name: chart.name, files, folder };
}

/** Returns the archive's name and content. */
async function pull(
  { chart, repo, version }: Remote,
  workspace: Workspace,
  context: SourceContext,
  from: SourcePosition,
): Promise<[string, Buffer]> {
  const {
    spec: { registries },
    request,
  } = context;
  checkRemote(repo ?? chart, request.allowedRemotes, from);
  if (repo && !chartName.safeParse(chart).success)
    throw new InputError({ ...from, message: `With "repo", "chart" must be a chart's name, not ${chart}.` });
  const host = /^oci:\/\/([^/]+)/.exec(chart)?.[1];
  const login = host && Object.hasOwn(registries, host) ? registries[host]! : undefined;
  const auth =
    login &&
    Buffer.from(replaceReferences(`${login.username}:${login.password}`, (name) => context.valueOf(name))).toString(
      'base64',
    );
  const to = await workspace.newFolder();
  await workspace.run('helm', [
    'pull',
    `--destination=${to}`,
    ...(repo ? [`--repo=${repo}`] : []),
    ...(version ? [`--version=${version}`] : []),
    ...(LOOPBACK.test(chart) ? ['--plain-http'] : []),
    ...(auth
      ? [
          `--registry-config=${await workspace.write('registry.json', JSON.stringify({ auths: { [host!]: { auth } } }))}`,
        ]
      : []),
    '--',
    chart,
  ]);
  const [file = ''] = await readdir(to);
  return [file, await readFile(path.join(to, file))];
}
