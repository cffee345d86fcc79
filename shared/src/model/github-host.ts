import type { Commit, Identity } from './environment.ts';

/** The host of the GitHub that a pull request is on, if the deploy names the pull request's page. */
export function githubHostOf({ pr }: Identity, { url }: Commit): string | undefined {
  return pr && url && URL.canParse(url) ? new URL(url).host : undefined;
}
