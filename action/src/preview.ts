import { randomUUID } from 'node:crypto';
import { renderReport, type GitHubCredentials, type Identity, type Report, Reporter, targetOf } from '@slipway/core';
import { webUrl } from './event.ts';
import type { Inputs } from './inputs.ts';
import { type Outcome, setOutputs, summarise } from './results.ts';
import type { Step } from './step.ts';

/** The preview that a step is about, and the places where the step reports on it. */
export interface Preview {
  identity: Identity;
  name: string;
  namespace: string;
  runId: string;
  /** Absent without a token. */
  reporter?: Reporter;
  /** Writes the outputs, the summary, the comment and the deployment. */
  conclude(outcome: Outcome, report: Report): Promise<void>;
}

/** A job can use the Action twice, so `runId` is the step's own and not the workflow run's. */
export function previewOf({ inputs, event, cluster, log }: Step, runId: string = randomUUID()): Preview {
  const { identity, name, namespace } = targetOf(cluster, { repo: event.repo, pr: event.pr, name: inputs.name });
  const { GITHUB_RUN_ID: workflowRun } = process.env;
  const credentials = credentialsOf(inputs);
  const reporter =
    credentials &&
    new Reporter({
      credentials,
      preview: { identity, name },
      run: { id: runId, url: workflowRun && `${webUrl(event.repo)}/actions/runs/${workflowRun}`, order: event.at },
      comment: inputs.comment,
      environment: inputs.environment,
      onWarning: (message) =>
        event.origin && event.name !== 'pull_request_target'
          ? log.notice(`${message} The token of a fork's or Dependabot's run is read-only. See the run's summary.`)
          : log.warn(message),
    });
  const conclude = async (outcome: Outcome, report: Report): Promise<void> => {
    setOutputs(outcome, { name, namespace, ...('environment' in report && report.environment) });
    await Promise.all([summarise(renderReport(report, identity)), reporter?.publish(report)]);
  };
  return { identity, name, namespace, runId, reporter, conclude };
}

export function credentialsOf({ githubToken }: Inputs): GitHubCredentials | undefined {
  const { GITHUB_API_URL: apiUrl, GITHUB_SERVER_URL: serverUrl } = process.env;
  return githubToken ? { token: githubToken, apiUrl, serverUrl } : undefined;
}
