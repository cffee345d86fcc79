import path from 'node:path';
import { InputError } from '../../model/errors.ts';
import { slugOf } from '../../kube/names.ts';
import type { PlannedObject } from '../../config/context.ts';
import { sign } from '../../config/sign.ts';
import { parseObjects } from '../manifests.ts';
import { Workspace } from '../workspace.ts';
import type { Rendering } from '../rendering.ts';
import type { HelmSource } from '../../config/sources.ts';
import { type Chart, stageChart } from './chart.ts';
import { eventsOf, orderHooks } from './hooks.ts';
import { keepRandomValues } from './random.ts';
import { valueFlags } from './values.ts';

export function renderChart(source: HelmSource, rendering: Rendering): Promise<PlannedObject[]> {
  const { spec, context, previous, capabilities, secrets, kept, note } = rendering;
  return Workspace.use(rendering, async (workspace) => {
    const chart = await stageChart(source, workspace, rendering);
    const release = source.release ?? slugOf(chart.name, 50);
    // Always as an install: on an upgrade, many charts look their password up in the cluster, and fail without it.
    const args = [
      'template',
      `--namespace=${context.target.namespace}`,
      '--include-crds',
      // A schema's $ref can name any file or address.
      '--skip-schema-validation',
      ...(await valueFlags(source, workspace, rendering)),
      ...(await capabilities),
      ...['--', release, chart.location],
    ];
    const render = async (): Promise<PlannedObject[]> => objectsIn(await workspace.run('helm', args), chart);
    const [steps, again] = await Promise.all([render(), render()]);
    const isTest = ({ object }: PlannedObject): boolean =>
      eventsOf(object).length > 0 && eventsOf(object).every((event) => event.startsWith('test'));
    const [deployed, twins] = [steps, again].map((all) => all.filter((step) => !isTest(step))) as [
      PlannedObject[],
      PlannedObject[],
    ];
    if (deployed.length < steps.length) note(`${release}: its test hooks are left out.`);
    if (!deployed.length)
      throw new InputError({
        ...rendering.from,
        message: `With these values, the chart ${chart.name} gives no objects.`,
      });

    for (const value of keepRandomValues(deployed, twins, release, previous.kept, kept)) secrets.add(value);
    const run = sign(
      context.settings,
      'hooks',
      JSON.stringify([deployed.map(({ object }) => object), spec.images, context.commit.sha]),
      16,
    );
    return orderHooks(deployed, { isFirst: !previous.objects, run, note });
  });
}

function objectsIn(output: string, { name, folder = name }: Chart): PlannedObject[] {
  const budget = { weight: 0 };
  return output.split(/^(?=---\n# Source: )/m).flatMap((part) => {
    const file = path.posix.join(
      folder,
      /^# Source: (?:[^/\n]+\/(?=templates|charts|crds))?(.*)/m.exec(part)?.[1] ?? '',
    );
    try {
      return parseObjects(part, file, budget).map(({ object }) => ({ object, origin: { file } }));
    } catch (error) {
      // The lines are those of the output, not of the template.
      throw error instanceof InputError
        ? new InputError(error.problems.map(({ message }) => ({ file, message })))
        : error;
    }
  });
}
