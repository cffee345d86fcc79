import type { V1Secret, V1Service } from '@kubernetes/client-node';
import type { ExposureSettings } from '../../config/exposure-settings.ts';
import type { Settings } from '../../config/settings.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { hasCode } from '../../kube/errors.ts';
import type { Raw } from '../../kube/object.ts';
import { podsMatching } from '../../kube/pods.ts';
import { TYPES } from '../../kube/resources.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { locate } from '../../rollout/endpoints/locate.ts';
import { probeHttp } from '../../rollout/endpoints/probes.ts';
import { addressesOf } from '../../routing/address.ts';
import { argumentsOf, type Condition } from '../../routing/facts.ts';
import { findServedVersions } from '../../routing/kinds.ts';
import { daysLeft, faultOf, parseCertificate } from '../../routing/pem.ts';
import { holdingsOf, serviceRef, type SharedService } from '../../routing/ports/shared-service.ts';
import { isOurs } from '../../routing/ports/store.ts';
import { portDriverOf, routerOf } from '../../routing/routers/index.ts';
import { detectRouter } from '../routing/resolve.ts';
import { type Finding, ok, problem, type Verdict, warning } from './finding.ts';

interface Solver {
  http01?: Record<string, { serviceType?: string }>;
}

type Examination = (cluster: Cluster, exposure: ExposureSettings) => Promise<Verdict | undefined>;

const REINSTALL = 'Run "slipway install" again.';
const RENEW_WITHIN_DAYS = 7;

/** The findings of `doctor` on routing. It only reads. */
export async function checkRouting(cluster: Cluster, { exposure }: Pick<Settings, 'exposure'>): Promise<Finding[]> {
  const examinations: Record<string, Examination> = { router, dialect, definitions, dns, tls, ports };
  const findings = Object.entries(examinations).map(async ([check, examine]) => {
    const verdict = await examine(cluster, exposure).catch((error: unknown) =>
      hasCode(error, 403)
        ? ok("Not checked: it takes an administrator's credential.")
        : problem(messageOf(error), REINSTALL),
    );
    return verdict ? [{ check, ...verdict }] : [];
  });
  return (await Promise.all(findings)).flat();
}

async function router({ client }: Cluster, exposure: ExposureSettings): Promise<Verdict> {
  const { routerService } = exposure;
  const ref = routerOf(exposure).entrance(exposure);
  const { className } = exposure.router;
  if (!ref) {
    return className
      ? ok(`Routes are of the class ${className}.`)
      : problem('The installation has no ingress class.', `Install an ingress or Gateway API controller. ${REINSTALL}`);
  }
  const title = `The ${ref.kind} ${ref.name}`;
  const found = await client.get(ref);
  if (!found) return problem(`${title} is gone.`, REINSTALL);
  const conditions = (found.status as { conditions?: Condition[] } | undefined)?.conditions ?? [];
  const unmet = conditions.find(({ type, status }) => ['Accepted', 'Programmed'].includes(type) && status !== 'True');
  if (unmet)
    return problem(
      `${title} is not ${unmet.type.toLowerCase()}: ${unmet.message ?? unmet.reason}`,
      "See its controller's log.",
    );
  const front = routerService && (await client.get<Raw<V1Service>>({ ...TYPES.service, ...routerService }));
  if (
    front?.spec?.selector &&
    !(await podsMatching(client, routerService!.namespace, front.spec.selector)).some(
      ({ status }) => status?.phase === 'Running',
    )
  ) {
    return problem(
      `The router's Service ${routerService!.namespace}/${routerService!.name} has no running pod.`,
      'Start the controller.',
    );
  }
  return ok(`${title} takes the routes.`);
}

/** An installation may be older than Slipway's knowledge of its controller. */
async function dialect(cluster: Cluster, exposure: ExposureSettings): Promise<Verdict | undefined> {
  // What keeps a router from being chosen at all is for the other checks to report.
  const found = await detectRouter(cluster, exposure).catch((error: unknown) => {
    if (!(error instanceof InputError || hasCode(error, 403))) throw error;
  });
  if (!found || found.dialect === exposure.router.dialect) return undefined;
  return warning(
    `The router is ${found.dialect}, and routes are written for "${exposure.router.dialect}", without what it needs.`,
    REINSTALL,
  );
}

async function definitions({ client }: Cluster, { served }: ExposureSettings): Promise<Verdict | undefined> {
  const now = await findServedVersions(client);
  const changed = Object.keys(served).filter((kind) => served[kind] !== now[kind]);
  return changed.length
    ? problem(`The cluster's definitions of ${changed.join(', ')} have changed since the installation.`, REINSTALL)
    : undefined;
}

