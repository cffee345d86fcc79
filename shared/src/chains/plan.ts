import type { ChainSummary } from '../model/environment.ts';
import type { KubeObject } from '../kube/object.ts';
import type { PlanContext } from '../config/context.ts';
import type { Chain } from './chain.ts';
import { explain, summarise } from './explain.ts';
import { findLinks } from './placement/links.ts';
import { Wiring } from './placement/wiring.ts';

/** The environment's objects with the chains' proxies in them. `waits` adds to each workload's `after`. */
export function planChains(
  chains: Chain[],
  declared: KubeObject[],
  context: PlanContext,
): { objects: KubeObject[]; notes: string[]; summaries: ChainSummary[]; waits?: Map<string, string[]> } {
  if (!chains.length) return { objects: declared, notes: [], summaries: [] };
  const objects = declared.map((object) => JSON.parse(JSON.stringify(object)) as KubeObject);
  const links = findLinks(chains, objects);
  const placed = chains.flatMap((chain) =>
    links.flatMap((link) => link.chains.filter((one) => one.chain === chain).map((one) => ({ one, link }))),
  );
  const notes = placed.flatMap(({ one, link }) => explain(one, link));
  const wiring = new Wiring(objects, context);
  for (const server of new Set(links.map((link) => link.server)))
    wiring.connect(
      server,
      links.filter((link) => link.server === server),
    );
  return {
    objects: [...objects, ...wiring.finish()],
    notes,
    summaries: placed.map(({ one }) => summarise(one)),
    waits: wiring.waits,
  };
}
