import { hasLabel, InputError } from '@slipway/core';
import type { WorkflowEvent } from './event.ts';
import type { Command, Inputs } from './inputs.ts';
import { canRequestIdToken } from './sign-in.ts';

export type Decision = { command: Command | 'answer' } | { command: 'skip'; reason: string };

export function decide(inputs: Inputs, event: WorkflowEvent): Decision {
  // A required check must also pass in the merge queue, whose commit belongs to no one pull request.
  if (inputs.command === 'auto' && event.name === 'merge_group' && !event.pr && !inputs.name) {
    return {
      command: 'skip',
      reason: 'A commit in the merge queue gets no preview, unless the input "name" asks for one.',
    };
  }
  // With "pr" or "sha", the workflow has a comment command of its own, which deploys.
  if (inputs.command === 'auto' && event.name === 'issue_comment' && !inputs.pr && !inputs.sha) {
    if (inputs.dryRun) throw new InputError('The input "dry-run" goes with gc, not with a command in a comment.');
    if (event.commandComment) return { command: 'answer' };
    return { command: 'skip', reason: 'This is no new comment on a pull request that starts with /slipway.' };
  }
  const command = inputs.command === 'auto' ? commandFor(inputs, event) : inputs.command;
  if ((command === 'up' || command === 'down') && !event.pr && !inputs.name) {
    throw new InputError(
      `The event "${event.name}" has no pull request. Give the input "name" or "pr", or use "command: gc" to sweep.`,
    );
  }
  // Ignoring it would turn a rehearsal into the real thing.
  if (inputs.dryRun && command !== 'gc') throw new InputError(`The input "dry-run" goes with gc, not with ${command}.`);
  if (command === 'up' && event.pr && !event.commit.sha) {
    throw new InputError('With the input "pr", give "sha" too: the commit that was checked out.');
  }
  const reason = obstacle(command, inputs, event);
  return reason ? { command: 'skip', reason } : { command };
}

/** It goes by the pull request's state, not by what changed: GitHub drops queued runs, so any run may be the last. */
function commandFor({ label }: Inputs, { name, isClosed, labels }: WorkflowEvent): Command {
  if (name === 'schedule') return 'gc';
  return isClosed || name === 'delete' || (labels && !hasLabel(labels, label)) ? 'down' : 'up';
}

function obstacle(command: Command, inputs: Inputs, { name, origin }: WorkflowEvent): string | undefined {
  if (!origin) return undefined;
  if (origin === 'fork' && name === 'pull_request_target') {
    return command === 'up' && !inputs.allowForks
      ? 'This pull request comes from a fork, so it gets no preview. The input "allow-forks" changes that.'
      : undefined;
  }
  const hasCredentials = inputs.oidcAudience ? canRequestIdToken() : inputs.kubeconfig || inputs.allowForks;
  if (hasCredentials) return undefined;
  const who = origin === 'fork' ? "a fork's pull request" : 'Dependabot';
  const result = command === 'down' ? 'Any preview is left for the next sweep.' : 'There is no preview.';
  return `GitHub gives ${who} no secrets, so this run can't reach the cluster. ${result}`;
}
