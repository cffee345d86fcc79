import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { eventually, onTestFinished } from '../../../test/jest/extensions.ts';
import { pack } from './pack.ts';
import { spareLogFiles } from './postgres.ts';
import { serve } from './serve.ts';
import { download, upload } from './transfer.ts';
import { unpack } from './unpack.ts';

const sha256 = (data) => createHash('sha256').update(data).digest('hex');

function folder(files = {}) {
  const root = fs.mkdtempSync(join(tmpdir(), 'snapshot-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(join(root, name, '..'), { recursive: true });
    fs.writeFileSync(join(root, name), content);
  }
  return root;
}

function listing(root) {
  return fs
    .readdirSync(root, { recursive: true })
    .sort()
    .map((name) => {
      const stats = fs.lstatSync(join(root, name));
      const content = stats.isFile()
        ? sha256(fs.readFileSync(join(root, name)))
        : stats.isSymbolicLink() && fs.readlinkSync(join(root, name));
      return [name, stats.mode, stats.uid, Math.round(stats.mtimeMs / 1000), content];
    });
}

async function startServer() {
  const tokens = { upload: sha256('write'), download: sha256('read') };
  const server = serve({ action: 'serve', port: 0, folder: folder(), tokens, linger: 60_000 }, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { host: '127.0.0.1', port: server.address().port };
}

test('a volume arrives with its contents, modes, times and links, and only its own token reads or writes it', async () => {
  const source = folder({
    empty: '',
    'deep/é ü/large': randomBytes(2_500_000),
    'bin/run': '#!/bin/sh',
    'lost+found/x': '',
  });
  fs.chmodSync(join(source, 'bin/run'), 0o4750);
  fs.utimesSync(join(source, 'empty'), 1e9, 1e9);
  fs.symlinkSync('/nowhere', join(source, 'link'));
  fs.mkdirSync(join(source, 'private'), 0o700);
  const [server, copy] = [await startServer(), folder()];
  const task = (token, root) => ({ server, token, volumes: { [root]: 'data' } });

  await expect(upload(task('read', folder()))).rejects.toThrow('refused');
  await upload(task('write', source));
  await expect(upload(task('write', folder()))).rejects.toThrow('refused');
  await expect(download(task('write', copy))).rejects.toThrow('refused');
  await download(task('read', copy));
  expect(listing(copy)).toEqual(listing(source).filter(([name]) => !name.startsWith('lost+found')));
});

test('an archive that is cut short anywhere is refused, and so is one whose upload breaks off', async () => {
  const archive = Buffer.concat([...pack(folder({ a: 'one', b: 'two' }))]);
  for (let length = 0; length < archive.length; length += 4) {
    const writer = unpack(folder());
    writer.write(archive.subarray(0, length));
    expect(writer.end).toThrow('ended early');
  }

  const server = await startServer();
  const unfinished = connect(server);
  unfinished.write('upload data write\n');
  await once(unfinished, 'data');
  unfinished.write(archive.subarray(0, 100));
  const task = { server, token: 'read', volumes: { [folder()]: 'data' } };
  const following = expect(download(task)).rejects.toThrow('ended early');
  await once(unfinished.end().resume(), 'close');
  await following;
  await expect(download({ ...task, volumes: { [folder()]: 'data' } })).rejects.toThrow('ended early');
});

test('a download that comes first waits for the upload, and follows it', async () => {
  const [server, source, copy] = [await startServer(), folder({ a: 'one', b: randomBytes(1_500_000) }), folder()];
  const archive = Buffer.concat(Array.from(pack(source), (piece) => Buffer.from(piece)));
  const downloading = download({ server, token: 'read', volumes: { [copy]: 'data' } });
  const uploading = connect(server);
  uploading.write('upload data write\n');
  await once(uploading, 'data');
  uploading.write(archive.subarray(0, 1_200_000));
  await eventually(() => fs.readdirSync(copy)).toContain('b');
  uploading.end(archive.subarray(1_200_000)).resume();
  await downloading;
  expect(listing(copy)).toEqual(listing(source));
});

test.each([
  ['after a clean shutdown', 1, {}, [1, 4]],
  ['after a crash', 6, {}, []],
  ['with a replication slot', 1, { 'pg_replslot/one/state': '' }, []],
  ['with a file yet to archive', 1, { 'pg_wal/archive_status/1.ready': '' }, []],
])("which of PostgreSQL's log files are left out %s", (_, state, more, spare) => {
  const control = Buffer.alloc(64);
  control.writeUInt32LE(state, 16);
  control.writeBigUInt64LE(2n * 1024n + 40n, 32);
  const segment = (number) => `pg_wal/00000001${'0'.repeat(15)}${number}`;
  const segments = Object.fromEntries([1, 2, 3, 4].map((number) => [segment(number), Buffer.alloc(1024)]));
  expect(spareLogFiles(folder({ 'global/pg_control': control, ...segments, ...more }))).toEqual(spare.map(segment));
});
