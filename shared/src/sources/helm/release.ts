import { InputError } from '../../model/errors.ts';
import { LABEL } from '../../kube/labels.ts';
import { slugOf } from '../../kube/names.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import type { ChartSecrets } from '../../config/chart-secrets.ts';
import type { PlannedObject } from '../../config/context.ts';
import { sign } from '../../config/sign.ts';
import type { HelmSource } from '../../config/sources.ts';
import type { Release, Rendering } from '../rendering.ts';
import { Workspace } from '../workspace.ts';
import type { Capabilities } from './capabilities.ts';
import { type Chart, loadChart } from './chart.ts';
import { isTest, orderHooks } from './hooks.ts';
import { type Render, renderKeepingValues } from './keep-values.ts';
import { EnvironmentLookup } from './lookup.ts';
import { hasFormerValues, migrateValues } from './migration.ts';
import { secretsAmong } from './random-values.ts';
import { installOnlyObjects, lastingObjects, mayHaveInstallOnlyJobs } from './retained.ts';
import { prepareTemplate, type RunTemplate } from './template.ts';
import { type ChartValues, readValues } from './values.ts';

export interface RenderedRelease {
  /** What the release is stored under: its name, and a number if another has that too. */
  key: string;
  release: Release;
  chart: Chart;
  secrets: ChartSecrets;
  masks: string[];
}

/** Gives what `helm upgrade --install` would put in the cluster. `takenKeys` are those of the earlier sources. */
export function renderRelease(
  source: HelmSource,
  rendering: Rendering,
  capabilities: Promise<Capabilities>,
  takenKeys: string[],
): Promise<RenderedRelease> {
  const { context, previous, client, from } = rendering;
  return Workspace.use(rendering, async (workspace) => {
    const [chart, values] = [await loadChart(source, workspace, rendering), await readValues(source, rendering)];
    const name = source.release ?? slugOf(chart.name, 50);
    const namesakes = takenKeys.filter((taken) => taken.split('#')[0] === name).length;
    const key = namesakes ? `${name}#${namesakes + 1}` : name;
    const inputs = digestOf(chart, values, await capabilities, rendering);
    const { namespace } = context.target;
    const lookup = new EnvironmentLookup(client, namespace, (previous.failed ?? previous.good)?.objects);

    let release = own(previous.good?.releases, key);
    let secrets = own(previous.charts, key) ?? { values: [], replacements: [] };
    if (release?.inputs !== inputs) {
      const options = { chart, values, release: name, namespace, capabilities: await capabilities, from };
      const run = await prepareTemplate(workspace, { ...options, lookup: lookup.find });
      const upgrade = new Upgrade({ run, name, key, lookup, secrets }, rendering);
      release = await upgrade.nextRelease(inputs);
      secrets = upgrade.secrets;
    }
    if (!release.objects.length)
      throw new InputError({ ...from, message: `With these values, the chart ${chart.name} gives no objects.` });
    const objects = release.objects.map(({ object }) => object);
    const replaced = secrets.replacements
      .map(([, text]) => text)
      .filter((text) => Object.values(previous.kept).includes(text));
    const masks = [...secretsAmong(secrets.values, objects), ...replaced, ...lookup.foreignSecrets];
    return { key, release, chart, secrets, masks };
  });
}

function own<T>(record: Record<string, T> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A new commit or image is an upgrade, as it is where CI runs Helm, so that the hooks migrate for the new code. */
function digestOf(chart: Chart, values: ChartValues, { version }: Capabilities, { spec, context }: Rendering): string {
  const files = [...chart.files].map(([file, content]) => [file, sign(context.settings, 'chart', content)]);
  const inputs = [files, values, version.gitVersion, context.commit.sha, spec.images];
  return sign(context.settings, 'release', JSON.stringify(inputs), 16);
}

interface UpgradeOptions {
  run: RunTemplate;
  name: string;
  key: string;
  lookup: EnvironmentLookup;
  secrets: ChartSecrets;
}

/** One install or upgrade of a release. */
class Upgrade {
  secrets: ChartSecrets;
  readonly #options: UpgradeOptions;
  readonly #previous: Rendering['previous'];

  constructor(options: UpgradeOptions, { previous }: Rendering) {
    this.secrets = options.secrets;
    this.#options = options;
    this.#previous = previous;
  }

  async nextRelease(inputs: string): Promise<Release> {
    const { name, key } = this.#options;
    const { good, failed } = this.#previous;
    let last = own(good?.releases, key);
    let output: PlannedObject[] | undefined;
    if (!last) {
      output = await this.#render(1, true);
      last = formerRelease(this.#formerObjects(), output);
    }
    const revision = last ? Math.max(last.revision, own(failed?.releases, key)?.revision ?? 0) + 1 : 1;
    if (last) {
      const asInstall = output;
      output = await this.#render(revision, false);
      if (mayHaveInstallOnlyJobs(last, output))
        output.push(...installOnlyObjects(last, output, asInstall ?? (await this.#render(revision, true))));
    }
    const deployed = output!.filter(({ object }) => !isTest(object));
    const { objects, notes } = orderHooks(deployed, { last: last?.objects, run: `${revision}-${inputs}` });
    if (deployed.length < output!.length) notes.unshift(`${name}: its test hooks are left out.`);
    return { revision, inputs, objects: [...objects, ...lastingObjects(last?.objects ?? [], objects)], notes };
  }

  async #render(revision: number, isInstall: boolean): Promise<PlannedObject[]> {
    const { run, name, lookup } = this.#options;
    const render: Render = (kept) => run({ revision, isInstall }, kept);
    let result = await renderKeepingValues(render, this.secrets, lookup.secrets);
    const former = { name, kept: this.#previous.kept, objects: this.#formerObjects() };
    if (result.hasNewValues && hasFormerValues(former))
      result = await renderKeepingValues(render, await migrateValues(render, this.secrets, former), lookup.secrets);
    this.secrets = result.secrets;
    return result.objects;
  }

  /** The charts' objects in a revision of Slipway 0.1, which stored no releases. */
  #formerObjects(): PlannedObject[] {
    const { good } = this.#previous;
    return good && !good.releases
      ? good.objects.filter(({ origin }) => /(^|\/)templates\//.test(origin?.file ?? ''))
      : [];
  }
}

/** The release that Slipway 0.1 installed, if it has any of the objects that the chart installs. */
function formerRelease(former: PlannedObject[], installed: PlannedObject[]): Release | undefined {
  const keys = new Set(installed.map(({ object }) => keyOf(object)));
  const objects = former
    .filter(({ object }) => keys.has(keyOf(object)))
    .map(({ object, origin }) => ({ object: withoutOwnLabels(object), origin }));
  return objects.length ? { revision: 1, inputs: '', objects, notes: [] } : undefined;
}

function withoutOwnLabels(object: KubeObject): KubeObject {
  const labels = Object.entries(object.metadata.labels ?? {}).filter(
    ([label]) => !Object.values<string>(LABEL).includes(label),
  );
  return { ...object, metadata: { ...object.metadata, labels: Object.fromEntries(labels) } };
}
