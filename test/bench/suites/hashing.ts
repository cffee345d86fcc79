import { adminKubeconfig, images, registries } from '../../harness/cluster.ts';
import { writeFiles } from '../../harness/slipway.ts';
import type { Options } from '../rig/options.ts';
import { repeat, runCold, scratchFolder, SLIPWAY } from '../rig/runner.ts';
import { printTable, spread } from '../rig/table.ts';
import { REPO } from '../rig/workload.ts';

const FILE_BYTES = 4000;
const IGNORED = `node_modules dist coverage .env* *.md Dockerfile* .github .vscode tmp docs !README.md
  **/node_modules **/.next **/__pycache__ **/*.log **/*.pyc **/.DS_Store **/*.swp **/.cache **/*.test.js`.split(/\s+/);

/** `plan` hashes the context to look its image up, so its time and memory are an upper bound for the hashing's. */
export default async function hashing({ runs, small }: Options): Promise<void> {
  await using folder = await scratchFolder();
  writeFiles(folder.path, {
    'slipway.yaml': { engines: { web: { build: '.' } } },
    Dockerfile: `FROM ${images.busybox}\nCOPY . /app`,
    '.dockerignore': IGNORED.join('\n'),
  });
  const command = [...SLIPWAY, 'plan', '--repo', REPO, '--pr', '1', '--registry', registries.open];
  const rows = [];
  let written = 0;
  for (const count of small ? [0, 2000] : [0, 25_000, 50_000, 100_000]) {
    for (; written < count; written++) {
      const file = `packages/p${Math.floor(written / 500)}/src/m${Math.floor(written / 20) % 25}/file-${written}.js`;
      writeFiles(folder.path, { [file]: `// ${written}\n`.padEnd(FILE_BYTES) });
    }
    const samples = await repeat(runs, async () => {
      const start = performance.now();
      const { megabytes = 0 } = await runCold(command, { kubeconfig: adminKubeconfig }, { cwd: folder.path });
      return { seconds: (performance.now() - start) / 1000, megabytes };
    });
    rows.push({
      Files: count,
      Seconds: spread(samples.map(({ seconds }) => seconds)),
      'Peak MB': Math.max(...samples.map(({ megabytes }) => megabytes)).toFixed(0),
    });
  }
  printTable(
    `\`plan\` with a context of ${FILE_BYTES}-byte files and ${IGNORED.length} ignore patterns (runs: ${runs})`,
    rows,
  );
}
