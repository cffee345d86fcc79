import { readdir } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import { validate } from '../../config/problems.ts';
import { replaceReferences } from '../../config/references.ts';
import { text } from '../../config/scalars.ts';
import { readDocuments } from '../documents.ts';
import type { Workspace } from '../workspace.ts';
import { checkRemote } from '../remotes.ts';
import type { Rendering } from '../rendering.ts';
import type { HelmSource } from '../../config/sources.ts';
import { resolvePath } from '../../config/checkout.ts';

const MAX_DEPTH = 8;
const LOOPBACK = /^oci:\/\/(localhost|127\.0\.0\.1)[:/]/;

const chartName = z.string().regex(/^\w[-.\w]*$/, { error: 'must be the name of a chart' });
const dependency = z.object({ name: chartName, version: text.nullish(), repository: z.string().nullish() });
const chartFile = z.object({ name: chartName.optional(), dependencies: z.array(dependency).nullish() });

export interface Chart {
  /** What to give Helm. */
  location: string;
  name: string;
  /** Its folder in the checkout, if it has one. */
  folder?: string;
}

interface Remote {
  chart: string;
  repo?: string;
  version?: string;
}

/** Puts a chart on the workspace with its dependencies, so that rendering it needs no network. */
export async function stageChart(source: HelmSource, workspace: Workspace, rendering: Rendering): Promise<Chart> {
  const {
    spec: { checkout, folder: base },
    from,
  } = rendering;
  if (source.repo ?? source.chart.includes('://')) {
    const name = path.posix.basename(source.chart).replace(/[:@].*|(-v?\d[^/]*)?\.tgz$/, '');
    await pull(source, 'pulled', workspace, rendering, from);
    const [archive = ''] = await readdir(path.join(workspace.root, 'pulled'));
    return { location: path.join(workspace.root, 'pulled', archive), name };
  }
  const local = path.posix.isAbsolute(source.chart) ? source.chart : path.posix.join(base, source.chart);
  if (!(await checkout.entry(local, from)).isFolder) {
    const name = path.posix.basename(local).replace(/(-v?\d.*)?\.(tgz|tar\.gz)$/, '');
    return { location: await workspace.write('chart.tgz', await checkout.bytes(local, from)), name };
  }
  const name = await copyChart(local, 'chart', workspace, rendering, 0);
  return { location: path.join(workspace.root, 'chart'), name, folder: local };
}

async function copyChart(
  folder: string,
  to: string,
  workspace: Workspace,
  rendering: Rendering,
  depth: number,
): Promise<string> {
  const {
    spec: { checkout },
    from,
  } = rendering;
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
  const files = (await checkout.walk(folder, from)).map(({ file }) => path.posix.relative(folder, file));
  for (const file of files)
    await workspace.write(path.join(to, file), await checkout.bytes(path.posix.join(folder, file), from));

  const { dependencies, at } = chart.dependencies ? chart : await read('requirements.yaml');
  const { dependencies: locked } = await read(chart.dependencies ? 'Chart.lock' : 'requirements.lock');
  const done = new Set<string>();
  for (const { name, version, repository } of dependencies ?? []) {
    const isVendored = files.some(
      (file) =>
        file.startsWith(`charts/${name}`) &&
        /^(\/Chart\.yaml|-v?\d[^/]*\.tgz)$/.test(file.slice(`charts/${name}`.length)),
    );
    if (isVendored || !repository || done.has(`${name} ${version}`)) continue;
    done.add(`${name} ${version}`);
    const charts = path.join(to, 'charts');
    if (repository.startsWith('file://')) {
      const written = repository.slice('file://'.length);
      await copyChart(resolvePath(folder, written), path.join(charts, name), workspace, rendering, depth + 1);
      continue;
    }
    const pins = locked?.filter((one) => one.name === name) ?? [];
    const pinned = (new Set(pins.map((one) => one.version)).size === 1 ? pins[0]!.version : version) ?? undefined;
    const remote = /^https?:/.test(repository)
      ? { chart: name, repo: repository }
      : { chart: `${repository.replace(/^(@|alias:)|\/$/g, '')}/${name}` };
    await pull({ ...remote, version: pinned }, charts, workspace, rendering, at);
  }
  return chart.name;
}

async function pull(
  { chart, repo, version }: Remote,
  to: string,
  workspace: Workspace,
  rendering: Rendering,
  from: SourcePosition,
): Promise<void> {
  const {
    spec: { registries },
    request,
    context,
  } = rendering;
  checkRemote(repo ?? chart, request.allowedRemotes, from);
  if (repo && !chartName.safeParse(chart).success)
    throw new InputError({ ...from, message: `With "repo", "chart" must be a chart's name, not ${chart}.` });
  const host = /^oci:\/\/([^/]+)/.exec(chart)?.[1];
  const login = host && Object.hasOwn(registries, host) ? registries[host]! : undefined;
  const auth =
    login && Buffer.from(replaceReferences(`${login.username}:${login.password}`, context.valueOf)).toString('base64');
  // Helm wants the folder to exist.
  await workspace.folder(to);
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
}
