import type { ChainSummary } from '../model/environment.ts';
import type { Link, PlacedChain } from './placement/links.ts';

export function summarise({ chain, ports, stops }: PlacedChain): ChainSummary {
  const { name, client, server, method } = chain;
  const elements = stops.flatMap(({ place, elements }) => elements.map(({ name }) => ({ name, placement: place })));
  return { name, client, server, method, ports, elements };
}

/** Where a chain's elements run, and why that differs from what was written. */
export function explain(placed: PlacedChain, { server: { service } }: Link): string[] {
  const { chain, ports, stops, displaced } = placed;
  const { name, client, server, method, elements } = chain;
  const places = { client: `${client}'s sidecar`, waypoint: 'a waypoint', server: `${server}'s sidecar` };
  const way = stops.map(({ place, elements }) => `${places[place]} [${elements.map(({ name }) => name).join(', ')}]`);
  const order = stops.flatMap((stop) => stop.elements);
  const moves = order.flatMap((element, index) => {
    const passed = order.slice(index + 1).filter((later) => elements.indexOf(later) < elements.indexOf(element));
    if (!passed.length) return [];
    const reason = element.effects.req.drops ? 'so that a dropped call costs less' : 'to need fewer proxies';
    const isSeen =
      !chain.safe && [element, ...passed].some(({ effects }) => effects.req.reports || effects.resp.reports);
    const caveat = isSeen ? ' Logs and counters may see other calls; "safe: true" prevents that.' : '';
    return [
      `${element.name} runs before ${passed.map(({ name }) => name).join(', ')}, ${reason}. Callers get the same answers.${caveat}`,
    ];
  });
  const strong = elements.filter((element) => element.strong.length);
  const persistent = elements.filter(({ state }) => state.some((variable) => variable.persistent));
  const details = [
    ...moves,
    ...strong.map(
      (element) => `${element.name} has strongly consistent state, so it runs where there is one copy of it.`,
    ),
    ...persistent.map(
      (element) => `${element.name} asks for persistent state, which lasts only as long as its proxy runs.`,
    ),
    displaced && `The client's side runs in a waypoint of its own, because ${displaced}.`,
    elements.some(({ isPaired }) => isPaired) &&
      !chain.backends.includes('sidecar') &&
      'Both halves of a pair run in the waypoint, so nothing between them crosses the network.',
    service.spec?.clusterIP === 'None' &&
      `${server} is now reached${client ? ` from ${client}` : ''} only on the ports that it lists or that a chain names.`,
  ];
  return [
    `Chain ${name}: ${[client ?? 'every caller', ...way, `${server}:${ports.join(',')}`].join(' → ')}${method ? `, for ${method}` : ''}.`,
    ...details.flatMap((detail) => (detail ? [`Chain ${name}: ${detail}`] : [])),
  ];
}
