import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { RegistryClient } from '../../../shared/src/images/registry/client.ts';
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
/** `SLIPWAY_STEPS=line,run` chooses among them. A first build is always made. */
const STEPS = {
  first: 'First build',
  line: 'A one-line change',
  run: 'A change that a RUN follows',
  second: 'A second pull request',
};
const [SLIPWAY_TOOL, BUILDX, SKIPPING] = ['Slipway', 'buildx and Helm', 'The same, skipping by hand'];
const FOLDER_HASH = 'cat $service/* | sha256sum | cut -c1-32';

/**
 * All builds side by side, each from the registry's cache, and Helm with digests so that unchanged pods stay. With
 * SKIP, a script also tags each image by a hash of its folder, and builds only where the registry lacks that tag.
 * It asks with curl, as `docker buildx imagetools` speaks no plain HTTP.
 */
const WORKFLOW = `
  set -e
  for service in s*/; do
    service=\${service%/}; image=$PREFIX/$service
    (
      tag=cache; digest=
      if [ -n "$SKIP" ]; then
        tag=$(${FOLDER_HASH})
        digest=$(curl --silent --head --header 'Accept: application/vnd.docker.distribution.manifest.v2+json' \\
          --output /dev/null --write-out '%header{docker-content-digest}' http://\${image%%/*}/v2/\${image#*/}/manifests/$tag)
      fi
      if [ -z "$digest" ]; then
        echo $service
        docker buildx build --quiet --push --tag $image:$tag --metadata-file $HOME/$service.json \\
          --cache-from $image:cache --cache-to type=inline $service >/dev/null
        digest=$(sed -n 's/.*"containerimage.digest": "\\(.*\\)".*/\\1/p' $HOME/$service.json)
      fi
      echo "$service: $image@$digest" >$HOME/$service.yaml
    ) &
    builds="$builds $!"
  done
  for build in $builds; do wait $build; done
  cat $HOME/s*.yaml | helm upgrade --install app chart --values - --namespace $NAMESPACE --create-namespace --wait >&2`;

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

/** One pull request of a project. */
async function pullRequest({ folder, repo }: Project, number: number) {
  const identity = ['--repo', repo, '--pr', String(number)];
  const planned = await runCold(
    [...SLIPWAY, 'plan', '--json', ...identity],
    { kubeconfig: adminKubeconfig },
    { cwd: folder },
  );
  const { objects, endpoints } = JSON.parse(planned.stdout!);
  const { namespace } = objects[0].metadata;
  const prefix = `${registries.distant}/${repo}`;
  const env = ['env', `DOCKER_HOST=${builderEnv.DOCKER_HOST}`, `PREFIX=${prefix}`, `NAMESPACE=${namespace}`];
  const commands = {
    [SLIPWAY_TOOL]: [...SLIPWAY, 'up', ...identity, '--registry', prefix],
    [BUILDX]: ['bash', '-c', WORKFLOW],
    [SKIPPING]: ['SKIP=1', 'bash', '-c', WORKFLOW],
  };
  // Helm gets the very objects that Slipway would apply.
  for (const { kind, metadata, spec } of objects)
    if (kind === 'Deployment') spec.template.spec.containers[0].image = `{{ .Values.${metadata.name} }}`;
  const pods = async () => (await kubectlJson<{ items }>('get', 'pods', '-n', namespace)).items;
  // The servers ignore SIGTERM, and nothing is gained by waiting out their grace period.
  const deletePods = (...which: string[]) =>
    kubectl('delete', 'pods', ...which, '-n', namespace, '--grace-period=1', '--ignore-not-found');
  return {
    async deploy(tool: string, link: Link, service: string, version: string) {
      writeFiles(folder, chartFiles(objects));
      const outcome = await runCold([...env, ...commands[tool]!], link, { cwd: folder });
      if (tool === SKIPPING && outcome.stdout !== service) throw new Error(`The script built ${outcome.stdout}.`);
      await poll('the URL', async () => (await get(endpoints[service].url).catch(() => undefined))?.body === version);
      return outcome;
    },
    podIds: async (): Promise<string[]> => (await pods()).map(({ metadata }) => metadata.uid),
    async dropOldPods(): Promise<void> {
      const leaving = (await pods()).filter(({ metadata }) => metadata.deletionTimestamp);
      if (leaving.length) await deletePods(...leaving.map(({ metadata }) => metadata.name));
    },
    async stop(): Promise<void> {
      await kubectl('delete', 'deployments', '--all', '--cascade=foreground', '--wait=false', '-n', namespace);
      await poll('the pods to go', async () => (await deletePods('--all'), !(await pods()).length), 200);
    },
  };
}

/** Gives the latest images the tags that the skipping script would have given them, to spare it a first build. */
async function tagByFolderHash({ folder, repo }: Project, services: string[]): Promise<void> {
  for (const service of services) {
    const { stdout: tag } = await execa('sh', ['-c', FOLDER_HASH], { cwd: folder, env: { service } });
    const repository = new RegistryClient().repository(`${registries.open}/${repo}/${service}`, 'pull,push');
    await repository.tag((await repository.manifest('cache'))!, tag);
  }
}

