import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import { isWorkload } from '../../kube/workloads.ts';
import type { Checkout } from '../../config/checkout.ts';
import { findComposeFiles } from '../../sources/discover.ts';
import { KUSTOMIZATIONS, readManifests } from '../../sources/manifests.ts';

const MAX_DEPTH = 4;
const MAX_FOLDERS = 2000;
const NOT_THE_APP = /^(\..*|node_modules|vendor|dist|build|target|tests?|testdata|fixtures|examples?|docs?)$/;
/** The likeliest to suit a preview comes first. */
const PREFERRED = [/preview|review/, /dev|local/, /stag|test/, /^(?!.*(prod|base))/, /base/, /./];

export interface Finding {
  kind: 'compose' | 'helm' | 'kustomize' | 'manifests';
  folder: string;
}

export interface Survey {
  /** The descriptions of an application, best first. */
  findings: Finding[];
  /** The folders that hold a Dockerfile. */
  dockerfiles: string[];
}

export async function surveyRepository(checkout: Checkout): Promise<Survey> {
  const dockerfiles: string[] = [];
  const findings: Finding[] = [];
  const folders = ['.'];
  for (const folder of folders) {
    const names = await checkout.list(folder);
    const all = await readdir(path.join(checkout.root, folder), { withFileTypes: true });
    const entries = all.filter((entry) => entry.isDirectory() && names.includes(entry.name));
    if (names.includes('Dockerfile')) dockerfiles.push(folder);
    if ((await findComposeFiles(checkout, folder)).length) findings.push({ kind: 'compose', folder });
    if (names.includes('Chart.yaml')) {
      findings.push({ kind: 'helm', folder });
      continue;
    }
    if (names.some((name) => KUSTOMIZATIONS.includes(name))) findings.push({ kind: 'kustomize', folder });
    else if (folder !== '.' && names.some((name) => /\.ya?ml$/.test(name))) {
      const objects = await manifestsIn(checkout, folder);
      if (objects.some(isWorkload)) {
        findings.push({ kind: 'manifests', folder });
        continue;
      }
    }
    if (folder.split('/').length >= MAX_DEPTH || folders.length > MAX_FOLDERS) continue;
    folders.push(
      ...entries
        .filter((entry) => !NOT_THE_APP.test(entry.name))
        .map(({ name }) => path.posix.join(folder, name))
        .sort(),
    );
  }
  const rank = ({ kind, folder }: Finding): number =>
    kind === 'compose' && folder === '.'
      ? 0
      : 10 * (1 + ['helm', 'kustomize', 'manifests', 'compose'].indexOf(kind)) +
        PREFERRED.findIndex((name) => name.test(folder));
  return { findings: findings.sort((a, b) => rank(a) - rank(b)), dockerfiles };
}

async function manifestsIn(checkout: Checkout, folder: string): Promise<KubeObject[]> {
  try {
    return (await readManifests(checkout, folder, { file: folder })).map(({ object }) => object);
  } catch (error) {
    // Most YAML in a repository is something else.
    if (error instanceof InputError) return [];
    throw error;
  }
}
