import { once } from 'node:events';
import http from 'node:http';
import { pipeline } from 'node:stream';
import { connect } from '../../../shared/src/kube/cluster.ts';
import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { dialService } from '../../../shared/src/kube/destination.ts';
import { paths } from '../layout.ts';

/** A route that has been found for a request. */
export interface Match {
  client: KubeClient;
  /** The Ingress or HTTPRoute. */
  route;
  service;
  /** The status with which the backend answers a health check. */
  check(path: string): Promise<number>;
}

/** How a platform's router treats its routes. */
export interface Balancer {
  kind: 'Ingress' | 'HTTPRoute';
  /** Whether the route is of its class. */
  takes(route): boolean;
  /** Whether it would send the request on. If not, it answers 503. */
  serves(match: Match): Promise<boolean>;
}

const API_VERSIONS = { Ingress: 'networking.k8s.io/v1', HTTPRoute: 'gateway.networking.k8s.io/v1' };

/** A router on loopback. It reads the routes anew for each request, by host alone, and reaches pods through the API server. */
export async function startBalancer({ kind, takes, serves }: Balancer) {
  const cluster = connect({ kubeconfigFile: paths.kubeconfig });
  const { client } = cluster;
  const serve = async (request: http.IncomingMessage, response: http.ServerResponse) => {
    const [hostname] = request.headers.host.split(':');
    const { items } = await client.list({ apiVersion: API_VERSIONS[kind], kind });
    const route = items.filter(takes).find(({ spec }) => (spec.hostnames?.[0] ?? spec.rules[0].host) === hostname);
    if (!route) return response.writeHead(404).end();
    const { namespace } = route.metadata;
    const [rule] = route.spec.rules;
    const { name, port } = rule.backendRefs?.[0] ?? rule.http.paths[0].backend.service;
    const send = async (options: http.RequestOptions, body?: http.IncomingMessage) => {
      const socket = await dialService(client, namespace, name, port.number ?? port);
      const outgoing = http.request({ ...options, createConnection: () => socket });
      if (body) body.pipe(outgoing);
      else outgoing.end();
      const [reply] = await once(outgoing, 'response');
      return reply.once('close', () => socket.destroy());
    };
    const service = await client.get({ apiVersion: 'v1', kind: 'Service', namespace, name });
    const check = async (path: string) => (await send({ path })).resume().statusCode;
    if (!(await serves({ client, route, service, check }))) return response.writeHead(503).end();
    const reply = await send({ method: request.method, path: request.url, headers: request.headers }, request);
    pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {});
  };
  const server = http.createServer((request, response) =>
    serve(request, response).catch(() => response.writeHead(502).end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: server.address().port as number,
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
      await cluster.close();
    },
  };
}
