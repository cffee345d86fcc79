import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import type { RandomValue } from '../../config/chart-secrets.ts';
import type { PlannedObject } from '../../config/context.ts';
import { parseObjects } from '../manifests.ts';
import { MAX_OUTPUT_BYTES, type Workspace } from '../workspace.ts';
import { withApiServer } from './api-server.ts';
import { packChart } from './archive.ts';
import { type Capabilities, capabilityFlags } from './capabilities.ts';
import type { Chart } from './chart.ts';
import { editChart, setupFile } from './edits.ts';
import type { Lookup } from './lookup.ts';
import { RandomSource } from './random-values.ts';
import type { ChartValues } from './values.ts';

export interface TemplateOptions {
  chart: Chart;
  values: ChartValues;
  release: string;
  namespace: string;
  capabilities: Capabilities;
  lookup: Lookup;
  from: SourcePosition;
}

export interface TemplateOutput {
  objects: PlannedObject[];
  /** The random values that went into them. */
  used: RandomValue[];
}

/** Runs `helm template` once. The chart's random functions give the `kept` values, where there are any. */
export type RunTemplate = (
  release: { revision: number; isInstall: boolean },
  kept: RandomValue[],
) => Promise<TemplateOutput>;

/** Puts the edited chart and its values in the workspace. */
export async function prepareTemplate(workspace: Workspace, options: TemplateOptions): Promise<RunTemplate> {
  const { chart, values, release, namespace, capabilities, lookup, from } = options;
  const files = await editChart(chart.files, from);
  // A folder stays one, since Helm applies .helmignore only to folders.
  const written =
    chart.folder === undefined ? [] : [...files].map(([file, content]) => [`chart/${file}`, content] as const);
  await Promise.all([...written, ...values.files].map(([file, content]) => workspace.write(file, content)));

  return async ({ revision, isInstall }, kept) => {
    const [setupName, setup] = setupFile(revision);
    if (chart.folder === undefined) await workspace.write('chart.tgz', packChart(new Map(files).set(setupName, setup)));
    else await workspace.write(`chart/${setupName}`, setup);
    const output = await workspace.newFolder();
    const random = new RandomSource(kept);
    const api = { capabilities, namespace, lookup, answer: random.answer.bind(random) };
    await withApiServer(api, async (kubeconfig) =>
      workspace.run('helm', [
        'template',
        `--namespace=${namespace}`,
        ...(isInstall ? [] : ['--is-upgrade']),
        '--dry-run=server',
        `--kubeconfig=${await workspace.write('kubeconfig', kubeconfig)}`,
        // Printed objects would be checked against the API, and a kind that a preview leaves out could fail there.
        `--output-dir=${output}`,
        '--disable-openapi-validation',
        '--include-crds',
        // A schema's $ref can name any file or address.
        '--skip-schema-validation',
        ...values.flags,
        ...capabilityFlags(capabilities),
        ...['--', release, chart.folder === undefined ? './chart.tgz' : './chart'],
      ]),
    );
    return { objects: await readOutput(output, chart, from), used: random.used };
  };
}

/** Helm writes a file for each template, below a folder with the chart's name. */
async function readOutput(output: string, chart: Chart, from: SourcePosition): Promise<PlannedObject[]> {
  const objects: PlannedObject[] = [];
  const budget = { weight: 0 };
  let bytes = 0;
  for (const name of (await readdir(output, { recursive: true })).sort()) {
    const stats = await stat(path.join(output, name));
    if (!stats.isFile()) continue;
    bytes += stats.size;
    if (bytes > MAX_OUTPUT_BYTES)
      throw new InputError({ ...from, message: 'helm printed more than the limit of 16 MiB.' });
    const file = path.posix.join(chart.folder ?? chart.name, ...name.split(path.sep).slice(1));
    try {
      const parsed = parseObjects(await readFile(path.join(output, name), 'utf8'), file, budget);
      objects.push(...parsed.map(({ object }) => ({ object, origin: { file } })));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // The lines are those of the output, not of the template.
      throw new InputError(error.problems.map(({ message }) => ({ file, message })));
    }
  }
  return objects;
}
