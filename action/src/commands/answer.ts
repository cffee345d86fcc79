import { answerComment, InputError, renderReport } from '@slipway/core';
import { credentialsOf } from '../preview.ts';
import { setOutputs, summarise } from '../results.ts';
import type { Step } from '../step.ts';
import { skip } from './skip.ts';

/** Carries out a `/slipway` command in a comment on a pull request. */
export async function answer({ inputs, event, cluster, log, signal }: Step): Promise<void> {
  const credentials = credentialsOf(inputs);
  if (!credentials) throw new InputError('A command in a comment needs the input "github-token", to check its author.');
  const { pr, ...comment } = event.commandComment!;
  const result = await answerComment(cluster, {
    ...{ credentials, pr, comment, signal },
    repo: event.repo,
    name: inputs.name,
    timeout: inputs.timeout,
    githubEnvironment: inputs.environment,
    onProgress: (progress) => log.progress(progress),
    onWarning: (message) => log.warn(message),
  });
  if (result.outcome === 'ignored') return skip(log, result.reason);
  // Not "ready": the steps that test a new deploy must not run, as nothing was checked out for them.
  setOutputs('answered');
  for (const environment of result.environments) log.info(`${environment.name} is ${environment.status}.`);
  const reports = result.environments.map((environment) =>
    renderReport({ type: 'current', environment }, environment.identity),
  );
  await summarise(reports.join('\n\n'));
}
