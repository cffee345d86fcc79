import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import type { Translation } from './translation.ts';

/** Matches a name that holds one of the words, apart from other letters. */
export function anyWordOf(list: string): RegExp {
  return new RegExp(`(^|[^a-z])(${list.trim().split(/\s+/).join('|')})([^a-z]|$)`, 'i');
}

export const WORKER_NAME = anyWordOf('workers? scheduler cron');

/** Databases, brokers and the consoles that run them. Most have no password, or a well-known one. */
const BACK_OFFICE = anyWordOf(`
  [a-z]*admin(er)? postgres(ql)? pgweb pgbouncer mysql mariadb mssql mongo(db)? redis[a-z]* valkey memcached?
  cockroach(db)? cassandra clickhouse couch(db|base) influxdb neo4j dynamodb elastic(search)? opensearch solr meilisearch
  typesense qdrant weaviate dbgate cloudbeaver hasura metabase minio localstack azurite rabbitmq activemq kafka kafdrop akhq
  redpanda zookeeper nats mosquitto emqx pulsar flower temporal airflow etcd consul vault keycloak portainer dozzle jenkins
  jupyter grafana prometheus alertmanager kibana logstash loki jaeger(tracing)? zipkin seq cadvisor exporter otel eureka
  (config|discovery)-server mail(hog|pit|dev|catcher|crab) smtp4dev selenium`);

/** Words for what a console does, which a product may also use for a part of its own. */
const BACK_OFFICE_JOB = anyWordOf(
  'console db database cache queue broker metrics monitor(ing)? debug(ger)? studio registry',
);

const WEB_IMAGE = anyWordOf(
  'nginx httpd apache caddy traefik haproxy envoy node python php ruby tomcat wordpress nextcloud gitea ghost drupal',
);
/** A vendor's console is as likely to be called `ui` or `server`, so those are not among them. */
const APP_NAME = /^(web(app|site|server)?|www|app|front(end)?|site|client|api|backend|(api-)?gateway)$/i;

/**
 * - `application`: what the pull request is about.
 * - `backOffice`: a database, a broker or an admin console.
 * - `unknown`: a stranger's image that could be either.
 */
export type Role = 'application' | 'backOffice' | 'unknown';

export function roleOf({ name, service, image, build, repository }: Translation): Role {
  const { path } = parseImage(service.image ?? image);
  const [owner, product] = repository.toLowerCase().split('/');
  // The name of an image that is built or overridden is the repository's, which says nothing about this service.
  const isBuilt = Boolean(service.build ?? build);
  const pulled = isBuilt ? '' : path;
  const isProduct =
    path.split('/').at(-1) === product && [product, 'web', 'app', 'server'].includes(name.toLowerCase());
  if (datastoreOf(image)) return 'backOffice';
  if (isProduct) return 'application';
  if (BACK_OFFICE.test(name) || BACK_OFFICE.test(pulled)) return 'backOffice';

  const isOwn = isBuilt || path.startsWith(`${owner}/`);
  const hasBackOfficeJob = [name, pulled].some(
    (text) => BACK_OFFICE_JOB.test(text) || (!isBuilt && /dashboard/i.test(text)),
  );
  if (hasBackOfficeJob && !(isOwn && /[-_](api|web|app|frontend)$/.test(name))) return 'backOffice';
  return isOwn || WEB_IMAGE.test(path) || APP_NAME.test(name) ? 'application' : 'unknown';
}
