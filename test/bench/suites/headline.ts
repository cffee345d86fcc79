import { setTimeout as sleep } from 'node:timers/promises';
import { CONTENDERS, type Tool } from '../rig/contenders.ts';
import type { Link } from '../rig/link.ts';
import { chosen, type Options } from '../rig/options.ts';
import { breakDown, compare, race, type Steps } from '../rig/race.ts';
import { defaultRouter } from '../rig/router.ts';
import { columnsOf, measure, type Samples } from '../rig/runner.ts';
import type { Site } from '../rig/site.ts';
import { printTable } from '../rig/table.ts';
import { tearDown } from '../rig/teardown.ts';
import { CRASH_MESSAGE, type Version } from '../rig/workload.ts';

const TOOLS: Tool[] = ['Slipway', 'Helm', 'kubectl', 'Floor'];
const STEPS = ['unchanged', 'update', 'behind', 'crash', 'teardown'] as const;
const PEER_TIMEOUT = '10s';
/** A crash right after another engine's start isn't counted, as it may come of that. */
const PAUSE_BEFORE_CRASH = 5_000;

async function crash(tool: Tool, site: Site, link: Link, samples: Samples, inner: Version): Promise<void> {
  await site.isQuiet();
  await sleep(Math.max(0, site.readyAt + PAUSE_BEFORE_CRASH - performance.now()));
  site.checkOut('crash', inner);
  const sample = await measure(link, () => CONTENDERS[tool].deploy(site, link, { exitCode: 1, timeout: PEER_TIMEOUT }));
  const cause = sample.stderr?.includes(CRASH_MESSAGE) ? 'with its cause' : 'without its cause';
  samples.add(`Report a crash, ${cause}/${tool}`, sample);
}

export default async function headline(options: Options): Promise<void> {
  const { runs, peers, small } = options;
  const [services, roundTrip] = [small ? 2 : 12, 50];
  const tools = chosen(TOOLS, options.tools && `slipway,${options.tools}`);
  const wanted = new Set(chosen(STEPS, options.steps));
  const outer = wanted.has('update') ? 'v2' : 'v1';
  const deploys: Steps = {
    Create: ['v1'],
    ...(wanted.has('unchanged') && { 'Nothing changed': ['v1'] }),
    ...(wanted.has('update') && { 'Update one service': ['v2'] }),
    ...(wanted.has('behind') && { 'Update a service behind it': [outer, 'v2'] }),
  };
  await using _ = await defaultRouter();
  const samples = await race({
    tools,
    services,
    roundTrip,
    runs,
    peers,
    steps: deploys,
    async finish(tool, site, link, samples, run) {
      // Helm waits out whatever timeout it is given, and kubectl the namespace's removal: once shows that.
      const takesPart = (peer: Tool): boolean => tool === 'Slipway' || (tool === peer && run === 0);
      if (wanted.has('crash') && takesPart('Helm'))
        await crash(tool, site, link, samples, wanted.has('behind') ? 'v2' : 'v1');
      if (wanted.has('teardown') && takesPart('kubectl')) await tearDown(tool, site, link, samples);
    },
  });
  printTable(`${services} services, ${roundTrip} ms, a default Traefik: seconds`, compare(samples, tools, deploys));
  printTable("Where the time goes: Slipway's mean milliseconds (and the floor's)", breakDown(samples, deploys));
  const steps = [...new Set([...samples.keys()].map((name) => name.split('/')[0]!))];
  printTable(
    `What each step costs (in the crash, Helm's timeout is ${PEER_TIMEOUT})`,
    steps.flatMap((Step) =>
      TOOLS.filter((tool) => samples.has(`${Step}/${tool}`)).map((Tool) => ({
        Step,
        Tool,
        ...columnsOf(samples.get(`${Step}/${Tool}`)!),
        'Every run': samples
          .seconds(`${Step}/${Tool}`)
          .map((seconds) => seconds.toFixed(2))
          .join(', '),
      })),
    ),
  );
}
