// Bundles the Action and the CLI. Usage: node scripts/bundle.ts [action] [cli] [--check] [--out FOLDER]
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { build, type BuildOptions } from 'esbuild';
import bundleProxy from './bundle-proxy.ts';
import { deferImports } from './bundle/deferred.ts';
import { noticesFor } from './bundle/notices.ts';
import { dropToolkitUndici } from './bundle/toolkit.ts';

const ROOT = path.dirname(import.meta.dirname);
const ENTRIES = {
  action: ['action/src/main.ts', 'action/src/post.ts'],
  cli: ['cli/src/main.ts'],
};
type Program = keyof typeof ENTRIES;

const OPTIONS = {
  // Every path that reaches the output, or a chunk's hash, is then the same in any checkout.
  absWorkingDir: ROOT,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  conditions: ['slipway-source', 'module'],
  mainFields: ['module', 'main'],
  minify: true,
  // Node prints the whole source line of an uncaught error.
  lineLimit: 500,
  legalComments: 'none',
  metafile: true,
  write: false,
} satisfies BuildOptions;

async function compile(program: Program): Promise<Map<string, string>> {
  await bundleProxy();
  const deferred = deferImports();
  const builds = await Promise.all([
    build({
      ...OPTIONS,
      entryPoints: ENTRIES[program],
      format: 'esm',
      splitting: true,
      banner: {
        js: "import{createRequire as $createRequire}from'node:module';const require=$createRequire(import.meta.url);",
      },
      plugins: [deferred.plugin, dropToolkitUndici],
    }),
    build({ ...OPTIONS, ...deferred.entries, format: 'cjs', outExtension: { '.js': '.cjs' } }),
  ]);
  const outputs = builds.flatMap(({ outputFiles }) => outputFiles);
  const inputs = builds
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap((output) =>
      Object.entries(output.inputs).flatMap(([file, { bytesInOutput }]) => (bytesInOutput ? [file] : [])),
    );
  return new Map([
    ...outputs.map((file) => [path.basename(file.path), file.text] as const),
    ['THIRD-PARTY-NOTICES.txt', await noticesFor(ROOT, inputs)],
  ]);
}

/** The files in the folder that differ from the bundle's, are missing, or don't belong. */
async function differences(files: Map<string, string>, folder: string): Promise<string[]> {
  const present = await readdir(folder).catch(() => []);
  const names = [...new Set([...files.keys(), ...present.filter((name) => !name.startsWith('.'))])];
  const contents = await Promise.all(names.map((name) => readFile(path.join(folder, name), 'utf8').catch(() => null)));
  return names.filter((name, index) => contents[index] !== files.get(name));
}

/** Returns the files of earlier builds, and leaves them: a program that is running may still load one. */
export async function bundle(program: Program, folder = path.join(ROOT, program, 'dist')): Promise<string[]> {
  const files = await compile(program);
  await mkdir(folder, { recursive: true });
  const changed = await differences(files, folder);
  // A program that starts meanwhile finds whole files, and the chunks before the entries that name them.
  const isEntry = (name: string): number => Number(/^(main|post)\.js$/.test(name));
  for (const name of changed.filter((name) => files.has(name)).sort((a, b) => isEntry(a) - isEntry(b))) {
    const draft = path.join(folder, `.${process.pid}-${name}`);
    await writeFile(draft, files.get(name)!);
    await rename(draft, path.join(folder, name));
  }
  return changed.filter((name) => !files.has(name) && /\.c?js$/.test(name)).map((name) => path.join(folder, name));
}

if (import.meta.main) {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { check: { type: 'boolean' }, out: { type: 'string' } },
  });
  // Only the Action's bundle is committed, so only it can be stale.
  const programs = (positionals.length ? positionals : values.check ? ['action'] : Object.keys(ENTRIES)) as Program[];
  if (programs.some((program) => !(program in ENTRIES)) || (values.out && programs.length > 1)) {
    console.error('Name action, cli or both. --out takes one of them.');
    process.exit(2);
  }
  for (const program of programs) {
    const folder = values.out ?? path.join(ROOT, program, 'dist');
    if (!values.check) await Promise.all((await bundle(program, folder)).map((file) => rm(file, { force: true })));
    else {
      const stale = await differences(await compile(program), folder);
      if (!stale.length) continue;
      console.error(`${program}/dist is stale (${stale.join(', ')}). Run "npm run build" and commit the result.`);
      process.exitCode = 1;
    }
  }
}
