// Bundles the in-cluster proxy into a module that exports its text, which plans ship in a ConfigMap.
import { randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './bundle/notices.ts';

const ROOT = path.dirname(import.meta.dirname);
const OUTPUT = path.join(ROOT, 'shared/src/chains/placement/proxy-code.generated.ts');

/** It is the default export so that it can be a test run's global set-up. */
export default async function bundleProxy(): Promise<void> {
  const { outputFiles, metafile } = await build({
    // Every path that reaches the output is then the same in any checkout.
    absWorkingDir: ROOT,
    entryPoints: ['proxy/src/main.ts'],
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

  const files = {
    'proxy.cjs': outputFiles[0]!.text,
    'NOTICES.txt': await noticesFor(ROOT, Object.keys(metafile.inputs)),
  };
  const text = `// Written by scripts/bundle-proxy.ts.\nexport const PROXY_FILES: Record<string, string> = ${JSON.stringify(files)};\n`;

  // Test runs start side by side, and none may read half a file.
  if ((await readFile(OUTPUT, 'utf8').catch(() => '')) !== text) {
    const draft = OUTPUT.replace('proxy-code.', `${randomUUID()}.`);
    await writeFile(draft, text);
    await rename(draft, OUTPUT);
  }
}

if (import.meta.main) await bundleProxy();
