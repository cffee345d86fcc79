import type { V1Service } from '@kubernetes/client-node';
import {
  type ExposureSettings,
  exposureSettingsSchema,
  routerDelayOf,
  type RouterSettings,
} from '../../config/exposure-settings.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import type { KubeObject, Raw } from '../../kube/object.ts';
import { podsMatching } from '../../kube/pods.ts';
import { TYPES } from '../../kube/resources.ts';
import { InputError } from '../../model/errors.ts';
import { addressesOf } from '../../routing/address.ts';
import { recordFor } from '../../routing/dns.ts';
import { argumentsOf, findControllerService, type RoutingFacts } from '../../routing/facts.ts';
import { choiceFlag, flagOf, type Flags, parseFlags } from '../../routing/flags.ts';
import { isLocalName } from '../../routing/hosts.ts';
import { findServedVersions } from '../../routing/kinds.ts';
import type { DetectionRequest } from '../../routing/router.ts';
import { DEFAULT_ROUTER, routerOf, ROUTERS } from '../../routing/routers/index.ts';
import { type RoutingChoices, type ExposureOptions, parseOptions } from './options.ts';
import { choosePool, notesOnPool } from './pool.ts';
import { chooseTls, wildcardSecret } from './tls.ts';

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
  const facts = await readFacts(cluster.client);
  const chosen = chooseRouter({ facts, flags: options, domain, tls, systemNamespace }, previous?.router);
  const router = routerOf({ router: chosen });
  const front = findRouterService(facts, choices, chosen, previous);
  const exposure = exposureSettingsSchema.parse({
    domain,
    httpPort: choices.httpPort ?? previous?.httpPort,
    httpsPort: choices.httpsPort ?? previous?.httpsPort,
    router: chosen,
    routerService: front && { namespace: front.metadata.namespace, name: front.metadata.name },
    routerDelay: {
      found: router.delay?.(await argumentsBehind(cluster.client, front)),
      chosen: choices.routerDelay === 'auto' ? undefined : (choices.routerDelay ?? previous?.routerDelay.chosen),
    },
    annotations: choices.routeAnnotation ?? previous?.annotations,
    grpcAnnotations: choices.grpcAnnotation ?? previous?.grpcAnnotations,
    tls,
    ca: choices.tlsCa ?? previous?.ca,
    dns: choices.dns ?? previous?.dns,
    access: choices.access ?? previous?.access,
    l4: await choosePool(cluster, facts, options, router, previous?.l4),
    served: facts.served,
  });
  const objects = [
    ...(await wildcardSecret(cluster, choices, exposure)),
    ...(router.installationObjects?.(exposure) ?? []),
  ].map((object) => ({
    ...object,
    metadata: { ...object.metadata, namespace: systemNamespace, labels: { [LABEL.managedBy]: MANAGER } },
  }));
  const notes = [
    ...router.notes(exposure, systemNamespace),
    ...notesOn(exposure, front),
    ...(await notesOnPool(cluster, exposure.l4, previous?.l4)),
  ];
  return { exposure, objects, notes };
}

/** The router that `install` would choose now, with no flags. */
export async function detectRouter(
  { client, systemNamespace }: Cluster,
  { domain, tls, router }: ExposureSettings,
): Promise<RouterSettings> {
  return chooseRouter({ facts: await readFacts(client), flags: {}, domain, tls, systemNamespace }, router);
}

async function readFacts(client: KubeClient): Promise<RoutingFacts> {
  const [served, services] = await Promise.all([
    findServedVersions(client),
    client.list<Raw<V1Service>>({ ...TYPES.service, labelSelector: `${LABEL.managedBy}!=${MANAGER}` }),
  ]);
  const types = ROUTERS.flatMap((router) => router.looksAt?.(served) ?? []);
  const lists = await Promise.all(types.map(async (type) => [type.kind, (await client.list(type)).items] as const));
  return { served, services: services.items, objects: Object.fromEntries(lists) };
}

function chooseRouter(request: DetectionRequest, previous: RouterSettings | undefined): RouterSettings {
  const present = ROUTERS.find((router) => router.isPresent?.(request.facts)) ?? DEFAULT_ROUTER;
  const kind = kindAskedFor(request.flags) ?? previous?.kind ?? present.kind;
  const candidates = ROUTERS.filter((router) => router.kind === kind);
  for (const router of candidates) {
    const settings = router.detect({ ...request, previous: previous?.kind === kind ? previous : undefined });
    if (settings) return settings;
  }
  throw new InputError(`--${kind}-dialect must be one of ${candidates.map(({ dialect }) => dialect).join(', ')}.`);
}

/** By `--router`, or by a flag that only one kind has. */
function kindAskedFor(flags: Flags): string | undefined {
  const { router: named } = parseFlags({ router: choiceFlag(...new Set(ROUTERS.map(({ kind }) => kind))) }, flags);
  const requests = [
    ...(named ? [{ kind: named, flag: `--router ${named}` }] : []),
    ...ROUTERS.flatMap(({ kind, flags: own = [] }) =>
      own.filter((name) => flags[name] !== undefined).map((name) => ({ kind, flag: flagOf(name) })),
    ),
  ];
  const [first] = requests;
  const rival = requests.find(({ kind }) => kind !== first?.kind);
  if (first && rival) throw new InputError(`An installation has one router. Give ${first.flag} or ${rival.flag}.`);
  return first?.kind;
}

/** The Service in front of the router's pods. */
function findRouterService(
  facts: RoutingFacts,
  choices: RoutingChoices,
  router: RouterSettings,
  previous?: ExposureSettings,
): Raw<V1Service> | undefined {
  const named =
    choices.routerService ?? (previous?.router.className === router.className ? previous?.routerService : undefined);
  const found = facts.services.find(
    ({ metadata }) => metadata.name === named?.name && metadata.namespace === named.namespace,
  );
  if (choices.routerService && !found) {
    throw new InputError(`--router-service names ${named?.namespace}/${named?.name}, and there is no such Service.`);
  }
  const { serviceName } = routerOf({ router });
  return found ?? (serviceName ? findControllerService(facts, serviceName) : undefined);
}

async function argumentsBehind(client: KubeClient, service: Raw<V1Service> | undefined): Promise<string[]> {
  const selector = service?.spec?.selector;
  return selector ? argumentsOf(await podsMatching(client, service.metadata.namespace!, selector)) : [];
}

function notesOn(exposure: ExposureSettings, front: KubeObject | undefined): string[] {
  const { tls, domain, dns } = exposure;
  const [address] = addressesOf(front);
  const isLocal = isLocalName(domain);
  const delay = routerDelayOf(exposure);
  const notes = [
    delay >= 1_000 &&
      `An update may wait ${(delay / 1000).toFixed(1)} s for the router to follow. If the router is quicker or slower than that, say so with --router-delay.`,
    !isLocal && dns === 'wildcard' && `Previews need this DNS record: ${recordFor(`*.${domain}`, address)}`,
    !isLocal &&
      tls.mode === 'none' &&
      'Previews will be served without TLS. Add it with --tls-cert and --tls-key, or --tls-issuer.',
  ];
  return notes.filter((note) => typeof note === 'string');
}
