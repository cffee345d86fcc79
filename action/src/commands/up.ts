import path from 'node:path';
import { saveState, setOutput } from '@actions/core';
import { type Environment, find, messageOf, RolloutError, under, up, type UpResult } from '@slipway/core';
import { buildPolicyOf } from '../building.ts';
import { type Preview, previewOf } from '../preview.ts';
import { runProgram } from '../programs.ts';
import { setOutputs, summarise } from '../results.ts';
import type { Step } from '../step.ts';
import { offerToken } from '../token.ts';

const LOOK_UP_TIMEOUT = 2_000;

export async function bringUp(step: Step): Promise<void> {
  const preview = previewOf(step);
  // Tells the post step which run to finish for, if this process is killed.
  saveState('unfinished', preview.runId);
  try {
    const result = await step.log
      .group(`Deploying ${preview.name}`, () => deploy(step, preview))
      .catch(async (error: unknown) => {
        const environment = error instanceof RolloutError ? error.aftermath.environment : await lookUp(step, preview);
        await reportFailure(step, preview, messageOf(error), environment);
        throw error;
      });
    await report(step, preview, result);
  } finally {
    saveState('unfinished', '');
  }
}

function deploy(
  { inputs, event, cluster, log, signal }: Step,
  { identity, runId, reporter }: Preview,
): Promise<UpResult> {
  const { config, vars, secrets, images, registry, ttl, timeout, keepOnFailure, label } = inputs;
  const { commit } = event;
  return up(cluster, {
    ...{ identity, commit, config, vars, secrets, images, registry, ttl, timeout, keepOnFailure, runId, signal },
    directory: path.resolve(process.env.GITHUB_WORKSPACE ?? '.', inputs.directory),
    owner: event.owner,
    via: 'action',
    order: event.at,
    run: runProgram,
    building: buildPolicyOf(inputs, event),
    // A pull request that nobody can vouch for is taken to be a fork's.
    isFork: async () => event.isFork ?? (await reporter?.isFork()) ?? true,
    isWanted: reporter && (async () => (await reporter.checkWanted(label))?.isWanted ?? true),
    onProgress(progress) {
      log.progress(progress);
      if (progress.type !== 'accepted') return;
      // Not awaited: GitHub's round trips pass while the pods start.
      void reporter?.publish({ type: 'deploying', environment: progress.environment, commit });
    },
  });
}

async function report(step: Step, preview: Preview, result: UpResult): Promise<void> {
  const { log } = step;
  if (result.outcome === 'withdrawn') {
    const reason = 'The pull request was closed, or its preview taken down, before the deploy ended.';
    log.notice(reason);
    return preview.conclude('removed', { type: 'removed', reason });
  }
  const { environment } = result;
  if (result.outcome === 'superseded') {
    const reason = 'A newer run has deployed this preview, so this one changed nothing.';
    log.notice(reason);
    setOutputs('superseded', environment);
    await offerToken(step, environment);
    return summarise(reason);
  }
  log.info(`${environment.name} is ready.`);
  for (const [name, { url, unchecked }] of Object.entries(environment.endpoints)) {
    log.info(`  ${name}: ${url}${unchecked ? ` (not checked: ${unchecked})` : ''}`);
  }
  if (environment.whyNoUrl) log.notice(environment.whyNoUrl);
  setOutput('platforms', result.platforms.join(','));
  setOutput('builds', result.builds);
  await Promise.all([offerToken(step, environment), preview.conclude('ready', { type: 'current', environment })]);
}

/** `environment` is what is left. */
export function reportFailure(
  { event, log }: Step,
  preview: Preview,
  problem: string,
  environment?: Environment,
): Promise<void> {
  const outcome = environment?.status === 'rolled-back' ? 'rolled-back' : 'failed';
  return preview.conclude(outcome, { type: 'failed', problem: log.redact(problem), commit: event.commit, environment });
}

/** A mistake in the config leaves the last revision running, and the comment should keep its addresses. */
export function lookUp({ cluster }: Step, { identity }: Preview): Promise<Environment | undefined> {
  return find(under(cluster, AbortSignal.timeout(LOOK_UP_TIMEOUT)), identity).then(
    (environment) => (environment?.status === 'terminating' ? undefined : environment),
    () => undefined,
  );
}
