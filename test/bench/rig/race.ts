import { type Contender, CONTENDERS, type Tool } from './contenders.ts';
import { type Link, openLink } from './link.ts';
import { PARTS } from './profile.ts';
import { measure, Samples, stagger } from './runner.ts';
import { Site } from './site.ts';
import { mean, median, spread } from './table.ts';
import { INNER_PATH, type Version } from './workload.ts';

/** The versions of the exposed service, and of the one that only it reaches. */
export type Steps = Record<string, [Version, Version?]>;

const STEPS: Steps = { Create: ['v1'], 'Nothing changed': ['v1'], 'Update one service': ['v2'] };
/** Helm and kubectl take most of a race's time, and their own varies little. */
const PEER_RUNS = 3;

/** Takes a site through the steps. The clock stops when the tool has exited and the URL serves the version. */
export async function runSteps(
  name: string,
  { deploy }: Pick<Contender, 'deploy'>,
  site: Site,
  link: Link,
  samples: Samples,
  [run, runs]: [number, number],
  steps = STEPS,
): Promise<void> {
  for (const [step, [version, inner]] of Object.entries(steps)) {
    await site.isQuiet();
    site.checkOut(version, inner);
    if (step !== 'Nothing changed') await stagger(run, runs);
    const sample = await measure(link, async () => {
      const outcome = await deploy(site, link);
      await (inner ? site.serves(inner, INNER_PATH) : site.serves(version));
      return { ...outcome, readyAt: site.readyAt };
    });
    samples.add(`${step}/${name}`, sample);
  }
}

export interface Race {
  tools: Tool[];
  services: number;
  roundTrip: number;
  runs: number;
  /** Whether Helm and kubectl take part in every run, and not only in three that are evenly spread. */
  peers: boolean;
  steps?: Steps;
  /** More steps, on the site that the usual ones have left. */
  finish?(tool: Tool, site: Site, link: Link, samples: Samples, run: number): Promise<void>;
}

/** The tools take turns, and each run begins with another one. Samples are named STEP/TOOL. */
export async function race({ tools, services, roundTrip, runs, peers, steps, finish }: Race): Promise<Samples> {
  const samples = new Samples();
  const peerRuns = Array.from({ length: PEER_RUNS }, (_, index) => Math.round((index * (runs - 1)) / (PEER_RUNS - 1)));
  for (let run = 0; run < runs; run++) {
    console.error(`${services} services, ${roundTrip} ms, run ${run + 1} of ${runs}`);
    for (const turn of tools.keys()) {
      const tool = tools[(turn + run) % tools.length]!;
      if ((tool === 'Helm' || tool === 'kubectl') && !peers && !peerRuns.includes(run)) continue;
      await using link = await openLink(CONTENDERS[tool].kubeconfig, roundTrip);
      await using site = await Site.open(services);
      await runSteps(tool, CONTENDERS[tool], site, link, samples, [run, runs], steps);
      await finish?.(tool, site, link, samples, run);
    }
  }
  return samples;
}

/** A row for each step: every tool's seconds, and how Slipway's median stands to theirs. */
export function compare(samples: Samples, tools: Tool[], steps = STEPS): Record<string, string>[] {
  return Object.keys(steps).map((step) => {
    const of = (tool: Tool): number => median(samples.seconds(`${step}/${tool}`));
    const standing = (tool: Tool): [string, string] =>
      tool === 'Floor'
        ? ['Over the floor', (of('Slipway') - of(tool)).toFixed(2)]
        : [`${tool} ÷ Slipway`, (of(tool) / of('Slipway')).toFixed(2)];
    return {
      Step: step,
      ...Object.fromEntries(tools.map((tool) => [tool, spread(samples.seconds(`${step}/${tool}`))])),
      ...Object.fromEntries(tools.filter((tool) => tool !== 'Slipway').map(standing)),
    };
  });
}

/** A row for each part of a deploy: Slipway's mean milliseconds in each step, and the floor's. */
export function breakDown(samples: Samples, steps: Steps): Record<string, string>[] {
  return PARTS.map((Part, index) => {
    const of = (name: string): string =>
      (1000 * mean(samples.get(name)!.map(({ profile }) => profile[index]!))).toFixed(0);
    const floorOf = (step: string): string => (samples.has(`${step}/Floor`) ? ` (${of(`${step}/Floor`)})` : '');
    const cells = Object.keys(steps).map((step) => [step, of(`${step}/Slipway`) + floorOf(step)]);
    return { Part, ...Object.fromEntries(cells) };
  });
}
