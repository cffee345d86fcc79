import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Backend } from '../backends.ts';
import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';
import type { Occupied, Port } from './ledger.ts';

/** How a router learns where a port of the shared Service leads. */
export interface Driver {
  /** Objects in the environment's namespace. */
  route(port: Port, backend: Backend, exposure: ExposureSettings): KubeObject[];
  /** Whether this reply to an empty line is the router's own, on a port that has no route yet. */
  isUnrouted?(reply: string): boolean;
  /** Ports that the router's own configuration gives to others. */
  occupied?(client: KubeClient, l4: L4Settings): Promise<Occupied[]>;
  /** Brings the router's own configuration in line with the shared Service. */
  sync?(client: KubeClient, l4: L4Settings): Promise<void>;
}
