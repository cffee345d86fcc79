import type { Container, Engine } from '../../config/engine.ts';
import { contains } from '../../config/mounts.ts';
import { digest } from '../../kube/names.ts';
import type { ImageFacts } from '../../model/image.ts';
import { cleanPath, type Database, databaseOf } from './databases.ts';
import type { ClaimMount } from './mounts.ts';

/** A folder where an engine's image keeps data, which needs a volume whether or not the config names one. */
export interface ImageVolume {
  name: string;
  path: string;
  /** The folder that must outlast the pod: `path`, or one in it. */
  folder: string;
  container: string;
  isDatabase: boolean;
  /** Variables that keep the database's files in `folder`, whatever a later image would choose. */
  env: Record<string, string>;
}

/** Images declare these as volumes for speed, or keep code there that the next push must replace. */
const NO_DATA = /^\/(var\/)?(tmp|run|dev|etc|www|usr\/share\/nginx)(\/|$)|\/(logs?|\.?cache|node_modules)(\/|$)/;

/** `earlier` are the mounts of the last revision that may be this engine's. They outrank what the image says today. */
export function imageVolumesOf(name: string, engine: Engine, earlier: ClaimMount[]): ImageVolume[] {
  // Several pods of a Deployment would write to one claim.
  if (engine.kind === 'job' || (engine.kind === 'service' && engine.replicas > 1)) return [];
  const facts = engine.imageFacts;
  const main = databaseVolumeOf(name, engine, facts, earlier);
  const sidecars = Object.entries(engine.sidecars).flatMap(([sidecar, container]) => {
    const volume = databaseVolumeOf(sidecar, container, undefined, earlier);
    return volume ? [{ ...volume, name: `data-${digest(sidecar, 6)}` }] : [];
  });
  const isClient = !main && databaseOf({ image: engine.image }) !== undefined;
  const others = (main || isClient ? [] : (facts?.volumes ?? []).map(cleanPath))
    .filter((path) => !NO_DATA.test(path) && (engine.kind === 'stateful' || !holdsCode(path, facts!)))
    .map((path) => ({
      name: `data${digest(path, 6)}`,
      path,
      folder: path,
      container: name,
      isDatabase: false,
      env: {},
    }));
  return [...(main ? [main] : []), ...sidecars, ...others];
}

function holdsCode(path: string, { workingDir, copies = [] }: ImageFacts): boolean {
  const isData = /\/(data|db)$|^\/var\/lib\//.test(path);
  return !isData && [workingDir, ...copies.map(({ to }) => to)].some((code) => contains(path, cleanPath(code)));
}

function databaseVolumeOf(
  container: string,
  { image, command, args, env }: Container,
  facts: ImageFacts | undefined,
  earlier: ClaimMount[],
): ImageVolume | undefined {
  const variables = Object.entries(env).map(([name, value]) => ({ name, value }));
  const database = databaseOf({ image, command, args, env: variables });
  if (!database) return undefined;
  const last = earlier.find((mount) => mount.database?.name === database.name);
  const usual = databaseOf({ image })!.folder;
  // An image of another make, such as Bitnami's, keeps its files elsewhere.
  const isSameMake = last !== undefined && databaseOf({ image: last.image })?.folder === usual;
  const { folder, isFolderStated } = database.isFolderStated
    ? database
    : isSameMake
      ? last.database!
      : folderInImage(database, facts);

  const candidates = [...(last ? [last.path] : []), ...(facts?.volumes ?? []).map(cleanPath), usual];
  const path = candidates.find((candidate) => contains(candidate, folder)) ?? folder;
  return { name: 'data', path, folder, container, isDatabase: true, env: isFolderStated ? { PGDATA: folder } : {} };
}

/** PostgreSQL's image moves its folder with its version, so the folder is stated, and no tag decides it. */
function folderInImage(database: Database, facts: ImageFacts | undefined): Database {
  if (database.folder.startsWith('/var/lib/postgresql'))
    return { ...database, folder: cleanPath(facts?.env.PGDATA ?? database.folder), isFolderStated: true };
  const volumes = (facts?.volumes ?? []).map(cleanPath).filter((path) => !NO_DATA.test(path));
  const agrees =
    !volumes.length || volumes.some((path) => contains(path, database.folder) || contains(database.folder, path));
  return agrees ? database : { ...database, folder: volumes[0]! };
}
