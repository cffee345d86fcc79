import { contains } from '../../config/mounts.ts';
import { SHARED_NODES } from '../pod-security.ts';
import type { VolumeMount } from './short-syntax.ts';
import type { Translation } from './translation.ts';
import { isDatabaseFolder } from './volumes.ts';

export const DOCKER_SOCKET = /(docker|podman|containerd)(\.sock|_engine)$/;

/** Paths of the host that a service runs without, with what serves in their place. */
const DISPENSABLE: [RegExp, string][] = [
  [/^\/(etc\/(localtime|timezone)|usr\/share\/zoneinfo.*)$/, 'set TZ for a time zone'],
  [/^\/(dev\/(shm|u?random)|tmp(\/\.X11-unix)?|etc\/(passwd|group|ssl\/certs.*))\/?$/, 'the container has its own'],
  [
    /^~\/\.(m2|gradle|npm|yarn|cache|cargo|composer|nuget|ivy2|gitconfig|ssh|\w+_history)(\/|$)/,
    "it is the developer's own",
  ],
];

const SYSTEM_PATH =
  /^\/($|(proc|sys|dev|run|etc|s?bin|boot|lib\w*|usr|root|home\/?$|var\/(run|log|lib\/docker))(\/|$))|^~\/?(\.|$)|\w\.\w+$/;

/** Whether it is a database's folder, or a place for data that a variable leaves to whoever installs the project. */
export function isDataLocation(
  { type, source = '', target, read_only: isReadOnly }: VolumeMount,
  translation: Translation,
): boolean {
  if (
    type !== 'bind' ||
    !/^[/~]/.test(source) ||
    SYSTEM_PATH.test(source) ||
    DISPENSABLE.some(([paths]) => paths.test(source))
  )
    return false;
  const isChosen = [...translation.values.values()].some((value) => /^(~|\/.)/.test(value) && contains(value, source));
  return !isReadOnly && (isChosen || isDatabaseFolder(translation, target));
}

/** Leaves out a mount of the developer's machine, or refuses it. */
export function checkHostMount({ source = '', target }: VolumeMount, { note, refuse }: Translation): void {
  const [, instead] = DISPENSABLE.find(([paths]) => paths.test(source)) ?? [];
  if (instead) return note(`the mount of ${source} is left out: ${instead}.`);
  if (DOCKER_SOCKET.test(source)) {
    const reason = 'A cluster has no Docker engine, and the socket would give control of the node';
    return refuse(
      'volumes',
      `mounts the Docker socket. ${reason}. Remove the mount, or leave the service out with "skip"`,
    );
  }
  const advice = /\w\.(?!d$)\w+$/.test(target)
    ? `Use a file of the repository, or one of the file's "secrets" with "target: ${target}"`
    : `Use a path in the repository, or a named volume such as data:${target}`;
  if (source.startsWith('..')) refuse('volumes', `mounts ${source}, which leads outside the repository. ${advice}`);
  else refuse('volumes', `mounts ${source} of the host. ${SHARED_NODES}. ${advice}`);
}
