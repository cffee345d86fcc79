import { lstat, mkdir, readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { InputError } from '../../model/errors.ts';
import { Checkout } from '../../config/checkout.ts';
import { ignoredByGit } from '../../config/git.ts';
import { proposeCompose } from './compose.ts';
import { proposeDockerfile } from './dockerfile.ts';
import { proposeSource } from './kubernetes.ts';
import type { Proposal } from './proposal.ts';
import { surveyRepository } from './survey.ts';
import { workflowText } from './workflow.ts';

const WORKFLOWS = '.github/workflows';
const PLACEHOLDER = 'OWNER/slipway@v1';

export interface InitRequest {
  directory: string;
  /** The Action as a workflow names it, such as `acme/slipway@v1`. */
  action?: string;
}

export interface InitResult {
  written: string[];
  /** Files that were there already. */
  kept: string[];
  /** What went into a new config, and why. */
  choices: string[];
  /** What a deploy of it will change or leave out. */
  notes: string[];
  /** Why it doesn't plan yet, if it doesn't. */
  problem?: string;
  /** What the user has yet to do. */
  advice: string[];
}

export async function writeStarterFiles({ directory, action = PLACEHOLDER }: InitRequest): Promise<InitResult> {
  if (!/^[-\w./]+(@[-\w./]+)?$/.test(action))
    throw new InputError(`The Action must be written OWNER/NAME@REF, not ${JSON.stringify(action)}.`);
  // The workflow will see only what is committed, and no value of a developer's own .env may be written or shown.
  const whole = await Checkout.open(directory);
  const checkout = whole.without(await ignoredByGit(whole.root));
  const exists = (file: string): Promise<boolean> => lstat(path.join(checkout.root, file)).then(Boolean, () => false);
  const config = (await exists('slipway.yml')) ? 'slipway.yml' : 'slipway.yaml';
  const workflow = (await findWorkflow(checkout)) ?? `${WORKFLOWS}/preview.yml`;
  const proposal = (await exists(config)) ? undefined : await propose(checkout);
  // What a config that doesn't plan yet, or one that was there before, is going to build is not known.
  const hasBuilds = !proposal || Boolean(proposal.trial.problem) || proposal.trial.builds.length > 0;

  const { choices = [], advice = [], trial } = proposal ?? {};
  const result: InitResult = {
    written: [],
    kept: [],
    choices,
    advice,
    notes: trial?.notes ?? [],
    problem: trial?.problem,
  };
  for (const [file, text] of [
    [config, proposal?.config ?? ''],
    [workflow, workflowText(action, hasBuilds)],
  ] as const) {
    const isNew = !(await exists(file));
    result[isNew ? 'written' : 'kept'].push(file);
    if (!isNew) continue;
    await mkdir(path.join(checkout.root, path.dirname(file)), { recursive: true });
    await writeFile(path.join(checkout.root, file), text, { flag: 'wx' });
  }
  if (!result.written.includes(workflow)) return result;
  if (action === PLACEHOLDER)
    result.advice.push(`In ${workflow}, replace OWNER with the account that holds your copy of Slipway.`);
  result.advice.push('Store what `slipway kubeconfig` prints as the repository secret KUBECONFIG.');
  if (trial?.builds.length)
    result.advice.push(
      'If the repository is private, let the cluster pull its images: `slipway install --pull-login ghcr.io=USERNAME`.',
    );
  return result;
}

async function propose(checkout: Checkout): Promise<Proposal> {
  const { findings, dockerfiles } = await surveyRepository(checkout);
  const [best, ...others] = findings;
  if (!best && !dockerfiles.includes('.'))
    throw new InputError(
      'There is no Compose file, chart, kustomization, folder of manifests or Dockerfile here. Write slipway.yaml by hand, with an image under "engines".',
    );
  if (!best) return proposeDockerfile(checkout);
  const { kind, folder } = best;
  const proposal = await (kind === 'compose'
    ? proposeCompose(checkout, folder)
    : proposeSource(checkout, { kind, folder }, dockerfiles));
  const alternatives = others.slice(0, 10).map((other) => `  # - ${other.kind}: ${JSON.stringify(other.folder)}\n`);
  // They go at the end of "sources", which is the first key.
  const config = proposal.config.replace(/^sources:\n( .*\n)+/, (sources) => sources + alternatives.join(''));
  const { trial } = proposal;
  const reached = trial.endpoints.length ? [`These get a URL: ${trial.endpoints.join(', ')}.`] : [];
  const built = kind === 'compose' && trial.builds.length ? [`These are built: ${trial.builds.join(', ')}.`] : [];
  return { ...proposal, config, choices: [...proposal.choices, ...built, ...reached] };
}

/** A workflow that runs Slipway already, under whatever name. */
async function findWorkflow(checkout: Checkout): Promise<string | undefined> {
  await checkout.locate('.github');
  const folder = await checkout.locate(WORKFLOWS);
  const files = folder
    ? (await readdir(folder)).filter((name) => /\.ya?ml$/.test(name)).map((name) => `${WORKFLOWS}/${name}`)
    : [];
  for (const file of files) if (/uses:.*\/slipway@/i.test(await checkout.text(file))) return file;
  return files.includes(`${WORKFLOWS}/preview.yml`) ? `${WORKFLOWS}/slipway.yml` : undefined;
}