async function dns({ client }: Cluster, exposure: ExposureSettings): Promise<Verdict> {
  const { domain, httpPort, httpsPort } = exposure;
  if (exposure.dns === 'external-dns') return ok('Each host gets its record from external-dns, and "up" checks it.');
  const host = `slipway-doctor.${domain}`;
  const addresses = async (): Promise<string[]> =>
    addressesOf(await routerOf(exposure).addressBearer(client, exposure));
  const { address, fault } = await locate(host, { record: `*.${domain}`, isPublishedLater: false, addresses });
  if (fault || !address) return problem(fault ?? `${host} has no address.`, 'Add that record to the zone.');
  const [scheme, port] = exposure.tls.mode === 'wildcard' ? ['https', httpsPort] : ['http', httpPort];
  const outcome = await probeHttp(
    new URL(`${scheme}://${host}:${port}`),
    { address, port },
    { ca: exposure.ca, signal: client.signal },
  );
  // A private network is no fault of the installation.
  if (outcome.kind !== 'reply')
    return ok(`*.${domain} leads to ${address}, whose port ${port} does not answer from here (${outcome.reason}).`);
  if (outcome.distrust) {
    const fix = "Make the wildcard certificate the router's default. For a private authority, install with --tls-ca.";
    return problem(`The router's certificate for *.${domain} is not trusted here: ${outcome.distrust.reason}.`, fix);
  }
  return ok(`*.${domain} leads to ${address}, which answers on port ${port}.`);
}

async function tls(
  { client, systemNamespace }: Cluster,
  { tls: chosen, domain }: ExposureSettings,
): Promise<Verdict | undefined> {
  if (chosen.mode === 'cert-manager') {
    const title = `The ClusterIssuer ${chosen.issuer}`;
    const issuer = await client.get({ apiVersion: 'cert-manager.io/v1', kind: 'ClusterIssuer', name: chosen.issuer });
    if (!issuer)
      return problem(
        `${title} does not exist.`,
        'Install cert-manager and create it, or name another with --tls-issuer.',
      );
    const solvers = (issuer.spec as { acme?: { solvers?: Solver[] } }).acme?.solvers ?? [];
    if (
      solvers.some(({ http01 = {} }) => Object.values(http01).some(({ serviceType }) => serviceType !== 'ClusterIP'))
    ) {
      return problem(
        `${title} solves challenges through a NodePort, which previews may not have.`,
        'Set "serviceType: ClusterIP" in its http01 solver.',
      );
    }
    const ready = (issuer.status as { conditions?: Condition[] } | undefined)?.conditions?.find(
      ({ type }) => type === 'Ready',
    );
    return ready?.status === 'True'
      ? ok(`${title} is ready.`)
      : problem(`${title} is not ready: ${ready?.message ?? 'it has no status'}`, "See cert-manager's log.");
  }
  if (chosen.mode !== 'wildcard' || !chosen.secret) return undefined;
  const fix = 'Run "slipway install --tls-cert FILE --tls-key FILE" with a new one.';
  const secret = await client.get<Raw<V1Secret>>({ ...TYPES.secret, namespace: systemNamespace, name: chosen.secret });
  const certificate = parseCertificate(atob(secret?.data?.['tls.crt'] ?? ''));
  if (!certificate) return problem(`The Secret ${systemNamespace}/${chosen.secret} holds no certificate.`, fix);
  const fault = faultOf(certificate, `any-preview.${domain}`);
  if (fault) return problem(`The wildcard certificate ${fault}.`, fix);
  const days = daysLeft(certificate);
  const message = `The wildcard certificate has ${days} ${days === 1 ? 'day' : 'days'} left.`;
  return days < RENEW_WITHIN_DAYS ? problem(message, fix) : ok(message);
}

async function ports({ client }: Cluster, { l4 }: ExposureSettings): Promise<Verdict | undefined> {
  if (!l4) return undefined;
  const title = `The Service ${l4.namespace}/${l4.service}`;
  const service = await client.get<SharedService>(serviceRef(l4));
  if (service && !isOurs(service))
    return problem(`${title} is not Slipway's.`, 'Choose another name with --l4-service.');
  if (service && !addressesOf(service).length)
    return problem(`${title} has no address.`, "See its events for the load balancer's reason.");
  const pods = await podsMatching(client, l4.namespace, l4.selector);
  if (!pods.length)
    return problem(
      `No pod in ${l4.namespace} has the labels of the pool's router.`,
      'Correct --l4-namespace and --l4-selector.',
    );
  const held = holdingsOf(service).filter(({ port }) => port >= l4.from && port <= l4.to);
  const count = (protocol: string): number => held.filter((one) => one.protocol === protocol).length;
  const fault = portDriverOf(l4).fault(l4, argumentsOf(pods));
  return fault
    ? problem(fault.message, fault.fix)
    : ok(`Of the ports ${l4.from}-${l4.to}, ${count('tcp')} are in use for TCP and ${count('udp')} for UDP.`);
}
