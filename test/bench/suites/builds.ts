import { randomBytes } from 'node:crypto';
import { pruneBuilder } from '../../cluster/builder.ts';
import { adminKubeconfig, builderEnv, images, kubectl, kubectlJson, registries } from '../../harness/cluster.ts';
import { confinedKubeconfig, get, writeFiles } from '../../harness/slipway.ts';
import { type Link, openLink, relayRegistry } from '../rig/link.ts';
import type { Options } from '../rig/options.ts';
import { defaultRouter } from '../rig/router.ts';
import { measure, runCold, Samples, scratchFolder, SLIPWAY, stagger } from '../rig/runner.ts';
import { poll } from '../rig/site.ts';
import { median, printTable, spread } from '../rig/table.ts';
import { chartFiles, PORT } from '../rig/workload.ts';

const ROUND_TRIP = 50;
const STEPS = {
  first: 'First build',
  line: 'A one-line change',
  run: 'A change that a RUN follows',
  second: 'A second pull request',
};
const [SLIPWAY_TOOL, BUILDX, SKIPPING] = ['Slipway', 'buildx and Helm', 'The same, skipping by hand'];

/**
 * All builds side by side, each from the registry's cache, and Helm with digests so that unchanged pods stay. With
 * SKIP, a script also tags each image by a hash of its folder, and builds only where the registry lacks that tag.
 */
const WORKFLOW = `
  set -e
  for service in s*/; do
    service=\${service%/}; image=$PREFIX/$service
    (
      tag=$(cat $service/* | sha256sum | cut -c1-32)
      if [ -n "$SKIP" ] && docker buildx imagetools inspect --raw $image:$tag >$HOME/$service.manifest 2>/dev/null; then
        digest=sha256:$(sha256sum <$HOME/$service.manifest | cut -c1-64)
      else
        docker buildx build --quiet --push --tag $image:\${SKIP:+$tag}\${LATEST} --metadata-file $HOME/$service.json \\
          --cache-from $image:cache --cache-to type=inline $service >/dev/null
        digest=$(sed -n 's/.*"containerimage.digest": "\\(.*\\)".*/\\1/p' $HOME/$service.json)
      fi
      echo "$service: $image@$digest" >$HOME/$service.yaml
    ) &
    builds="$builds $!"
  done
  for build in $builds; do wait $build; done
  cat $HOME/s*.yaml | helm upgrade --install app chart --values - --namespace $NAMESPACE --create-namespace --wait`;

/** Real machine code stands in for the dependencies, so that they compress as those do. No two services share them. */
function serviceFiles(name: string, megabytes: number, salt: string): Record<string, string> {
  const install = `(cat /app/packages.lock; for n in 1 2 3; do cat $(find /from -type f -name node); done) | head -c ${megabytes * 2 ** 20} >/app/packages`;
  return {
    [`${name}/packages.lock`]: `${name} ${salt}\n`,
    [`${name}/index.html`]: 'v1',
    [`${name}/Dockerfile`]: [
      `FROM ${registries.distant}/busybox:1`,
      'COPY packages.lock /app/',
      `RUN --mount=from=${images.node.replace('local.test', registries.distant)},target=/from ${install}`,
      'COPY . /app/www',
      ...(name === 's1' ? ['RUN gzip -k /app/www/index.html'] : []),
      `CMD ["httpd", "-f", "-p", "${PORT}", "-h", "/app/www"]`,
    ].join('\n'),
  };
}

interface Project {
  folder: string;
  repo: string;
}

/** One pull request of a project, as one tool deploys it. */
async function pullRequest(tool: string, { folder, repo }: Project, number: number) {
  const identity = ['--repo', repo, '--pr', String(number)];
  const planned = await runCold(
    [...SLIPWAY, 'plan', '--json', ...identity],
    { kubeconfig: adminKubeconfig },
    { cwd: folder },
  );
  const { objects, endpoints } = JSON.parse(planned.stdout!);
  const { namespace } = objects[0].metadata;
  const variables = {
    DOCKER_HOST: builderEnv.DOCKER_HOST,
    PREFIX: `${registries.distant}/${repo}`,
    NAMESPACE: namespace,
  };
  const mode = tool === SKIPPING ? 'SKIP=1' : 'LATEST=cache';
  const env = ['env', mode, ...Object.entries(variables).map((pair) => pair.join('='))];
  // Helm gets the very objects that Slipway would apply.
  for (const { kind, metadata, spec } of objects)
    if (kind === 'Deployment') spec.template.spec.containers[0].image = `{{ .Values.${metadata.name} }}`;
  return {
    namespace,
    async deploy(link: Link, service: string, version: string) {
      const command =
        tool === SLIPWAY_TOOL
          ? [...SLIPWAY, 'up', ...identity, '--registry', variables.PREFIX]
          : ['bash', '-c', WORKFLOW];
      writeFiles(folder, chartFiles(objects));
      const outcome = await runCold([...env, ...command], link, { cwd: folder });
      await poll('the URL', async () => (await get(endpoints[service].url).catch(() => undefined))?.body === version);
      return outcome;
    },
    async pods(): Promise<string[]> {
      const { items } = await kubectlJson<{ items }>('get', 'pods', '-n', namespace);
      return items.map(({ metadata }) => metadata.uid);
    },
  };
}

