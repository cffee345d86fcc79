import { lstat, mkdir, readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { InputError } from '../../model/errors.ts';
import { Checkout } from '../../config/checkout.ts';
import { propose } from './config.ts';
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
  /** What the user has yet to do. */
  advice: string[];
}

export async function writeStarterFiles({ directory, action = PLACEHOLDER }: InitRequest): Promise<InitResult> {
  if (!/^[-\w./]+(@[-\w./]+)?$/.test(action))
    throw new InputError(`The Action must be written OWNER/NAME@REF, not ${JSON.stringify(action)}.`);
  const checkout = await Checkout.open(directory);
  const exists = (file: string): Promise<boolean> => lstat(path.join(checkout.root, file)).then(Boolean, () => false);
  const config = (await exists('slipway.yml')) ? 'slipway.yml' : 'slipway.yaml';
  const workflow = (await findWorkflow(checkout)) ?? `${WORKFLOWS}/preview.yml`;
  const proposal = (await exists(config))
    ? { config: '', builds: { steps: [], images: [] }, advice: [] }
    : await propose(checkout, await surveyRepository(checkout));

  const result: InitResult = { written: [], kept: [], advice: [...proposal.advice] };
  for (const [file, text] of [
    [config, proposal.config],
    [workflow, workflowText(action, proposal.builds)],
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
  return result;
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
