import type { Tool } from './contenders.ts';
import type { Link } from './link.ts';
import { measure, runCold, type Samples, SLIPWAY } from './runner.ts';
import type { Site } from './site.ts';

export const TEARDOWN = { over: 'Teardown: step over, URL dead', gone: 'Teardown: namespace gone' };

export async function tearDown(tool: Tool, site: Site, link: Link, samples: Samples): Promise<void> {
  const command =
    tool === 'Slipway' ? [...SLIPWAY, 'down', ...site.identity] : ['kubectl', 'delete', 'namespace', site.namespace];
  await site.isQuiet();
  const start = performance.now();
  const over = await measure(link, async () => (await Promise.all([runCold(command, link), site.isDead()]))[0]);
  await site.isGone();
  samples.add(`${TEARDOWN.over}/${tool}`, over);
  samples.add(`${TEARDOWN.gone}/${tool}`, { ...over, seconds: (performance.now() - start) / 1000 });
}
