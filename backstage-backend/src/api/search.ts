import type { OwnedEnvironment } from '../access/ownership.ts';

/** Fewer hex digits than a short commit hash has occur in some hash by chance. */
const SHORT_HEX = /^[\da-f]{1,6}$/;

/** Whether one word of a search, in lower case, finds the environment. */
export function hasWord({ environment, ownerRef }: OwnedEnvironment, word: string): boolean {
  const { name, identity, commit, owner, endpoints } = environment;
  const [, repo, pr] = /^([\w./-]*)#(\d+)$/.exec(word) ?? [];
  if (pr) return identity.pr === Number(pr) && (!repo || `/${identity.repo.toLowerCase()}`.endsWith(`/${repo}`));

  const written = textOf([identity.repo, identity.name, commit.title, commit.branch, owner, ownerRef]);
  if (word.length >= 4 && commit.sha?.startsWith(word)) return true;
  if (/^\d{1,6}$/.test(word)) return identity.pr === Number(word) || written.split(/[^\da-z]+/).includes(word);
  if (written.includes(word)) return true;
  return !SHORT_HEX.test(word) && textOf([name, ...Object.values(endpoints).map(({ url }) => url)]).includes(word);
}

function textOf(parts: (string | undefined)[]): string {
  return parts.join('\n').toLowerCase();
}
