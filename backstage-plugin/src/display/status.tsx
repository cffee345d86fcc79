import type { EngineState, Status } from '@slipway/core/browser';
import type { ReactElement } from 'react';

export type Tone = 'good' | 'busy' | 'warning' | 'bad' | 'idle';

export const LOOKS: Record<Status | EngineState, { label: string; tone: Tone }> = {
  deploying: { label: 'Deploying', tone: 'busy' },
  ready: { label: 'Ready', tone: 'good' },
  degraded: { label: 'Degraded', tone: 'warning' },
  'rolled-back': { label: 'Rolled back', tone: 'warning' },
  failed: { label: 'Failed', tone: 'bad' },
  sleeping: { label: 'Sleeping', tone: 'idle' },
  terminating: { label: 'Deleting', tone: 'idle' },
  waiting: { label: 'Waiting', tone: 'idle' },
  starting: { label: 'Starting', tone: 'busy' },
  completed: { label: 'Completed', tone: 'good' },
};

export function StatusBadge({ status }: { status: Status | EngineState }): ReactElement {
  const { label, tone } = LOOKS[status];
  return (
    <span className="slipway-badge" data-tone={tone}>
      <span className="slipway-dot" />
      {label}
    </span>
  );
}