export default async function builds(options: Options): Promise<void> {
  await using _ = await relayRegistry(ROUND_TRIP);
  await compareWorkflows(options);
}

async function compareWorkflows({ runs, small }: Options): Promise<void> {
  const [count, megabytes] = small ? [2, 5] : [12, 200];
  await using _ = await defaultRouter();
  const samples = new Samples();
  const untouched = new Map<string, number>();
  let edits = 1;

  for (const tools of [[SLIPWAY_TOOL], [BUILDX, SKIPPING]]) {
    await using scratch = await scratchFolder();
    const salt = randomBytes(4).toString('hex');
    const project = { folder: scratch.path, repo: `acme/bench-${salt}` };
    const names = Array.from({ length: count }, (_, index) => `s${index}`);
    const engines = Object.fromEntries(names.map((name) => [name, { build: name, ports: { http: PORT } }]));
    const expose = { s0: { port: PORT }, s1: { port: PORT } };
    for (const name of names) writeFiles(project.folder, serviceFiles(name, megabytes, salt));
    writeFiles(project.folder, { 'slipway.yaml': { engines, expose } });

    for (const tool of tools) {
      await using link = await openLink(tool === SLIPWAY_TOOL ? confinedKubeconfig : adminKubeconfig, ROUND_TRIP);
      type Pull = Awaited<ReturnType<typeof pullRequest>>;
      const push = async (step: string, pull: Pull, service: string, run = 0): Promise<void> => {
        const version = `v${++edits}`;
        writeFiles(project.folder, { [`${service}/index.html`]: version });
        await pruneBuilder();
        await stagger(run, runs);
        const sample = await measure(link, () => pull.deploy(link, service, version));
        // The workflow that skips starts from the other's cache, so it has no first build of its own.
        if (step !== STEPS.first || tool !== SKIPPING) samples.add(`${step}/${tool}`, sample);
        await poll('the old pods to go', async () => (await pull.pods()).length === count, 500);
      };
      const first = await pullRequest(tool, project, ++edits);
      await push(STEPS.first, first, 's0');
      for (let run = 0; run < runs; run++) {
        const before = await first.pods();
        await push(STEPS.line, first, 's0', run);
        const kept = (await first.pods()).filter((pod) => before.includes(pod)).length;
        untouched.set(tool, Math.min(kept, untouched.get(tool) ?? kept));
        await push(STEPS.run, first, 's1', run);
        const second = await pullRequest(tool, project, ++edits);
        await push(STEPS.second, second, 's0', run);
        await kubectl('delete', 'namespace', second.namespace);
      }
      await kubectl('delete', 'namespace', first.namespace);
    }
  }

  const rows = Object.values(STEPS).map((Step) => {
    const cells = [SLIPWAY_TOOL, BUILDX, SKIPPING]
      .filter((tool) => samples.has(`${Step}/${tool}`))
      .map((tool) => {
        const seconds = samples.seconds(`${Step}/${tool}`);
        const ratio = median(seconds) / median(samples.seconds(`${Step}/${SLIPWAY_TOOL}`));
        return [tool, spread(seconds, 1) + (tool === SLIPWAY_TOOL ? '' : `, ${ratio.toFixed(1)}×`)];
      });
    return { Step, ...Object.fromEntries(cells) };
  });
  printTable(
    `${count} services of ${megabytes} MB, a fresh runner, ${ROUND_TRIP} ms: seconds until the URL serves (runs: ${runs}; one first build)`,
    [...rows, { Step: 'Pods that a one-line change leaves alone', ...Object.fromEntries(untouched) }],
  );
}
