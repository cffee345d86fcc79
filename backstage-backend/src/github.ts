import type { Config } from '@backstage/config';
import {
  DefaultGithubCredentialsProvider,
  type GithubCredentialsProvider,
  ScmIntegrations,
} from '@backstage/integration';
import { type GitHubCredentials, messageOf, type RateLimit, respectingRateLimits, SlipwayError } from '@slipway/core';

/** The one GitHub whose repositories the environments belong to, with Backstage's own credentials for it. */
export class GitHub {
  readonly host: string;
  readonly apiUrl: string;
  readonly #provider: GithubCredentialsProvider;
  readonly #hasApps: boolean;
  readonly #rateLimits = new Map<string, RateLimit>();

  constructor(config: Config, host: string | undefined) {
    const integrations = ScmIntegrations.fromConfig(config);
    // Backstage lists github.com last unless it is configured.
    const chosen = host ? integrations.github.byHost(host) : integrations.github.list()[0];
    if (!chosen?.config.apiBaseUrl) {
      throw new Error(
        `Slipway needs an entry for ${host ?? chosen?.config.host} in integrations.github, with an apiBaseUrl.`,
      );
    }
    this.host = chosen.config.host;
    this.apiUrl = chosen.config.apiBaseUrl;
    this.#hasApps = Boolean(chosen.config.apps?.length);
    this.#provider = DefaultGithubCredentialsProvider.fromIntegrations(integrations);
  }

  urlOf(repo: string): string {
    return `https://${this.host}/${repo}`;
  }

  async credentials(repo: string): Promise<GitHubCredentials | undefined> {
    const { token } = await this.#provider.getCredentials({ url: this.urlOf(repo) }).catch((cause: unknown) => {
      const reason = messageOf(cause).split(' - https://')[0]!;
      const message = `The portal's GitHub App got no token for ${repo} (${reason}). Ask the portal's administrators to check the App's key and where it is installed.`;
      throw new SlipwayError(message, { cause });
    });
    if (!token) return undefined;
    return { token, apiUrl: this.apiUrl, serverUrl: `https://${this.host}`, rateLimit: this.rateLimitOf(repo) };
  }

  /** A token has one limit, and an App has one for each account that it is installed on. */
  rateLimitOf(repo: string): RateLimit {
    const key = this.#hasApps ? repo.toLowerCase().split('/')[0]! : '';
    if (!this.#rateLimits.has(key)) this.#rateLimits.set(key, respectingRateLimits());
    return this.#rateLimits.get(key)!;
  }

  /** When the rate limit that is in force ends, in milliseconds since 1970. */
  limitedUntil(repo: string): Promise<number | undefined> {
    return this.rateLimitOf(repo)(() => undefined).catch(({ retryAt }: { retryAt: number }) => retryAt);
  }
}
