import type { V1Container, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import { digest } from '../../kube/names.ts';
import { podSpecOf } from '../../kube/workloads.ts';
import type { KubeObject } from '../../kube/object.ts';
import { type ClaimMount, runningContainersOf } from '../data/mounts.ts';
import { hasChangeablePassword } from './secrets.ts';

/** The download leaves its exit code here. The other containers of its pod start beside it, and wait for that. */
export const DOWNLOAD_MOUNT = { name: 'download', mountPath: '/slipway-download' };
export const DOWNLOAD_EXIT_FILE = `${DOWNLOAD_MOUNT.mountPath}/exit-code`;

/**
 * Single-user mode needs no password and opens no port. It refuses to run as root, and only the image's entrypoint knows
 * how to become another user. A standby gets the change from its primary.
 */
const CHANGE_PASSWORD = String.raw`
until [ -s ${DOWNLOAD_EXIT_FILE} ]; do sleep 0.05; done
[ "$(cat ${DOWNLOAD_EXIT_FILE})" = 0 ] || exit 0
[ -n "$POSTGRES_PASSWORD" ] && [ -s "$PGDATA/PG_VERSION" ] && [ ! -e "$PGDATA/standby.signal" ] || exit 0
[ -n "$POSTGRES_USER" ] || POSTGRES_USER=postgres
user=$(printf %s "$POSTGRES_USER" | sed 's/"/""/g')
password=$(printf %s "$POSTGRES_PASSWORD" | sed "s/'/''/g")
entrypoint=$([ "$(id -u)" != 0 ] || echo docker-entrypoint.sh)
printf "ALTER ROLE \"%s\" PASSWORD '%s';\n\n" "$user" "$password" |
  $entrypoint postgres --single -j -D "$PGDATA" -c exit_on_error=on -c wal_level=logical -c log_min_error_statement=panic template1 >/dev/null
`;

export interface PasswordChange {
  /** Without its mounts of claims. Its script is not yet escaped for the kubelet. */
  container: V1Container;
  volumes: V1Volume[];
  annotations: Record<string, string>;
}

/** Gives a copy of PostgreSQL's files the preview's own password, so that the preview never learns the base's. */
export function passwordChange(workload: KubeObject, mount: ClaimMount, claim: string): PasswordChange | undefined {
  const database = runningContainersOf(workload).find(({ name }) => name === mount.container)!;
  if (!mount.database || !hasChangeablePassword(database)) return undefined;
  const { image, imagePullPolicy, env, envFrom } = database;
  const name = `password-${digest(claim, 4)}`;
  const user = userOf(podSpecOf(workload)!, database);
  const container = {
    ...{ name, image, imagePullPolicy, env, envFrom },
    command: ['sh', '-c', `export PGDATA="\${PGDATA:-$1}"${CHANGE_PASSWORD}`, 'sh', mount.database.folder],
    volumeMounts: [DOWNLOAD_MOUNT],
    securityContext: user,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  if (!user.runAsUser) return { container, volumes: [], annotations: {} };

  // Single-user mode looks up its user's name, and the image may not know the user that the pod names.
  const annotation = `slipway.dev/${name}`;
  const file = { path: 'passwd', fieldRef: { fieldPath: `metadata.annotations['${annotation}']` } };
  return {
    container: { ...container, volumeMounts: [DOWNLOAD_MOUNT, { name, mountPath: '/etc/passwd', subPath: file.path }] },
    volumes: [{ name, downwardAPI: { items: [file] } }],
    annotations: { [annotation]: `postgres:x:${user.runAsUser}:${user.runAsGroup ?? 0}::/:/bin/sh\n` },
  };
}

function userOf(pod: V1PodSpec, container: V1Container): { runAsUser?: number; runAsGroup?: number } {
  const { runAsUser, runAsGroup } = { ...pod.securityContext, ...container.securityContext };
  return { runAsUser, runAsGroup };
}
