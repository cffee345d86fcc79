import { isDeepStrictEqual } from 'node:util';
import { parseImage } from '../../images/reference.ts';
import { DOCKER_SOCKET } from './host-mounts.ts';
import type { Project, Service } from './model.ts';
import { anyWordOf } from './roles.ts';

const DOCKER_PROXY = anyWordOf('traefik nginx-proxy docker-gen caddy-(docker-proxy|gen)');
const DOCKER_TOOL = anyWordOf(`
  watchtower ouroboros diun autoheal portainer dozzle visualizer socket-proxy logspout volume-backup
  cadvisor node-exporter netdata promtail alloy vector fluent-?bit filebeat metricbeat telegraf datadog collector`);
const CERTIFICATE_TOOL = anyWordOf('certbot acme letsencrypt certs-dumper');
const TUNNEL = anyWordOf('cloudflared ngrok localtunnel');
const TEMPLATE_NAME = anyWordOf('base common template defaults?');
const TEST_RUNNER = /^(playwright|cypress|sut|(e2e|unit|integration)([-_]tests?)?|tests?([-_]runner)?)$/i;

/** Whether it is a reverse proxy that learns its routes from Docker. */
function isDockerProxy({ image = '', volumes = [], command }: Service): boolean {
  const asksDocker =
    volumes.some(({ source = '' }) => DOCKER_SOCKET.test(source)) ||
    Boolean(command?.words.some((word) => /^--(providers\.)?(docker|swarm)/i.test(word)));
  return asksDocker && DOCKER_PROXY.test(parseImage(image).path);
}

/** Why a preview does without this service, as a clause. `isNeeded` says that another service depends on it. */
export function reasonToLeaveOut(name: string, { services }: Project, isNeeded: boolean): string | undefined {
  const service = services[name]!;
  if (service['x-slipway']?.kind) return undefined;
  const pulled = service.build ? '' : parseImage(service.image ?? '').path;
  if (isDockerProxy(service) || isDockerProxy({ ...service, image: name }))
    return "it routes by asking Docker, and the cluster's own router does its job";
  if (DOCKER_TOOL.test(pulled) && reachesIntoHost(service)) return 'it watches the Docker host, and a preview has none';
  if (CERTIFICATE_TOOL.test(pulled.split('/').at(-1)!)) return 'the installation provides the certificates';
  if (TUNNEL.test(pulled) && !isNeeded) return 'its tunnel would open the preview to the outside, which "expose" does';
  if (TEST_RUNNER.test(name) && !isNeeded && service.depends_on)
    return 'it runs tests. To keep it, give it "x-slipway: { kind: job }" or "service"';
  if (!isNeeded && isTemplate(name, service, Object.values(services)))
    return 'it only holds what other services have in common. To run it, give it "x-slipway: { kind: service }"';
  return undefined;
}

/** Compose starts such a service too, and doesn't mind that it ends at once. */
function isTemplate(name: string, service: Service, all: Service[]): boolean {
  const hasTask = ({ command, entrypoint, ports, expose, healthcheck }: Service): boolean =>
    Boolean(command ?? entrypoint ?? ports ?? expose ?? healthcheck);
  const isDerived = (other: Service): boolean =>
    hasTask(other) && (service.image ? other.image === service.image : isDeepStrictEqual(other.build, service.build));
  return TEMPLATE_NAME.test(name) && !hasTask(service) && all.some(isDerived);
}

function reachesIntoHost({ volumes = [], privileged, network_mode: network }: Service): boolean {
  const isOfHost = ({ type, source = '' }: (typeof volumes)[number]): boolean =>
    type === 'bind' && source.startsWith('/') && !source.startsWith('/etc/');
  return volumes.some(isOfHost) || Boolean(privileged) || network === 'host';
}
