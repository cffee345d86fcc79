import { down, type Report, type OnProgress } from '@slipway/core';
import { previewOf } from '../preview.ts';
import type { Step } from '../step.ts';
import { skip } from './skip.ts';

export async function takeDown(step: Step): Promise<void> {
  const { inputs, event, cluster, log, signal } = step;
  const preview = previewOf(step);
  const isWanted = async (): Promise<boolean> => {
    const answer = inputs.command === 'auto' ? await preview.reporter?.checkWanted(inputs.label) : undefined;
    // Runs don't start in order. A answer no newer than the event is a replica of GitHub's that lags.
    return answer !== undefined && answer.isWanted && answer.at > event.at;
  };
  const { wait, timeout } = inputs;
  const report: Report = { type: 'removed', reason: reasonFor(step) };
  let publishing: Promise<void> | undefined;
  const onProgress: OnProgress = (progress) => {
    log.progress(progress);
    // GitHub's round trips pass while the routes, ports and pods are cleared out.
    if (progress.type === 'accepted') publishing = preview.reporter?.publish(report);
  };
  const { environment, isKept } = await log
    .group(`Removing ${preview.name}`, () =>
      down(cluster, preview.identity, { wait, timeout, signal, isWanted, onProgress }),
    )
    .finally(() => publishing);
  if (isKept) return skip(log, 'The pull request was reopened or labelled after this event, so its preview stays.');
  log.info(environment ? `${preview.name} was removed.` : 'There is no preview to remove.');
  await preview.conclude('removed', report);
}

function reasonFor({ inputs, event }: Step): string {
  if (event.isClosed) return 'The pull request was closed.';
  return inputs.command === 'auto' && event.labels
    ? 'The pull request lacks the label that asks for one.'
    : 'A workflow took it down.';
}
