import { saveState, setOutput } from '@actions/core';
import { messageOf, SlipwayError, type SweepResult, sweepWhenDue, sweepWithGitHub } from '@slipway/core';
import { credentialsOf, previewOf } from '../preview.ts';
import { summarise } from '../results.ts';
import type { Step } from '../step.ts';

/** The job's check stays pending while its post step runs. */
const POST_STEP_TIMEOUT = 90_000;

/** Only this repository's previews: its token can say nothing about another's. */
export async function sweep({ inputs, event, cluster, log, signal }: Step): Promise<void> {
  const { dryRun, sleepAfter } = inputs;
  const request = { repo: event.repo, dryRun, sleepAfter, signal };
  const result = await sweepWithGitHub(cluster, request, () => credentialsOf(inputs));
  const lines = describeSweep(result);
  const heading = lines.length ? (dryRun ? 'A sweep would do this' : 'Swept') : 'Nothing to sweep';
  log.info([heading, ...lines].join('\n  '));
  for (const warning of result.warnings) log.warn(warning);
  setOutput(
    'swept',
    result.swept.map(({ environment, action, reason }) => ({ name: environment.name, action, reason })),
  );
  await summarise([`### ${heading}\n`, ...lines.map((line) => `- ${line}`)].join('\n'));
  if (result.problems.length) throw new SlipwayError(describeProblems(result).join('\n'));
}

/** Leaves the sweep to the post step, so that neither the URL nor the job's later steps wait for it. */
export function requestSweep({ event }: Step, { needsRoom }: { needsRoom: boolean }): void {
  // With a read-only token, a sweep would remove previews and leave their comments saying that they are ready.
  if (event.origin && event.name !== 'pull_request_target') return;
  saveState('sweep', needsRoom ? 'needs-room' : 'when-due');
}

/** What goes wrong here is no fault of this pull request's, so it never fails the job. */
export async function sweepAfterJob(step: Step): Promise<void> {
  const { inputs, event, cluster, log } = step;
  const request = {
    repo: event.repo,
    ownName: previewOf(step).name,
    needsRoom: process.env.STATE_sweep === 'needs-room',
    sleepAfter: inputs.sleepAfter,
    signal: AbortSignal.any([step.signal, AbortSignal.timeout(POST_STEP_TIMEOUT)]),
  };
  try {
    const result = await sweepWhenDue(cluster, request, () => credentialsOf(inputs));
    if (!result) return;
    const lines = describeSweep(result);
    if (lines.length) log.info(['Swept', ...lines].join('\n  '));
    for (const warning of [...result.warnings, ...describeProblems(result)]) log.warn(warning);
  } catch (error) {
    log.warn(`Could not sweep the repository's other previews: ${messageOf(error)}`);
  }
}

function describeSweep({ swept, freedPorts }: SweepResult): string[] {
  return [
    ...swept.map(({ environment, action, reason }) => `${environment.name}: ${action} (${reason})`),
    ...freedPorts.map((port) => `Port ${port}: freed`),
  ];
}

function describeProblems({ problems }: SweepResult): string[] {
  return problems.map(({ name, message }) => `${name}: ${message}`);
}
