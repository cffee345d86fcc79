import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { type PaginateInterface, paginateRest } from '@octokit/plugin-paginate-rest';
import pRetry from 'p-retry';
import { messageOf } from '../model/errors.ts';
import { send } from './fetch.ts';
import { type RateLimit, type Refusal, respectingRateLimits } from './rate-limit.ts';

export interface GitHubCredentials {
  token: string;
  /** Default: github.com's. GitHub Enterprise Server's is `https://HOST/api/v3`. */
  apiUrl?: string;
  /** The address of its web pages, as in GITHUB_SERVER_URL. Default: what `apiUrl` implies. */
  serverUrl?: string;
  /** For a server, whose calls with one token share a limit. Default: each call learns of a limit by itself. */
  rateLimit?: RateLimit;
}

/** One repository on GitHub. */
export interface Repository {
  api: Octokit & { paginate: PaginateInterface };
  /** The parameters that every route takes. */
  at: { owner: string; repo: string };
}

/** Without a token, only a public repository can be read. */
export function openRepository({ token, apiUrl, rateLimit }: Partial<GitHubCredentials>, fullName: string): Repository {
  const api = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl: apiUrl?.replace(/\/+$/, '') || 'https://api.github.com',
    userAgent: 'slipway',
    request: { fetch: send },
  });
  const unlessLimited = rateLimit ?? respectingRateLimits();
  api.hook.wrap('request', (request, options) => unlessLimited(() => request(options)));
  const [owner = '', repo = ''] = fullName.split('/');
  return { api, at: { owner, repo } };
}

/**
 * Tries a whole step again after an outage or a short rate limit, for up to `patience` milliseconds. The step starts
 * over with its reads, since a write whose reply was lost may have happened.
 */
export function persisting<T>(step: () => Promise<T>, patience = 6_000): Promise<T> {
  const deadline = Date.now() + patience;
  return pRetry(step, {
    retries: 2,
    minTimeout: 250,
    randomize: true,
    maxRetryTime: patience,
    shouldRetry: async ({ error }) => {
      const { status = 0, retryAt } = error as Refusal;
      if (retryAt === undefined) return status >= 500;
      return retryAt < deadline && sleep(Math.max(retryAt - Date.now(), 0), true);
    },
  });
}

export function statusOf(error: unknown): number | undefined {
  return (error as Refusal).status;
}

/** `permission` is what the step needs, as a workflow writes it. */
export function describeTrouble(error: unknown, permission: string): string {
  const { status, response, retryAt } = error as Refusal;
  const message = messageOf(error).split(' - https://')[0]!.slice(0, 200).trim();
  if (!response) return `GitHub did not answer (${message}).`;
  const isDenied = (status === 403 && retryAt === undefined) || status === 404;
  return `GitHub answered ${status} (${message}).${isDenied ? ` The token needs the permission "${permission}".` : ''}`;
}
