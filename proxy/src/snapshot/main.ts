// Copies a base's volumes to its previews. One pod holds the snapshot, others upload to it and download from it.
import { writeFileSync } from 'node:fs';
import { SNAPSHOT_TASK, type SnapshotTask } from '../../../shared/src/model/snapshot.ts';
import { restartWhenAbandoned } from './restart-base.ts';
import { serve } from './serve.ts';
import { download, upload } from './transfer.ts';

async function run(task: SnapshotTask): Promise<void> {
  if (task.action === 'serve') {
    serve(task).on('close', () => process.exit());
    if (task.restart) await restartWhenAbandoned(task.restart);
    return;
  }
  const { exitFile } = task;
  if (exitFile) process.on('exit', (code) => writeFileSync(exitFile, String(code)));
  await (task.action === 'download' ? download(task) : upload(task));
}

// A container's first process ignores the signals that it has no handler for.
process.on('SIGTERM', () => process.exit(1));
run(JSON.parse(process.env[SNAPSHOT_TASK]!) as SnapshotTask).catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
