import {
  type EnvironmentPage,
  type ListQuery,
  MAX_PAGE_SIZE,
  SORT_KEYS,
  type SortKey,
  STATUSES,
} from '@slipway/core/browser';
import * as z from 'zod';
import type { OwnedEnvironment } from '../access/ownership.ts';
import { hasWord } from './search.ts';

const word = z.string().max(500).toLowerCase().optional();

export const listQuery = z.strictObject({
  search: word,
  status: z.preprocess((value) => [value ?? []].flat(), z.array(z.enum(STATUSES))),
  repo: word,
  cluster: z.string().optional(),
  owner: word,
  mine: z.stringbool().default(false),
  sort: z.enum(SORT_KEYS).default('createdAt'),
  order: z.enum(['asc', 'desc']).default('desc'),
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).default(50),
}) satisfies z.ZodType<ListQuery>;

type Query = z.output<typeof listQuery>;
type Page = Pick<EnvironmentPage, 'total' | 'statuses' | 'repos'> & { items: OwnedEnvironment[] };

const SORT_VALUES: Record<SortKey, (owned: OwnedEnvironment) => string | number> = {
  createdAt: ({ environment }) => Date.parse(environment.createdAt),
  expiresAt: ({ environment: { expiresAt } }) => (expiresAt ? Date.parse(expiresAt) : Number.MAX_SAFE_INTEGER),
  name: ({ environment }) => environment.name,
  repo: ({ environment }) => environment.identity.repo,
  status: ({ environment }) => environment.status,
  owner: ({ environment, ownerRef }) => (ownerRef ?? environment.owner ?? '').replace(/^.*\//, ''),
  cpu: ({ environment }) => environment.requests.cpu,
  memory: ({ environment }) => environment.requests.memory,
};

// Pull request 9 comes before pull request 10.
const { compare } = new Intl.Collator('en', { numeric: true });

/** Filters, sorts and cuts the environments that a caller may read. */
export function pageOf(all: OwnedEnvironment[], query: Query, isMine: (owned: OwnedEnvironment) => boolean): Page {
  const words = query.search?.match(/\S+/g) ?? [];
  const matching = all.filter((owned) => matches(owned, query, words) && (!query.mine || isMine(owned)));
  const statuses: Page['statuses'] = {};
  for (const { environment } of matching) statuses[environment.status] = (statuses[environment.status] ?? 0) + 1;
  const chosen = matching.filter(
    ({ environment }) => !query.status.length || query.status.includes(environment.status),
  );
  const repos = new Map(all.map(({ environment: { identity } }) => [identity.repo.toLowerCase(), identity.repo]));
  return {
    items: sorted(chosen, query).slice(query.offset, query.offset + query.limit),
    total: chosen.length,
    statuses,
    repos: [...repos.values()].sort(compare),
  };
}

function matches(owned: OwnedEnvironment, { repo, cluster, owner }: Query, words: string[]): boolean {
  const { environment, ownerRef } = owned;
  if (repo && repo !== environment.identity.repo.toLowerCase()) return false;
  if (cluster && cluster !== owned.cluster) return false;
  if (owner && ![environment.owner, ownerRef].some((name) => name?.toLowerCase() === owner)) return false;
  return words.every((one) => hasWord(owned, one));
}

/** Ties go by name and cluster, so that pages neither overlap nor skip. */
function sorted(items: OwnedEnvironment[], { sort, order }: Query): OwnedEnvironment[] {
  const sign = order === 'asc' ? 1 : -1;
  return items
    .map((owned) => ({ owned, value: SORT_VALUES[sort](owned), id: `${owned.environment.name}/${owned.cluster}` }))
    .sort((a, b) => sign * difference(a.value, b.value) || (a.id < b.id ? -1 : 1))
    .map(({ owned }) => owned);
}

function difference(a: string | number, b: string | number): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : compare(String(a), String(b));
}
