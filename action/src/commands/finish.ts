import { getState } from '@actions/core';
import { abandon, describeAftermath } from '@slipway/core';
import { previewOf } from '../preview.ts';
import type { Step } from '../step.ts';
import { lookUp, reportFailure } from './up.ts';

/** Does what a cancelled `up` had no time for: the runner kills a step ten seconds after asking it to stop. */
export async function finishCancelled(step: Step): Promise<void> {
  const { cluster, inputs, event, log, signal } = step;
  const preview = previewOf(step, getState('unfinished'));
  const { identity, runId } = preview;
  const aftermath = await abandon(cluster, identity, { runId, keepOnFailure: inputs.keepOnFailure, signal });
  // Without one, the cluster is in order, and only GitHub has yet to hear.
  const environment = aftermath ? aftermath.environment : await lookUp(step, preview);
  if (!aftermath && environment?.status === 'ready' && environment.commit.sha === event.commit.sha) {
    return preview.conclude('ready', { type: 'current', environment });
  }
  const consequences = aftermath ? [describeAftermath(aftermath), ...aftermath.leftovers] : [];
  const problem = ['The run was cancelled.', ...consequences].join('\n');
  log.info(problem);
  await reportFailure(step, preview, problem, environment);
}
