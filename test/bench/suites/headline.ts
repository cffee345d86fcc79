import { CONTENDERS, type Tool } from '../rig/contenders.ts';
import type { Link } from '../rig/link.ts';
import type { Options } from '../rig/options.ts';
import { breakDown, compare, HEADLINE_STEPS, race } from '../rig/race.ts';
import { defaultRouter } from '../rig/router.ts';
import { columnsOf, measure, type Samples } from '../rig/runner.ts';
import type { Site } from '../rig/site.ts';
import { printTable } from '../rig/table.ts';
import { tearDown } from '../rig/teardown.ts';
import { CRASH_MESSAGE } from '../rig/workload.ts';

const TOOLS: Tool[] = ['Slipway', 'Helm', 'kubectl', 'Floor'];
const PEER_TIMEOUT = '10s';

async function crash(tool: Tool, site: Site, link: Link, samples: Samples): Promise<void> {
  site.checkOut('crash', 'v2');
  const sample = await measure(link, () => CONTENDERS[tool].deploy(site, link, { exitCode: 1, timeout: PEER_TIMEOUT }));
  const cause = sample.stderr?.includes(CRASH_MESSAGE) ? 'with its cause' : 'without its cause';
  samples.add(`Report a crash, ${cause}/${tool}`, sample);
  await site.isQuiet();
}

export default async function headline({ runs, small }: Options): Promise<void> {
  const [services, roundTrip] = [small ? 2 : 12, 50];
  await using _ = await defaultRouter();
  const samples = await race({
    tools: TOOLS,
    services,
    roundTrip,
    runs,
    steps: HEADLINE_STEPS,
    async finish(tool, site, link, samples, run) {
      // Helm waits out whatever timeout it is given: once shows that.
      if (tool === 'Slipway' || (tool === 'Helm' && run === 0)) await crash(tool, site, link, samples);
      if (tool === 'Slipway' || tool === 'kubectl') await tearDown(tool, site, link, samples);
    },
  });
  printTable(
    `${services} services, ${roundTrip} ms, a default Traefik: seconds (runs: ${runs})`,
    compare(samples, TOOLS),
  );
  printTable("Where the time goes: Slipway's mean milliseconds (and the floor's)", breakDown(samples));
  const steps = [...new Set([...samples.keys()].map((name) => name.split('/')[0]!))];
  printTable(
    `What each step costs (in the crash, Helm's timeout is ${PEER_TIMEOUT})`,
    steps.flatMap((Step) =>
      TOOLS.filter((tool) => samples.has(`${Step}/${tool}`)).map((Tool) => ({
        Step,
        Tool,
        ...columnsOf(samples.get(`${Step}/${Tool}`)!),
      })),
    ),
  );
}
