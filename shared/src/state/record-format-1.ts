// Format 1 stored the whole record as plain JSON, with one `status` where there is now a lifecycle.
import type { Diagnosis } from '../model/environment.ts';
import { githubHostOf } from '../model/github-host.ts';
import type { LastDeploy } from '../model/status.ts';
import type { EnvironmentRecord } from './record.ts';

export interface RecordOfFormat1 extends Omit<EnvironmentRecord, 'lifecycle' | 'workloads'> {
  status: 'deploying' | 'ready' | 'rolled-back' | 'failed' | 'sleeping';
  diagnosis?: Diagnosis;
}

export function migrateFormat1({ status, diagnosis, ...record }: RecordOfFormat1): EnvironmentRecord {
  return {
    ...record,
    lifecycle: {
      lastDeploy: { outcome: outcomeOf(status, diagnosis, record.revision), diagnosis },
      isAsleep: status === 'sleeping',
      isResuming: false,
    },
    workloads: record.engines.map(({ name, kind }) => ({ name, kind })),
    githubHost: githubHostOf(record.identity, record.commit),
  };
}

function outcomeOf(
  status: RecordOfFormat1['status'],
  diagnosis?: Diagnosis,
  goodRevision?: string,
): LastDeploy['outcome'] {
  if (status === 'deploying') return 'running';
  if (status === 'rolled-back' || status === 'failed') return status;
  // Going to sleep overwrote the status and kept the diagnosis, which is all that is left to tell by.
  if (!diagnosis) return 'succeeded';
  return goodRevision ? 'rolled-back' : 'failed';
}
