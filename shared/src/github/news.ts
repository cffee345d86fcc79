import type { Commit, Endpoint, Environment, Identity, Status } from '../model/environment.ts';
import { describeDiagnosis } from '../model/errors.ts';
import { code, codeBlock, destination } from './markdown.ts';

/** What there is to tell about a preview. */
export type News =
  | { type: 'deploying'; environment: Environment; commit: Commit }
  | { type: 'standing'; environment: Environment }
  /** `environment` is what is left of it, if anything. `problem` has its secrets masked. */
  | { type: 'failed'; problem: string; commit: Commit; environment?: Environment }
  /** `reason` is Slipway's own sentence, not a user's text. */
  | { type: 'removed'; reason: string };

const MAX_ENDPOINTS = 40;
const HEADINGS: Record<Status, [icon: string, words: string]> = {
  deploying: ['⏳', 'is deploying'],
  ready: ['✅', 'is ready'],
  degraded: ['⚠️', 'is degraded'],
  'rolled-back': ['⚠️', 'failed to update'],
  failed: ['❌', 'failed'],
  sleeping: ['💤', 'is asleep'],
  terminating: ['🧹', 'was removed'],
};

/** The Markdown of a comment's section and of a step summary. Its first line is its heading. */
export function describeNews(news: News, { name }: Identity, runUrl?: string): string {
  const [icon, words] = HEADINGS[statusIn(news)];
  const heading = `### ${icon} Preview ${name ? `${code(name)} ` : ''}${words}`;
  const facts = [...factsOf(news), runUrl && `[Workflow run](${destination(runUrl)})`].filter(Boolean).join(' · ');
  return [heading, ...bodyOf(news), facts].filter(Boolean).join('\n\n');
}

/** Where a visitor should go: the first HTTP endpoint, or else the first of any kind. */
export function mainEndpoint({ endpoints }: Pick<Environment, 'endpoints'>): Endpoint | undefined {
  const all = Object.values(endpoints);
  return all.find(({ protocol }) => protocol === 'http') ?? all[0];
}

function statusIn(news: News): Status {
  if (news.type === 'standing') return news.environment.status;
  if (news.type === 'failed') return isServing(news.environment) ? 'rolled-back' : 'failed';
  return news.type === 'removed' ? 'terminating' : 'deploying';
}

function isServing(environment?: Environment): environment is Environment {
  return environment?.status === 'ready' || environment?.status === 'rolled-back';
}

function bodyOf(news: News): string[] {
  if (news.type === 'removed') return [news.reason];
  const { environment } = news;
  const endpoints = environment ? describeEndpoints(environment.endpoints) : [];
  if (news.type === 'deploying') return endpoints;
  if (news.type === 'failed') {
    const running = isServing(environment)
      ? `The preview still runs ${shortSha(environment.commit) ?? 'its last good revision'}.`
      : '';
    return [codeBlock(news.problem), running, ...endpoints];
  }
  const { diagnosis, status, name } = news.environment;
  return [
    diagnosis && status !== 'ready' ? codeBlock(describeDiagnosis(diagnosis)) : '',
    status === 'sleeping' ? `A push wakes it, and so does ${code(`slipway wake ${name}`)}.` : '',
    ...endpoints,
  ];
}

function describeEndpoints(endpoints: Record<string, Endpoint>): string[] {
  const all = Object.entries(endpoints);
  if (!all.length) return [];
  const shown = all.slice(0, MAX_ENDPOINTS);
  const rows = shown.map(([name, { protocol, url, access }]) => {
    const address = protocol === 'http' ? `<${destination(url)}>` : code(destination(url));
    return `| ${code(destination(name))} | ${address}${access === 'token' ? ' (needs its token)' : ''} |`;
  });
  return [
    ['| Endpoint | Address |', '| --- | --- |', ...rows].join('\n'),
    all.length > shown.length ? `And ${all.length - shown.length} more, which \`slipway status\` lists.` : '',
    // A block each, because GitHub gives every block a button that copies it.
    ...shown.map(([, { command }]) => (command ? codeBlock(command, 'sh') : '')),
    ...shown.map(([name, { unchecked }]) => (unchecked ? `${code(name)} was not checked: ${code(unchecked)}` : '')),
  ];
}

function factsOf(news: News): (string | undefined)[] {
  if (news.type === 'removed') return [];
  const commit = news.type === 'standing' ? news.environment.commit : news.commit;
  const facts = [commit.sha && `Commit ${shortSha(commit)}${commit.branch ? ` on ${code(commit.branch)}` : ''}`];
  if (!news.environment) return facts;
  const { expiresAt, namespace } = news.environment;
  const expiry = expiresAt ? `Expires ${expiresAt.slice(0, 16).replace('T', ' ')} UTC` : 'Pinned';
  return [...facts, expiry, `Namespace ${code(namespace)}`];
}

function shortSha({ sha }: Commit): string | undefined {
  return sha && code(sha.slice(0, 7));
}
