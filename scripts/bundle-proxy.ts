// Bundles the programs that run in a cluster into modules that export their text: the proxy, which plans ship in a
// ConfigMap, its entry as the shared gate, the program that copies a base's volumes, and the one that seeds
// volumes with files.
import { randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './bundle/notices.ts';

const ROOT = path.dirname(import.meta.dirname);

/** It is the default export so that it can be a test run's global set-up. */
export default async function bundleProxy(): Promise<void> {
  const [proxy, gate, snapshot, seed] = await Promise.all([
    bundle('proxy/src/main.ts'),
    bundle('proxy/src/shared-gate/main.ts'),
    bundle('proxy/src/snapshot/main.ts'),
    bundle('proxy/src/seed/main.ts'),
  ]);
  const files = { 'proxy.cjs': proxy.code, 'NOTICES.txt': proxy.notices };
  const gateFiles = { 'gate.cjs': gate.code, 'NOTICES.txt': gate.notices };
  const program = `${snapshot.code}/*\n${snapshot.notices.replaceAll('*/', '* /')}*/`;
  await Promise.all([
    write('shared/src/chains/placement/proxy-code.generated.ts', 'PROXY_FILES: Record<string, string>', files),
    write('shared/src/install/gate/program.generated.ts', 'GATE_FILES: Record<string, string>', gateFiles),
    write('shared/src/plan/base/program.generated.ts', 'SNAPSHOT_PROGRAM: string', program),
    write('shared/src/plan/seed-program.generated.ts', 'SEED_PROGRAM: string', seed.code),
  ]);
}

async function bundle(entryPoint: string): Promise<{ code: string; notices: string }> {
  const { outputFiles, metafile } = await build({
    // Every path that reaches the output is then the same in any checkout.
    absWorkingDir: ROOT,
    entryPoints: [entryPoint],
    bundle: true,
    platform: 'node',
    target: 'node24',
    format: 'cjs',
    minify: true,
    // Node prints the whole source line of an uncaught error.
    lineLimit: 500,
    legalComments: 'none',
    metafile: true,
    write: false,
  });
  return { code: outputFiles[0]!.text, notices: await noticesFor(ROOT, Object.keys(metafile.inputs)) };
}

async function write(file: string, declaration: string, value: unknown): Promise<void> {
  const output = path.join(ROOT, file);
  const text = `// Written by scripts/bundle-proxy.ts.\nexport const ${declaration} = ${JSON.stringify(value)};\n`;
  if ((await readFile(output, 'utf8').catch(() => '')) === text) return;
  // Test runs start side by side, and none may read half a file.
  const draft = path.join(path.dirname(output), `${randomUUID()}.generated.ts`);
  await writeFile(draft, text);
  await rename(draft, output);
}

if (import.meta.main) await bundleProxy();
