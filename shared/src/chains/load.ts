import path from 'node:path';
import { InputError } from '../model/errors.ts';
import type { PlannedObject } from '../config/context.ts';
import { type Checkout, resolvePath } from '../config/checkout.ts';
import { fromAppNetConfig, isAppNetConfig } from './appnet-config.ts';
import { type Backend, type Chain, type Element, refusal, type Side, type Site, within } from './chain.ts';
import { loadElement, type ReadFile } from './load-element.ts';
import type { Selector } from '../model/proxy.ts';
import { type DeclaredChain, MAX_CHAINS } from '../config/chains.ts';
import { loadProto } from './proto.ts';

const HTTP_ROUTE = /^(?<verb>GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)?\s*(?<prefix>\/[^\s?#*]*)?$/;
const RPC = /^(\w+(\.\w+)*\/)?\w+$/;
/** AppNet's samples start their paths with a placeholder, and its users with their own home folder. */
const FOREIGN_ROOT = /^(<\w+>)?\//;

/** Compiles the config's chains and the AppNetConfig documents among `objects`, which it takes out. */
export async function loadChains(
  declared: DeclaredChain[],
  objects: PlannedObject[],
  checkout: Checkout,
  where: Site['where'],
): Promise<{ chains: Chain[]; objects: PlannedObject[] }> {
  const { file: config } = where([]);
  const written = [
    ...declared.map((chain, index) => ({ declared: chain, site: { where, path: ['chains', index] } })),
    ...objects.filter(isAppNetConfig).map((document) => fromAppNetConfig(document, config)),
  ];
  if (written.length > MAX_CHAINS) throw new InputError(`An environment can have ${MAX_CHAINS} chains at most.`);
  const read: ReadFile = async (named, from) => {
    const file = await findFile(named, from, checkout);
    return { file, text: await checkout.text(file, from.where(from.path)) };
  };
  const chains: Chain[] = [];
  const names = new Set<string>();
  for (const { declared, site } of written) {
    const { name, client, server, proto } = declared;
    if (name && names.has(name)) throw refusal(site, ['name'], `is "${name}", as that of an earlier chain is`);
    const chain: Chain = {
      name: unique(name ?? `${client ?? 'all'}-to-${server}`, names),
      client,
      server,
      port: declared.port,
      method: declared.method,
      selector: selectorOf(declared.method, site),
      backends: backendsOf(declared.backend, site),
      safe: declared.safe ?? false,
      elements: await loadElements(declared, site, read),
      site,
    };
    if (proto) {
      const { file } = await read(proto, within(site, 'proto'));
      chain.methods = await loadProto(file, checkout, chain);
    }
    if (chain.elements.length) chains.push(chain);
  }
  return { chains, objects: objects.filter((object) => !isAppNetConfig(object)) };
}

async function loadElements(declared: DeclaredChain, site: Site, read: ReadFile): Promise<Element[]> {
  if ((declared.pair?.length ?? 0) % 2)
    throw refusal(
      site,
      ['pair'],
      "must list elements two by two: one for the client's side, then one for the server's",
    );
  const slots = (
    key: 'atClient' | 'any' | 'pair' | 'atServer',
    side: Side,
  ): { key: typeof key; index: number; side: Side }[] =>
    (declared[key] ?? []).map((_, index) => ({ key, index, side }));
  for (const key of ['atClient', 'pair'] as const) {
    if (declared[key]?.length && !declared.client)
      throw refusal(
        site,
        [key],
        `needs a "${site.keys?.client ?? 'client'}": a caller from outside has no side to run on`,
      );
  }
  const elements: Element[] = [];
  const names = new Set<string>();
  for (const { key, index, side } of [
    ...slots('atClient', 'client'),
    ...slots('any', 'any'),
    // Pairs nest: what is done last on leaving is undone first on entering.
    ...slots('pair', 'client').filter(({ index }) => index % 2 === 0),
    ...slots('pair', 'server')
      .filter(({ index }) => index % 2 === 1)
      .reverse(),
    ...slots('atServer', 'server'),
  ]) {
    const element = await loadElement(declared[key]![index]!, within(site, key, index), read);
    elements.push({ ...element, name: unique(element.name, names), side, isPaired: key === 'pair' });
  }
  return elements;
}

function unique(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
  taken.add(name);
  return name;
}

function selectorOf(method: string | undefined, site: Site): Selector {
  if (!method) return {};
  const route = HTTP_ROUTE.exec(method)?.groups;
  if (route) return { verb: route.verb, prefix: route.prefix?.replace(/\/$/, '') };
  if (RPC.test(method)) return { rpc: method.toLowerCase() };
  throw refusal(
    site,
    ['method'],
    'must be a gRPC method (Echo, pkg.Service/Echo) or an HTTP route (GET, /orders, POST /orders)',
  );
}

function backendsOf(written: DeclaredChain['backend'] = [], site: Site): Backend[] {
  const backends = [written].flat().map((name) => {
    const backend = name.trim();
    if (backend === 'sidecar' || backend === 'ambient') return backend;
    const reason = backend === 'grpc' ? ', since interceptors need a change to the application' : '';
    throw refusal(
      site,
      ['backend'],
      `names "${backend}", a backend that is not offered${reason}. Use sidecar or ambient`,
    );
  });
  return backends.length ? backends : ['sidecar'];
}

/** A path starts at the file that names it. In an AppNetConfig it may also start at the root, or on another machine. */
async function findFile(named: string, { where, path: at, keys }: Site, checkout: Checkout): Promise<string> {
  const folder = path.posix.dirname(where(at).file);
  const plain = resolvePath(folder, named);
  if (!keys) return plain;
  const parts = named.replace(FOREIGN_ROOT, '').split('/');
  const ends = FOREIGN_ROOT.test(named) ? parts.map((_, index) => parts.slice(index).join('/')) : [named];
  for (const candidate of ends.flatMap((end) => [path.posix.join(folder, end), path.posix.normalize(end)]))
    if (!candidate.startsWith('..') && (await checkout.locate(candidate, where(at)))) return candidate;
  return FOREIGN_ROOT.test(named) ? ends[0]! : plain;
}
