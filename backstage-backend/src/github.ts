import type { Config } from '@backstage/config';
import {
  DefaultGithubCredentialsProvider,
  type GithubCredentialsProvider,
  ScmIntegrations,
} from '@backstage/integration';
import type { GitHubCredentials } from '@slipway/core';

/** The one GitHub whose repositories the environments belong to, with Backstage's own credentials for it. */
export class GitHub {
  readonly host: string;
  readonly apiUrl: string;
  readonly #provider: GithubCredentialsProvider;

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
    this.#provider = DefaultGithubCredentialsProvider.fromIntegrations(integrations);
  }

  urlOf(repo: string): string {
    return `https://${this.host}/${repo}`;
  }

  async credentials(repo: string): Promise<GitHubCredentials | undefined> {
    const { token } = await this.#provider.getCredentials({ url: this.urlOf(repo) });
    return token ? { token, apiUrl: this.apiUrl, serverUrl: `https://${this.host}` } : undefined;
  }
}
