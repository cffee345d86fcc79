import type { SchedulerServiceTaskScheduleDefinitionConfig } from '@backstage/backend-plugin-api';

export interface Config {
  slipway?: {
    /**
     * The clusters that Slipway is installed on. Launches go to the first unless they name another.
     * Default: one named `default`, found as kubectl would find it, or else through the pod's service account.
     */
    clusters?: Array<{
      /** Shown in the portal and used in its addresses. */
      name: string;
      /**
       * A kubeconfig's text.
       * @visibility secret
       */
      kubeconfig?: string;
      /** A kubeconfig's path. */
      kubeconfigFile?: string;
      /** Default: the kubeconfig's current context. */
      context?: string;
      /** Default: `slipway-system`. */
      systemNamespace?: string;
    }>;

    /** Which of `integrations.github` holds the repositories. Default: the first, or else `github.com`. */
    githubHost?: string;

    access?: {
      /** Users, groups and service subjects that count as owners of every environment. */
      admins?: string[];
      /**
       * What only an environment's owners may do, on top of the permission policy. Default: all three.
       * An empty list leaves every decision to the policy.
       */
      ownersOnly?: Array<'logs' | 'manage' | 'delete'>;
    };

    launch?: {
      /** How many environments one user may own on a cluster. Default: 5. */
      maxPerUser?: number;
      /** URL prefixes from which a repository may have the backend fetch charts and overlays. Default: none. */
      allowedRemotes?: string[];
      /** A launch gets the secrets that are listed for its repository, and no others. */
      repositories?: Array<{
        /** `OWNER/NAME`. */
        repo: string;
        /** @deepVisibility secret */
        secrets?: { [name: string]: string };
      }>;
    };

    /** For repositories whose images are built from source. */
    builds?: {
      /** The prefix under which images go. Default: the installation's, or else `ghcr.io/OWNER/REPO`. */
      registry?: string;
      /**
       * Where Dockerfiles run: the name of a buildx builder, or a Docker daemon's address such as `ssh://builder`.
       * Default: nowhere, so that images are only reused and patched.
       */
      builder?: string;
      /** Accounts to push with. Default: the backend's own Docker credentials. */
      logins?: Array<{
        host: string;
        username: string;
        /** @visibility secret */
        password: string;
      }>;
    };

    sweep?: {
      /** Default: true. */
      enabled?: boolean;
      /** Default: every five minutes. */
      schedule?: SchedulerServiceTaskScheduleDefinitionConfig;
      /** Puts environments to sleep that have not been deployed or woken for this long, such as `12h`. */
      sleepAfter?: string;
    };
  };
}
