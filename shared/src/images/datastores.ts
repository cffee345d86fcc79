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
  const { path } = parseImage(image);
  const last = path.slice(path.lastIndexOf('/') + 1);
  const [name, , dataPath] = DATA_PATHS.find(([, images]) => images.test(last)) ?? [];
  if (!name || !dataPath) return undefined;
  return { name, dataPath: path.startsWith('bitnami') ? `/bitnami/${last}` : dataPath };
}
