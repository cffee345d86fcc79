// Runs in a pod's init containers, and puts the repository's files and the image's into its volumes.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { SeedStep } from '../../../shared/src/model/seed.ts';
import { seedFromCheckout } from './checkout.ts';
import { attempt } from './files.ts';
import { seedFromImage } from './image.ts';
import { lendNode } from './lend-node.ts';

function run(step: SeedStep): void {
  if (step.action === 'checkout') seedFromCheckout(step);
  else if (step.action === 'image') seedFromImage(step);
  else if (step.action === 'lendNode') {
    const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
    lendNode(process.execPath, sharedObjects, step.to);
  } else for (const name of readdirSync(step.folder)) attempt(() => rmSync(join(step.folder, name)));
}

for (const step of JSON.parse(process.argv.at(-1)!) as SeedStep[]) run(step);
