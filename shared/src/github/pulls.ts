import { persisting, type Repository } from './client.ts';

const PATIENCE = 3_000;

export interface PullRequest {
  isClosed: boolean;
  isFork: boolean;
  labels: string[];
  /** Milliseconds since 1970. */
  updatedAt: number;
  /** Its web page. */
  url: string;
}

/** GitHub's labels ignore case. Where no label is asked for, every pull request qualifies. */
export function hasLabel(labels: string[], wanted?: string): boolean {
  return !wanted || labels.some((label) => label.toLowerCase() === wanted.toLowerCase());
}

export async function readPullRequest({ api, at }: Repository, number: number): Promise<PullRequest> {
  const { data } = await persisting(
    () => api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...at, pull_number: number }),
    PATIENCE,
  );
  return {
    isClosed: data.state === 'closed',
    // The head has no repository once its fork is deleted.
    isFork: data.head?.repo?.full_name.toLowerCase() !== `${at.owner}/${at.repo}`.toLowerCase(),
    labels: (data.labels ?? []).map(({ name }) => name),
    updatedAt: Date.parse(data.updated_at),
    url: data.html_url,
  };
}

/**
 * Those of the numbers that the list of open pull requests shows. Absence proves nothing: pages shift while they are
 * read, and the reading stops once asking for the rest one by one is cheaper.
 */
export function findOpen({ api, at }: Repository, numbers: number[]): Promise<Set<number>> {
  return persisting(async () => {
    const open = new Set<number>();
    let rest = [...new Set(numbers)];
    if (rest.length < 2) return open;
    const query = { ...at, state: 'open', sort: 'created', direction: 'desc', per_page: 100 } as const;
    let pages = 0;
    for await (const { data } of api.paginate.iterator('GET /repos/{owner}/{repo}/pulls', query)) {
      for (const { number } of data) open.add(number);
      rest = rest.filter((number) => !open.has(number) && number < (data.at(-1)?.number ?? 0));
      if (++pages >= rest.length) break;
    }
    return open;
  }, PATIENCE);
}
