import { SHARED_NODES } from '../pod-security.ts';
import type { VolumeMount } from './short-syntax.ts';
import type { Translation } from './translation.ts';

const DOCKER_SOCKET = /(docker|podman|containerd)(\.sock|_engine)$/;

/** Leaves out a mount of the developer's machine, or refuses it. */
export function checkHostMount({ source = '' }: VolumeMount, { note, refuse }: Translation): void {
  if (DOCKER_SOCKET.test(source)) {
    return refuse(
      'volumes',
      `mounts the Docker socket. A cluster has no Docker engine, and the socket would give control of the node. Leave the service out with "skip"`,
    );
  }
  if (/^\/etc\/(localtime|timezone)$/.test(source))
    return note(`the mount of ${source} is left out: set TZ for a time zone.`);
  if (source.startsWith('..')) return refuse('volumes', `mounts ${source}, which leads outside the repository`);
  refuse('volumes', `mounts ${source} of the host. ${SHARED_NODES}. Use a path in the repository, or a named volume`);
}
