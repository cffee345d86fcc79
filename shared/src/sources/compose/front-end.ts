import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import type { Service } from './model.ts';
import type { Port } from './short-syntax.ts';
import type { Translation } from './translation.ts';

const words = (list: string): RegExp => new RegExp(`(^|[^a-z])(${list.trim().split(/\s+/).join('|')})([^a-z]|$)`, 'i');

/** Databases, brokers and the consoles that run them. Most have no password, or a well-known one. */
const BACK_OFFICE = words(`
  [a-z]*admin(er)? console dashboard db database cache queue broker metrics monitor(ing)? debug studio
  postgres(ql)? pgweb pgbouncer mysql mariadb mssql mongo(db)? redis[a-z]* valkey memcached? cockroach(db)? cassandra
  clickhouse couch(db|base) influxdb neo4j dynamodb elastic(search)? opensearch solr meilisearch typesense qdrant weaviate
  dbgate cloudbeaver hasura metabase minio localstack azurite rabbitmq activemq kafka kafdrop akhq redpanda zookeeper nats
  mosquitto emqx pulsar flower temporal airflow etcd consul vault keycloak portainer dozzle registry jenkins jupyter
  grafana prometheus alertmanager kibana logstash loki jaeger(tracing)? zipkin seq cadvisor exporter otel
  mail(hog|pit|dev|catcher) smtp4dev selenium`);

const WEB_IMAGE = words(
  'nginx httpd apache caddy traefik haproxy envoy node python php ruby tomcat wordpress nextcloud gitea ghost drupal',
);
const WEB_NAME = words('web(app|site)? www app front(end)? ui site client api server backend proxy gateway');
/** A vendor's console is as likely to be called `ui` or `server`. */
const APP_NAME = /^(web(app|site)?|www|app|front(end)?|site|client|api|backend)$/i;
const WEB_PORT = /^(80|300\d|4000|4200|4321|5000|517\d|800\d|808\d)$/;

/** Why a published port is not exposed unasked, or undefined if it is plainly a web front end's. */
export function reasonToHide({ name, service, image, project, owner }: Translation, port: Port): string | undefined {
  const { path } = parseImage(service.image ?? image);
  // An override is named for the repository, which says nothing about this service.
  const own = service.build ? '' : path;
  const isDashboard = /traefik/.test(path) && port.target === 8080;
  if (datastoreOf(image) || BACK_OFFICE.test(name) || BACK_OFFICE.test(own) || isDashboard) {
    return 'it looks like a database, a broker or an admin console';
  }
  if (/^(127\.|::1$|localhost$)/.test(port.host_ip ?? '')) return 'it is published on the loopback address only';
  const isHttp = port.app_protocol === 'http' || WEB_PORT.test(String(port.target)) || port.published === '80';
  // No list has every console. Beside the app, a stranger's image that serves pages is likely to be one.
  const isVouchedFor =
    isOwners(service, owner) ||
    !Object.entries(project.services).some(([other, each]) => isPlainlyApp(other, each) || isOwners(each, owner));
  const mayBeApp = WEB_NAME.test(name) || port.target === 80 || port.app_protocol === 'http';
  const isFrontEnd = isPlainlyApp(name, service) || (mayBeApp && isVouchedFor);
  return port.protocol === 'tcp' && isHttp && isFrontEnd ? undefined : 'it is not plainly a web front end';
}

function isPlainlyApp(name: string, { build, image = '' }: Service): boolean {
  return Boolean(build) || WEB_IMAGE.test(parseImage(image).path) || APP_NAME.test(name);
}

function isOwners({ image = '' }: Service, owner: string): boolean {
  return parseImage(image).path.startsWith(`${owner.toLowerCase()}/`);
}
