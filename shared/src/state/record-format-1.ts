// Format 1 stored the whole record as plain JSON, with one `status` where there is now a lifecycle.
import type { Diagnosis, Environment } from '../model/environment.ts';
import { githubHostOf } from '../model/github-host.ts';
import type { ExpectedWorkload, LastDeploy, Lifecycle } from '../model/status.ts';

/** The fields that the migration reads. All others are the same in format 2. */
export interface RecordOfFormat1 extends Pick<Environment, 'identity' | 'commit' | 'engines'> {
  status: 'deploying' | 'ready' | 'rolled-back' | 'failed' | 'sleeping';
  diagnosis?: Diagnosis;
  revision?: string;
}

type Migrated<Old> = Omit<Old, 'status' | 'diagnosis'> & {
  lifecycle: Lifecycle;
  workloads: ExpectedWorkload[];
  githubHost?: string;
};

export function migrateFormat1<Old extends RecordOfFormat1>(old: Old): Migrated<Old> {
  const { status, diagnosis, ...unchanged } = old;
  return {
    ...unchanged,
    lifecycle: {
      lastDeploy: { outcome: outcomeOf(status, diagnosis, old.revision), diagnosis },
      isAsleep: status === 'sleeping',
      isResuming: false,
    },
    workloads: old.engines.map(({ name, kind }) => ({ name, kind })),
    githubHost: githubHostOf(old.identity, old.commit),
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
