import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';

// Offsets in pg_control, which have been the same since PostgreSQL 9.
const STATE = 16;
const CHECKPOINT = 32;
const SHUT_DOWN = 1;
const SEGMENT = /^[0-9A-F]{24}$/;

export function isPostgresFolder(folder: string): boolean {
  return existsSync(`${folder}/global/pg_control`) && existsSync(`${folder}/PG_VERSION`);
}

/**
 * The files of the write-ahead log that a copy can do without, which are often as large as the tables. After a clean
 * shutdown PostgreSQL reads only its last checkpoint, unless a replication slot or the archiver still wants more.
 */
export function spareLogFiles(folder: string): string[] {
  const list = (inner: string): string[] => (existsSync(`${folder}/${inner}`) ? readdirSync(`${folder}/${inner}`) : []);
  const control = readFileSync(`${folder}/global/pg_control`);
  const isWanted = list('pg_replslot').length || list('pg_wal/archive_status').some((name) => name.endsWith('.ready'));
  const segments = list('pg_wal').filter((name) => SEGMENT.test(name));
  if (control.readUInt32LE(STATE) !== SHUT_DOWN || isWanted || !segments.length) return [];

  const size = BigInt(statSync(`${folder}/pg_wal/${segments[0]}`).size);
  const startOf = (name: string): bigint =>
    (BigInt(`0x${name.slice(8, 16)}`) << 32n) + BigInt(`0x${name.slice(16)}`) * size;
  const checkpoint = control.readBigUInt64LE(CHECKPOINT);
  // The checkpoint's record may run on into the next file.
  const needed = segments.filter((name) => startOf(name) > checkpoint - size && startOf(name) <= checkpoint + size);
  return needed.length ? segments.filter((name) => !needed.includes(name)).map((name) => `pg_wal/${name}`) : [];
}
