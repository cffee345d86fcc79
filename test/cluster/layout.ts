import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Several clusters can run side by side; the number decides each one's name, folder and subnets. */
const instance: number = Number(process.env.SLIPWAY_CLUSTER_INSTANCE || 0);
if (!Number.isInteger(instance) || instance < 0 || instance > 9) {
  throw new Error(`SLIPWAY_CLUSTER_INSTANCE is "${process.env.SLIPWAY_CLUSTER_INSTANCE}". Use a number from 0 to 9.`);
}

export const clusterName = `slipway-${instance}`;

const cache = resolve(
  process.env.SLIPWAY_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'slipway'),
);
const state = join(cache, clusterName);

/** Folders on the host. None is in the checkout, so a running cluster outlives the clone that started it. */
export const paths = {
  cache,
  bin: join(cache, 'bin'),
  conda: join(cache, 'conda'),
  debian: join(cache, 'debian'),
  builder: join(cache, 'builder'),
  buildx: join(cache, 'buildx'),
  blobs: join(cache, 'blobs'),
  state,
  kubeconfig: join(state, 'kubeconfig'),
  dockerSocket: join(state, 'docker.sock'),
  logs: join(state, 'log'),
};

/** The number of a cluster that doesn't exist. */
export function spareInstance(): number {
  const spare = [9, 8, 7, 6, 5, 4, 3, 2, 1].find((number) => !existsSync(join(cache, `slipway-${number}`)));
  if (!spare)
    throw new Error('All local clusters are in use. Stop one: SLIPWAY_CLUSTER_INSTANCE=9 npm run cluster -- down');
  return spare;
}

/** The same folders as the node sees them: it hides the host's /var/lib, where a home folder may be. */
export const inNode = { cache: '/run/slipway', state: `/run/slipway/${clusterName}` };

const subnet = (offset: number): string => `10.${77 + 4 * instance + offset}`;

export const network = {
  host: `${subnet(0)}.0.1`,
  node: `${subnet(0)}.0.2`,
  pods: `${subnet(1)}.0.0/16`,
  services: `${subnet(2)}.0.0/16`,
  apiService: `${subnet(2)}.0.1`,
  loadBalancers: `${subnet(3)}.0.0/16`,
};

export const registries = {
  /** Serves local.test, and stands in for Docker Hub. It can only be read. */
  images: `${network.node}:5000`,
  /** Takes anybody's pushes, and holds the images of local.test too. */
  open: `${network.node}:5001`,
  /** Asks for a password. The builder and the node also know it as ghcr.io. */
  private: `${network.node}:5002`,
  /** Nothing listens here, unless a benchmark puts its delaying proxy before the open registry. */
  distant: `${network.host}:5003`,
};

/** Sends Slipway's questions about any image to the cluster, so that none leaves the machine. */
export const mirrorEnv = {
  SLIPWAY_REGISTRY_MIRRORS: `ghcr.io=http://${registries.private},*=http://${registries.images}`,
};

/** What Slipway needs to build on this cluster. */
export const builderEnv = { DOCKER_HOST: `unix://${paths.dockerSocket}`, SLIPWAY_REGISTRY: registries.open };

/** The ports for which Traefik has the entry points tcp-PORT and udp-PORT. */
export const portPool = { from: 20000, to: 20044 };
