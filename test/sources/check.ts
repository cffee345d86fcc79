// Plans every Compose file, chart, kustomization and manifest below the given folders, has the local cluster's API
// server validate the objects, and compares the reading of each Compose file with `docker-compose config`.
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, relative } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { connect, InputError, messageOf, plan } from '@slipway/core';
import { ProjectReader } from '../../shared/src/sources/compose/project.ts';
import { Checkout } from '../../shared/src/config/checkout.ts';
import { adminKubeconfig, toolsPath } from '../harness/cluster.ts';
import { repository } from '../harness/slipway.ts';
import { readBothWays } from './compose-agreement.ts';
import { openValidator } from './validation.ts';

type Source = Record<string, string | object>;

const { values: flags, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: { notes: { type: 'boolean' } },
});
if (!folders.length) throw new Error('Usage: npm run check:sources -- [--notes] FOLDER...');
Object.assign(process.env, { KUBECONFIG: adminKubeconfig, PATH: toolsPath });
const cluster = connect();
const validator = await openValidator(cluster.client);
const counts = { accepted: 0, refused: 0, failed: 0 };

async function sourcesIn(root: string, folder: string, hasOwner = false): Promise<Source[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true });
  const names = entries.map(({ name }) => name);
  if (names.includes('Chart.yaml')) {
    const variants = names.filter((name) => /^values.+\.ya?ml$/.test(name));
    return [{ helm: folder }, ...variants.map((name) => ({ helm: { chart: folder, values: join(folder, name) } }))];
  }
  const isKustomized = names.includes('kustomization.yaml');
  const sources: Source[] = isKustomized ? [{ kustomize: folder }] : [];
  for (const entry of entries.filter(({ name }) => !name.startsWith('.'))) {
    const file = join(folder, entry.name);
    if (entry.isDirectory()) sources.push(...(await sourcesIn(root, file, hasOwner || isKustomized)));
    if (!entry.isFile() || !/\.ya?ml$/.test(file)) continue;
    const text = await readFile(join(root, file), 'utf8');
    if (/^services:/m.test(text)) sources.push({ compose: file });
    else if (/^apiVersion:/m.test(text) && !hasOwner && !isKustomized) sources.push({ manifests: file });
  }
  return sources;
}

async function check(root: string, source: Source, images?: Record<string, string>, label = ''): Promise<boolean> {
  await writeFile(join(root, 'slipway.yaml'), JSON.stringify({ sources: [source] }));
  const report = (outcome: keyof typeof counts, lines: string[]): void => {
    counts[outcome]++;
    console.log([`${outcome.padEnd(8)} ${JSON.stringify(source)}${label}`, ...lines].join('\n           '));
  };
  try {
    const { objects, notes, endpoints } = await plan(cluster, {
      identity: { repo: 'check/sources', pr: 1 },
      directory: root,
      images,
    });
    const objections = await validator.objections(objects);
    const summary = `${objects.length} objects; exposed: ${Object.keys(endpoints).join(', ') || 'nothing'}`;
    report(objections.length ? 'failed' : 'accepted', [summary, ...objections, ...(flags.notes ? notes : [])]);
    return true;
  } catch (error) {
    report(error instanceof InputError ? 'refused' : 'failed', messageOf(error).split('\n').slice(0, 1));
    return false;
  }
}

/** A Compose file on its own lacks what it builds and mounts. This supplies stand-ins, and returns the images. */
async function supply(root: string, file: string): Promise<Record<string, string>> {
  const { project } = await new ProjectReader(await Checkout.open(root)).read({
    files: [file],
    values: new Map(),
    name: 'check',
  });
  const services = Object.entries(project.services);
  const mounted = services.flatMap(([, { volumes = [] }]) =>
    volumes.filter(({ type }) => type === 'bind').map(({ source }) => source!),
  );
  for (const wanted of [...mounted, ...Object.values(project.secrets).flatMap((secret) => secret.file ?? [])]) {
    const standIn = join(root, wanted, extname(wanted) ? '' : 'stand-in');
    if (/^[/~]/.test(wanted) || relative(root, standIn).startsWith('..') || existsSync(join(root, wanted))) continue;
    await mkdir(dirname(standIn), { recursive: true });
    await writeFile(standIn, 'a stand-in\n');
  }
  return Object.fromEntries(services.filter(([, { build }]) => build).map(([name]) => [name, 'local.test/stand-in:1']));
}

async function checkCompose(root: string, file: string): Promise<void> {
  const { ours, theirs } = await readBothWays(root, [file]);
  if (!(await check(root, { compose: file })))
    await check(root, { compose: file }, await supply(root, file), ' with stand-ins');
  if (isDeepStrictEqual(ours, theirs)) return console.log('           agrees with docker-compose config');
  counts.failed++;
  console.log(`failed   ${basename(file)} is read differently:\n${JSON.stringify(ours)}\n${JSON.stringify(theirs)}`);
}

try {
  for (const folder of folders) {
    const root = repository();
    await cp(folder, root, { recursive: true });
    for (const source of await sourcesIn(root, '.')) {
      await (typeof source.compose === 'string' ? checkCompose(root, source.compose) : check(root, source));
    }
    await rm(root, { recursive: true });
  }
} finally {
  await validator.close();
  await cluster.close();
}
console.log(`\n${counts.accepted} accepted, ${counts.refused} refused with a reason, ${counts.failed} failed`);
process.exitCode = counts.failed ? 1 : 0;
