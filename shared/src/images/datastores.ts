import { parseImage } from './reference.ts';

export interface Datastore {
  name: string;
  /** Where its official image keeps data. */
  dataPath: string;
}

const DATA_PATHS: [name: string, images: RegExp, path: string][] = [
  ['postgres', /^(postgres(ql)?|postgis|pgvector|timescaledb)$/, '/var/lib/postgresql/data'],
  ['mysql', /^(mysql(-server)?|mariadb|percona(-server)?)$/, '/var/lib/mysql'],
  ['mongo', /^mongo(db)?(-community-server)?$/, '/data/db'],
  ['redis', /^(redis(-stack-server)?|valkey|keydb)$/, '/data'],
  ['minio', /^minio$/, '/data'],
  ['neo4j', /^neo4j$/, '/data'],
  ['rabbitmq', /^rabbitmq$/, '/var/lib/rabbitmq'],
  ['cassandra', /^cassandra$/, '/var/lib/cassandra'],
  ['clickhouse', /^clickhouse(-server)?$/, '/var/lib/clickhouse'],
  ['couchdb', /^couchdb$/, '/opt/couchdb/data'],
  ['elasticsearch', /^elasticsearch$/, '/usr/share/elasticsearch/data'],
  ['opensearch', /^opensearch$/, '/usr/share/opensearch/data'],
];

/** The well-known database or broker that an image holds, judged by its name. */
export function datastoreOf(image: string): Datastore | undefined {
  const { path, tag = 'latest' } = parseImage(image);
  const last = path.slice(path.lastIndexOf('/') + 1);
  const [name, , dataPath] = DATA_PATHS.find(([, images]) => images.test(last)) ?? [];
  if (!name || !dataPath) return undefined;
  if (path.startsWith('bitnami')) return { name, dataPath: `/bitnami/${last}` };
  // From version 18 the image keeps its data in a folder per version, and refuses a mount at the old place.
  const isNewPostgres = name === 'postgres' && !(Number(/(?:^|pg)(\d+)(?!.*pg\d)/.exec(tag)?.[1]) < 18);
  return { name, dataPath: isNewPostgres ? '/var/lib/postgresql' : dataPath };
}
