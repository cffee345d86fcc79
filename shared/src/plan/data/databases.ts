import path from 'node:path';
import type { V1Container } from '@kubernetes/client-node';
import { datastoreOf } from '../../images/datastores.ts';

/** A container that runs a well-known database or broker. */
export interface Database {
  /** Such as `postgres`. */
  name: string;
  /** Where it keeps its files. */
  folder: string;
  /** Whether the container names that folder itself, in PGDATA. */
  isFolderStated?: boolean;
}

/** A database's image is also how people run its client, and its backups. */
const CLIENT = /^(psql|pg_dump(all)?|pg_restore|mysql(dump)?|mongosh|mongodump|(redis|valkey)-cli|mc|sleep|tail)$/;
const SHELL = /^(ba|a|da)?sh$/;
const STARTS_SERVER =
  /entrypoint|server|pg_ctl|mysqld\b|mariadbd\b|mongod\b|\.sh\b|(^|[;&\n]|bin\/|exec|gosu \w+)\s*postgres(\s|$)/;

export function databaseOf({ image = '', command, args, env }: Omit<V1Container, 'name'>): Database | undefined {
  const datastore = datastoreOf(image);
  if (!datastore || isClient([...(command ?? []), ...(args ?? [])].map(String))) return undefined;
  const stated = datastore.name === 'postgres' ? env?.findLast(({ name }) => name === 'PGDATA')?.value : undefined;
  return stated?.startsWith('/')
    ? { name: datastore.name, folder: cleanPath(stated), isFolderStated: true }
    : { name: datastore.name, folder: datastore.dataPath };
}

/** In doubt it is the server: a needless volume costs little. */
function isClient([program = '', ...args]: string[]): boolean {
  const name = path.posix.basename(program);
  if (!SHELL.test(name)) return CLIENT.test(name);
  const words = args.flatMap((script) => script.split(/[\s;&|()]+/));
  return words.some((word) => CLIENT.test(word)) && !args.some((script) => STARTS_SERVER.test(script));
}

/** `/data/`, `/data/.` and `data` are one mount path. */
export function cleanPath(text: string): string {
  return path.posix.resolve('/', text);
}

/** Redis with its snapshots turned off, and no log in their place, loses its data on any restart, whatever its volumes. */
export function savesNothing({ image = '', command = [], args = [] }: Omit<V1Container, 'name'>): boolean {
  const line = [...command, ...args].map((word) => word || '""').join(' ');
  return datastoreOf(image)?.name === 'redis' && /--save[ =](""|'')/.test(line) && !/--appendonly[ =]"?yes/.test(line);
}
