import { readFileSync } from 'node:fs';
import { type ExposureOptions, InputError, messageOf } from '@slipway/core';
import type { Command } from 'commander';
import { collect } from './options.ts';

export function addExposureFlags(command: Command): Command {
  return command
    .optionsGroup('Hosts and routing:')
    .option('--domain <domain>', 'previews get hosts one label under this name')
    .option('--router <kind>', 'the API in which routes are written (default: what the cluster has)')
    .option('--ingress-class <name>', "default: the cluster's default class")
    .option(
      '--ingress-dialect <name>',
      "whose features to use, or other for the standard's alone (default: by the class)",
    )
    .option('--gateway <namespace/name>', 'the Gateway to attach routes to (default: the one that admits them)')
    .option('--gateway-class <name>', "make a Gateway of Slipway's own, of this class")
    .option('--router-service <namespace/name>', "the Service of the router's pods (default: detected)")
    .option('--router-delay <duration>', 'how long the router takes to act on a change (default: auto, detected)')
    .option('--http-port <port>', "the router's HTTP port as clients see it (default: 80)")
    .option('--https-port <port>', 'the same for HTTPS (default: 443)')
    .option('--route-annotation <key=value>', 'put this on every route; repeatable', collect)
    .option('--grpc-annotation <key=value>', 'put this on every gRPC route; repeatable', collect)
    .option('--dns <kind>', 'wildcard (default), or external-dns for a record per host')
    .option('--access <kind>', 'unlisted, public, token or team, for endpoints that name none')
    .optionsGroup('TLS:')
    .option('--tls <mode>', 'none, wildcard, cert-manager or supplied (default: by the flags below)')
    .option('--tls-cert <file>', 'a wildcard certificate with its chain, in PEM')
    .option('--tls-key <file>', 'its private key')
    .option('--tls-issuer <name>', "cert-manager's ClusterIssuer, for a certificate per host")
    .option('--tls-ca <file>', 'a private authority to trust when checking URLs')
    .optionsGroup('TCP and UDP:')
    .option('--l4 <driver>', "the controller that carries the ports (default: the router's), or none")
    .option('--l4-ports <from-to>', 'the pool of ports (default: those that the controller offers)')
    .option('--l4-namespace <namespace>', "where the controller's pods are (default: detected)")
    .option('--l4-selector <key=value>', 'their labels (default: detected)')
    .option('--l4-service <name>', 'the shared LoadBalancer Service (default: slipway-ports)')
    .option('--l4-annotation <key=value>', 'put this on the Service; repeatable', collect)
    .option('--l4-host <name>', "a DNS name for the Service's address")
    .option('--l4-keep', 'keep the Service, and so its address, when it has no ports')
    .option('--no-l4-keep', 'delete it with its last port (default)')
    .option('--l4-tcp-configmap <name>', "the controller's ConfigMap of TCP ports, if it reads one (default: detected)")
    .option('--l4-udp-configmap <name>', 'the same for UDP')
    .optionsGroup('Options:');
}

export function exposureOptions(command: Command): ExposureOptions {
  const options = command.opts<ExposureOptions>();
  return {
    ...options,
    tlsCert: read('--tls-cert', options.tlsCert),
    tlsKey: read('--tls-key', options.tlsKey),
    tlsCa: read('--tls-ca', options.tlsCa),
  };
}

function read(flag: string, file: string | undefined): string | undefined {
  try {
    // The decoder drops a byte order mark, which a router would not.
    return file === undefined ? undefined : new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new InputError(`${flag} can't be read: ${messageOf(error)}`);
  }
}
