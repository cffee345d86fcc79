import { setOutput, summary } from '@actions/core';
import { type Environment, mainEndpoint } from '@slipway/core';

export type Outcome = 'ready' | 'failed' | 'rolled-back' | 'superseded' | 'removed' | 'answered' | 'skipped';

/** `endpoints` is JSON whatever the outcome, since `fromJSON` fails on an empty text. */
export function setOutputs(
  status: Outcome,
  { name = '', namespace = '', endpoints = {} }: Partial<Pick<Environment, 'name' | 'namespace' | 'endpoints'>> = {},
): void {
  const addresses = Object.entries(endpoints).map(([key, { protocol, url, host, port }]) => [
    key,
    { protocol, url, host, port },
  ]);
  setOutput('status', status);
  setOutput('name', name);
  setOutput('namespace', namespace);
  setOutput('url', mainEndpoint({ endpoints })?.url ?? '');
  setOutput('endpoints', Object.fromEntries(addresses));
}

export async function summarise(markdown: string): Promise<void> {
  if (process.env.GITHUB_STEP_SUMMARY) await summary.addRaw(markdown, true).write();
}
