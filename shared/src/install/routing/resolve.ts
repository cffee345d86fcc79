import { InputError } from '../../model/errors.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { KubeObject } from '../../kube/object.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import type { Settings } from '../../config/settings.ts';
import { addressesOf } from '../../routing/address.ts';
import { recordFor } from '../../routing/dns.ts';
import { isLocalName } from '../../routing/hosts.ts';
import { findDelay } from '../../routing/install/delay.ts';
import { chooseGateway, gatewayObject } from '../../routing/install/gateway.ts';
import { chooseIngress } from '../../routing/install/ingress.ts';
import { type Choices, type ExposureOptions, parseOptions } from './options.ts';
import { choosePool, notesOnPool } from './pool.ts';
import { serviceOf, type Survey, surveyCluster } from '../../routing/install/survey.ts';
import { chooseTls, wildcardObjects } from './tls.ts';
import { holdingsOf } from '../../routing/ports/ledger.ts';
import { changeHoldings, isOurs } from '../../routing/ports/store.ts';
import {
  hasHostCertificates,
  routerDelayOf,
  type ExposureSettings,
  exposureSettingsSchema,
} from '../../config/exposure-settings.ts';

export type { ExposureOptions };

export interface ResolvedExposure {
  exposure: ExposureSettings;
  /** For the system namespace. */
  objects: KubeObject[];
  /** What was found, and what is left for the operator to do. */
  notes: string[];
}

/** An option wins over the previous setting, and that over what the cluster shows. Writes nothing. */
export async function resolveExposure(
  cluster: Cluster,
  options: ExposureOptions,
  previous: ExposureSettings | undefined,
): Promise<ResolvedExposure> {
  const { systemNamespace } = cluster;
  const choices = parseOptions(options);
  const domain = choices.domain ?? previous?.domain;
  if (!domain)
    throw new InputError('Give --domain, the name under which previews get their hosts, such as preview.acme.example.');
  const tls = chooseTls(choices, domain, previous);
  const survey = await surveyCluster(cluster.client);
  const before = previous?.router;
  const router =
    routerKind(survey, choices, before?.kind) === 'gateway'
      ? chooseGateway(
          survey,
          choices,
          { domain, tls, systemNamespace },
          before?.kind === 'gateway' ? before : undefined,
        )
      : chooseIngress(survey, choices, before?.kind === 'ingress' ? before : undefined);
  const front = frontOf(survey, choices, router, previous);
  const exposure = exposureSettingsSchema.parse({
    domain,
    httpPort: choices.httpPort ?? previous?.httpPort,
    httpsPort: choices.httpsPort ?? previous?.httpsPort,
    router,
    routerService: front && { namespace: front.metadata.namespace, name: front.metadata.name },
    routerDelay: {
      found: await findDelay(cluster.client, router, front),
      chosen: choices.routerDelay === 'auto' ? undefined : (choices.routerDelay ?? previous?.routerDelay.chosen),
    },
    annotations: choices.routeAnnotation ?? previous?.annotations,
    grpcAnnotations: choices.grpcAnnotation ?? previous?.grpcAnnotations,
    tls,
    ca: choices.tlsCa ?? previous?.ca,
    dns: choices.dns ?? previous?.dns,
    access: choices.access ?? previous?.access,
    l4: await choosePool(cluster, survey, choices, router, previous?.l4),
    served: survey.served,
  });
  const gateways =
    router.kind === 'gateway' && router.own && !hasHostCertificates(exposure) ? [gatewayObject(router, exposure)] : [];
  const objects = [...(await wildcardObjects(cluster, choices, exposure)), ...gateways].map((object) => ({
    ...object,
    metadata: { ...object.metadata, namespace: systemNamespace, labels: { [LABEL.managedBy]: MANAGER } },
  }));
  const notes = [
    ...notesOn(exposure, front, systemNamespace),
    ...(await notesOnPool(cluster, exposure.l4, previous?.l4)),
  ];
  return { exposure, objects, notes };
}

/** Deletes the shared Service that `--l4-keep` has kept, unless a port on it is in use. */
export async function removeExposure({ client }: Cluster, { exposure }: Pick<Settings, 'exposure'>): Promise<void> {
  if (!exposure.l4) return;
  await changeHoldings(client, { ...exposure, l4: { ...exposure.l4, keep: false } }, async (service) =>
    service && isOurs(service) && !holdingsOf(service).length ? [] : undefined,
  );
}

function routerKind(survey: Survey, choices: Choices, previous: Choices['router']): Choices['router'] {
  const [forIngress, forGateway] = [
    choices.ingressClass ?? choices.ingressDialect,
    choices.gateway ?? choices.gatewayClass,
  ];
  const onlyGateways = !survey.ingressClasses.length && survey.gatewayClasses.length;
  const kind =
    choices.router ??
    (forGateway ? 'gateway' : forIngress ? 'ingress' : (previous ?? (onlyGateways ? 'gateway' : 'ingress')));
  if (kind === 'gateway' ? forIngress : forGateway) {
    throw new InputError(
      'An installation has one router. Give the --ingress-* flags or the --gateway* flags, as --router says.',
    );
  }
  return kind;
}

function frontOf(
  survey: Survey,
  choices: Choices,
  router: ExposureSettings['router'],
  previous?: ExposureSettings,
): KubeObject | undefined {
  const named =
    choices.routerService ?? (previous?.router.className === router.className ? previous?.routerService : undefined);
  const found = survey.services.find(
    ({ metadata }) => metadata.name === named?.name && metadata.namespace === named.namespace,
  );
  if (choices.routerService && !found) {
    throw new InputError(`--router-service names ${named?.namespace}/${named?.name}, and there is no such Service.`);
  }
  return found ?? (router.dialect === 'other' ? undefined : serviceOf(survey, router.dialect));
}

function notesOn(exposure: ExposureSettings, front: KubeObject | undefined, systemNamespace: string): string[] {
  const { router, tls, domain, dns, served } = exposure;
  const [address] = addressesOf(front);
  const isLocal = isLocalName(domain);
  const delay = routerDelayOf(exposure);
  const notes = [
    router.kind === 'gateway'
      ? `Routes go through the Gateway ${router.namespace}/${router.name} (class ${router.className}).`
      : router.className
        ? `Routes go through the ingress class ${router.className} (dialect: ${router.dialect}).`
        : 'The cluster lists no ingress class. URLs will answer only if a controller takes Ingresses without one.',
    delay >= 1_000 &&
      `An update waits ${(delay / 1000).toFixed(1)} s for the router to follow. If the router is quicker or slower than that, say so with --router-delay.`,
    !isLocal && dns === 'wildcard' && `Previews need this DNS record: ${recordFor(`*.${domain}`, address)}`,
    !isLocal &&
      tls.mode === 'none' &&
      'Previews will be served without TLS. Add it with --tls-cert and --tls-key, or --tls-issuer.',
    tls.mode === 'wildcard' &&
      tls.secret &&
      router.kind === 'ingress' &&
      router.dialect !== 'traefik' &&
      `Make ${systemNamespace}/${tls.secret} the controller's default certificate (ingress-nginx: --default-ssl-certificate).`,
    router.kind === 'gateway' &&
      router.dialect !== 'traefik' &&
      hasHostCertificates(exposure) &&
      'Each host gets a Gateway of its own, for which this controller may start a load balancer. A wildcard certificate avoids that.',
    router.kind === 'ingress' &&
      router.dialect === 'traefik' &&
      !served.Middleware &&
      "Traefik's Middleware definition is missing, so there is no CORS and no redirect to HTTPS.",
  ];
  return notes.filter((note) => typeof note === 'string');
}