export default async function builds(options: Options): Promise<void> {
  await using _ = await relayRegistry(ROUND_TRIP);
  await compareWorkflows(options);
}

async function compareWorkflows(options: Options): Promise<void> {
  await using _ = await defaultRouter();
  const [count, megabytes] = (process.env.SLIPWAY_SERVICES ?? (options.small ? '2x5' : '12x200'))
    .split('x')
    .map(Number);
  const services = Array.from({ length: count! }, (_, index) => `s${index}`);
  const results: Results = { samples: new Samples(), imageSeconds: new Map(), untouched: new Map() };
  // The peer goes last, so that whatever a machine gains from being warm is the peer's.
  for (const tools of [[SLIPWAY_TOOL], [BUILDX, SKIPPING]])
    await runProject(tools, services, megabytes!, options, results);
  printResults(`${count} services of ${megabytes} MB, a fresh runner, ${ROUND_TRIP} ms`, options, results);
}

/** Samples are named `STEP/TOOL`. */
interface Results {
  samples: Samples;
  /** Until the tool's first write to the cluster. */
  imageSeconds: Map<string, number[]>;
  /** By tool, the fewest pods that a one-line change left alone. */
  untouched: Map<string, number>;
}

/** The first of `tools` builds a new project, and each then takes it through the other steps. */
async function runProject(tools: string[], services: string[], megabytes: number, { runs }: Options, results: Results) {
  const steps = process.env.SLIPWAY_STEPS?.split(',') ?? Object.keys(STEPS);
  await using scratch = await scratchFolder();
  await using link = await openLink(tools[0] === SLIPWAY_TOOL ? confinedKubeconfig : adminKubeconfig, ROUND_TRIP);
  const salt = randomBytes(4).toString('hex');
  const project = { folder: scratch.path, repo: `acme/bench-${salt}` };
  const engines = Object.fromEntries(services.map((name) => [name, { build: name, ports: { http: PORT } }]));
  for (const name of services) writeFiles(project.folder, serviceFiles(name, megabytes, salt));
  writeFiles(project.folder, { 'slipway.yaml': { engines, expose: { s0: { port: PORT }, s1: { port: PORT } } } });

  let edits = 1;
  const first = await pullRequest(project, edits);
  const push = async (step: keyof typeof STEPS, tool: string, pull: typeof first, run = 0): Promise<void> => {
    const [service, version, name] = [step === 'run' ? 's1' : 's0', `v${++edits}`, `${STEPS[step]}/${tool}`];
    writeFiles(project.folder, { [`${service}/index.html`]: version });
    console.error(`  ${name}…`);
    await pruneBuilder();
    // The runner and the node share one disk, so the node would wait for what the step before has written.
    await execa('sync');
    await stagger(run, runs);
    const start = performance.now();
    results.samples.add(name, await measure(link, () => pull.deploy(tool, link, service, version)));
    const { cameAt } = link.proxy.requests.find(({ method }) => method !== 'GET')!;
    results.imageSeconds.set(name, [...(results.imageSeconds.get(name) ?? []), (cameAt - start) / 1000]);
    await pull.dropOldPods();
  };

  await push('first', tools[0]!, first);
  for (const tool of tools) {
    if (tool === SKIPPING) await tagByFolderHash(project, services);
    // The peer that builds everything is slow and steady, so it is measured once.
    for (let run = 0; run < (tool === BUILDX ? 1 : runs); run++) {
      if (steps.includes('line')) {
        const before = await first.podIds();
        await push('line', tool, first, run);
        const kept = (await first.podIds()).filter((pod) => before.includes(pod)).length;
        results.untouched.set(tool, Math.min(kept, results.untouched.get(tool) ?? kept));
      }
      if (steps.includes('run')) await push('run', tool, first, run);
      if (steps.includes('second')) {
        const second = await pullRequest(project, ++edits);
        await push('second', tool, second, run);
        await second.stop();
      }
    }
  }
  await first.stop();
}

function printResults(title: string, { runs }: Options, { samples, imageSeconds, untouched }: Results): void {
  const tableOf = (cell: (step: string, tool: string) => string): Record<string, string>[] =>
    Object.values(STEPS).map((Step) => {
      const tools = [SLIPWAY_TOOL, BUILDX, SKIPPING].filter((tool) => samples.has(`${Step}/${tool}`));
      return { Step, ...Object.fromEntries(tools.map((tool) => [tool, cell(Step, tool)])) };
    });
  const totals = tableOf((step, tool) => {
    const seconds = samples.seconds(`${step}/${tool}`);
    const ratio = median(seconds) / median(samples.seconds(`${step}/${SLIPWAY_TOOL}`));
    return spread(seconds, 1) + (tool === SLIPWAY_TOOL ? '' : `, ${ratio.toFixed(2)}×`);
  });
  printTable(`${title}: seconds until the URL serves (runs: ${runs}; of a first build and of ${BUILDX}, one)`, [
    ...totals,
    { Step: 'Pods that a one-line change leaves alone', ...Object.fromEntries(untouched) },
  ]);
  printTable(
    'Of those, the seconds until the images are in the registry',
    tableOf((step, tool) => spread(imageSeconds.get(`${step}/${tool}`)!, 1)),
  );
}
