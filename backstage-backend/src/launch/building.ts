import { type BuildPolicy, packagesOf } from '@slipway/core';
import type { Settings } from '../settings.ts';

const NO_BUILDER =
  'This portal has no builder, so it can only reuse images, or patch changed files into them. Open a pull request for this branch, so that its workflow builds the image, and launch again. Or ask an administrator to name a builder under slipway.builds.builder.';
const NO_FORK_BUILDS =
  "The commit could be a fork's, and the portal builds only the repository's own. Launch a branch or a tag.";

export interface BuildSubject {
  githubHost: string;
  repo: string;
  isOwnCommit(): Promise<boolean>;
}

/** The backend reuses and patches images by itself. A Dockerfile runs only on the builder that its operator names. */
export function buildPolicyOf({ builds }: Settings, { githubHost, repo, isOwnCommit }: BuildSubject): BuildPolicy {
  const { builder, logins } = builds;
  return {
    // This is where the repository's workflow puts them.
    defaultRegistry: packagesOf(githubHost, repo).prefix,
    logins: Object.fromEntries(logins.map(({ host, ...login }) => [host, login])),
    builder,
    async refusal() {
      if (!builder) return NO_BUILDER;
      return (await isOwnCommit()) ? undefined : NO_FORK_BUILDS;
    },
    pushAdvice: 'Ask an administrator to list an account that may push there under slipway.builds.logins.',
  };
}
