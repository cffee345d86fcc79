// Left as it is, an address such as `db.prod` would lead a preview to production's database. So every address of a
// Service in another namespace either comes to name the preview's own, or is refused.
import type { V1ServiceSpec } from '@kubernetes/client-node';
import topLevelDomains from 'tlds/index.json' with { type: 'json' };
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { ADDRESS_OF, containersOf, podSpecOf } from '../../kube/workloads.ts';
import type { PlannedObject } from '../../config/context.ts';
import { replaceTexts } from '../texts.ts';
import type { Report } from './report.ts';

/** Names with a dot. A part may be a variable, and the name may follow an escape such as `%40` or `\n`. */
const PART = String.raw`(?:[-\w*]|\$\(\w+\)|\$\{\w+\}|\$(?=\w))+`;
const DOTTED_NAME = new RegExp(String.raw`%[\da-f]{2}|\\[nrt]|${PART}(?:\.${PART})*`, 'gi');
const LABEL = /^[a-z0-9][-a-z0-9]*$/;
const VARIABLE = /^\$[({]?(\w+)[)}]?$/;

/** Fields that hold a name, a label or a path of Kubernetes' own, never an address. */
const NO_ADDRESS =
  /^\/metadata\/(?!annotations)|^\/(apiVersion|kind|type|rules|roleRef|subjects)\b|\/(labels|matchLabels|matchExpressions|selector|nodeSelector)\/|^\/spec\/.*\/(name|key|\w*(Account|secret|claim|service|Class)Name|image|\w*[pP]ath|topologyKey)$/;
const HOST_SETTING =
  /(host|hostname|addr|address|server|endpoint|service|url|uri|broker|externalName)s?\W*(value)?\W*$/i;
const FILE_SETTING = /(file|filename|path|dir|directory|folder|profile)s?(\/value)?$/i;
/** In these, what looks like a host is a bucket or a file. */
const STORAGE_SCHEME = /\b(s3a?|gs|gcs|azure|file|unix|classpath|sqlite3?):\/\/$/i;
const CLUSTER_SERVICES = ['kubernetes.default', 'kube-dns.kube-system', 'coredns.kube-system'];
/** No public site ends in `.prod`, although that is a top-level domain. */
const OUTSIDE_THE_CLUSTER = new Set([
  ...topLevelDomains.filter((domain) => domain !== 'prod'),
  ...'local localhost localdomain internal test example invalid lan home corp consul tld'.split(' '),
]);
const NEVER_A_NAMESPACE =
  /^(com|net|org|edu|gov|mil|info|biz|xyz|io|co|me|ai|sh|local(host|domain)?|example|invalid|lan|home|corp|consul|internal|tld)$/;
const PUBLIC_SCHEME = /^(https|wss|smtps?|imaps?|pop3s?|s?ftp|ssh|git|oci|docker|stun|turns?)$/i;
const PUBLIC_PORTS = [22, 25, 443, 465, 587, 993];
const SERVICE_NAME = new RegExp(
  `(^|-)(${`svc service api backend server gateway auth billing payments? orders? users? accounts? inventory catalog search
  db database postgres(ql)? mysql mariadb mongo(db)? redis cache memcached queue broker rabbitmq kafka nats minio
  elasticsearch vault keycloak collector prometheus`
    .split(/\s+/)
    .join('|')})$`,
);

export interface AddressOptions {
  namespace: string;
  /** Each answers as a Service of its name. */
  engines: string[];
  /** Addresses in other namespaces that may stay, each starting with `SERVICE.NAMESPACE`. */
  allowed: string[];
  /** Secret values. One whose address changes is added in its new form. */
  secrets: Set<string>;
}

interface OwnService {
  /** Absent where the source leaves it to whoever applies it. */
  namespace?: string;
  isHeadless: boolean;
}

/** What one object's texts were found to hold. */
interface Findings {
  redirected: Set<string>;
  foreign: Set<string>;
}

/** Points addresses at the preview's own Services. It must see the objects in the namespaces that the sources gave. */
export function redirectAddresses(objects: PlannedObject[], options: AddressOptions, report: Report): void {
  const book = new AddressBook(
    objects.map(({ object }) => object),
    options,
  );
  for (const planned of objects) {
    const { object } = planned;
    const findings: Findings = { redirected: new Set(), foreign: new Set() };
    const variables = variablesOf(object);
    replaceTexts(object, (text, path) =>
      holdsNoAddress(path) ? text : book.redirect(text, path, variables, findings),
    );
    if (findings.redirected.size)
      report.note(object, `names the environment's own Service in place of ${[...findings.redirected].join(', ')}`);
    const foreign = [...findings.foreign];
    if (foreign.length) {
      report.refuse(
        planned,
        `names ${foreign.join(', ')}, in another namespace, so unmerged code would reach what runs there`,
        {
          advice: `Add that Service to the sources, or change the address. If previews are to share it, give the source "allowAddresses: [${foreign.join(', ')}]".`,
        },
      );
    }
  }
  const unused: Findings = { redirected: new Set(), foreign: new Set() };
  for (const secret of [...options.secrets]) options.secrets.add(book.redirect(secret, '', new Map(), unused));
}

export function holdsNoAddress(path: string): boolean {
  return NO_ADDRESS.test(path) || path.endsWith('/last-applied-configuration');
}

function variablesOf(object: KubeObject): Map<string, string> {
  const pod = podSpecOf(object);
  const variables = (pod ? containersOf(pod) : []).flatMap(({ env }) => env ?? []);
  return new Map(variables.flatMap(({ name, value }) => (value ? [[name, value]] : [])));
}

class AddressBook {
  readonly #namespace: string;
  readonly #allowed: Set<string>;
  /** Those that the sources name. */
  readonly #namespaces = new Set<string>();
  readonly #services = new Map<string, OwnService[]>();
  readonly #serviceByIp = new Map<string, string>();
  /** The ConfigMaps' entries, which a pod may read as variables. */
  readonly #settings = new Map<string, string>();

  constructor(objects: KubeObject[], { namespace, engines, allowed }: AddressOptions) {
    this.#namespace = namespace;
    this.#allowed = new Set([...CLUSTER_SERVICES, ...allowed.map((address) => address.split('.', 2).join('.'))]);
    for (const name of engines) this.#services.set(name, [{ isHeadless: false }]);
    for (const object of objects) {
      const { name } = object.metadata;
      const given = object.metadata.namespace === namespace ? undefined : object.metadata.namespace || undefined;
      if (given) this.#namespaces.add(given);
      if (isType(object, TYPES.configMap))
        for (const [key, value] of Object.entries(object.data ?? {})) this.#settings.set(key, String(value));
      if (!isType(object, TYPES.service)) continue;
      const { clusterIP } = object.spec as V1ServiceSpec;
      const service = { namespace: given, isHeadless: clusterIP === 'None' };
      this.#services.set(name, [...(this.#services.get(name) ?? []), service]);
      if (clusterIP && clusterIP !== 'None') this.#serviceByIp.set(clusterIP, name);
    }
  }

  redirect(text: string, path: string, variables: Map<string, string>, findings: Findings): string {
    if (!text.includes('.')) return text;
    return text.replace(DOTTED_NAME, (name, start: number) => {
      if (!name.includes('.')) return name;
      const service = this.#serviceByIp.get(name);
      if (service && !/\/clusterIPs?\b/.test(path)) {
        findings.redirected.add(name);
        return path.includes('/hostAliases/') ? ADDRESS_OF + service : service;
      }
      const parts = name.split('.');
      const labels = parts.map((part) => {
        const variable = VARIABLE.exec(part)?.[1] ?? '';
        return (variables.get(variable) ?? this.#settings.get(variable) ?? part).toLowerCase();
      });
      const before = text
        .slice(Math.max(0, start - 200), start)
        .split('\n')
        .at(-1)!;
      const after = text.slice(start + name.length, start + name.length + 10);
      const found = this.#classify(labels, { path, before, after, isWhole: name === text });
      if (!found) return name;
      const address = labels.slice(Math.max(0, found.index - 1), found.index + 1).join('.');
      if (labels[found.index] === this.#namespace || this.#allowed.has(address)) return name;
      if (found.owner === 'own') {
        findings.redirected.add(address);
        return parts.with(found.index, this.#namespace).join('.');
      }
      if (!/^\s*(#|\/\/|;)/.test(before)) findings.foreign.add(address);
      return name;
    });
  }

  /** If a name is an address in the cluster: which of its labels is the namespace, and whose Service it means. */
  #classify(labels: string[], surroundings: Surroundings): { index: number; owner: Owner } | undefined {
    const suffix = labels.findIndex((label, index) => index > 0 && (label === 'svc' || label === 'pod'));
    const index = suffix > 0 ? suffix - 1 : labels.length - 1;
    if (!LABEL.test(labels[index]!)) return undefined;
    const owner = suffix > 0 ? this.#ownerOfFullName(labels, suffix) : this.#ownerOfShortName(labels, surroundings);
    return owner && { index, owner };
  }

  /** A name with `svc` or `pod` at `suffix`. */
  #ownerOfFullName(labels: string[], suffix: number): Owner | undefined {
    const [service = '', namespace = ''] = [labels[suffix - 2], labels[suffix - 1]];
    const hasClusterDomain = labels[suffix + 1] === 'cluster';
    if (labels[suffix] === 'pod') return hasClusterDomain ? 'foreign' : undefined;
    if (!LABEL.test(service)) {
      // A search domain, a wildcard, or a name that is put together later.
      if (this.#namespaces.has(namespace)) return 'own';
      return hasClusterDomain ? 'foreign' : undefined;
    }
    if (this.#find(service, namespace)) return 'own';
    const isPublicSite = !hasClusterDomain && suffix < labels.length - 1 && topLevelDomains.includes(labels.at(-1)!);
    return isPublicSite ? undefined : 'foreign';
  }

  /** A name such as `db.prod`. It could also be a site or a file, so the less is known of it, the more must speak for it. */
  #ownerOfShortName(labels: string[], surroundings: Surroundings): Owner | undefined {
    const [service = '', namespace = ''] = labels.slice(-2);
    const isKnownNamespace = this.#namespaces.has(namespace);
    // Such as `db-0.db`, which names a pod in the caller's own namespace.
    if (!isKnownNamespace && this.#services.has(namespace)) return undefined;
    const own = this.#find(service, namespace);
    if (labels.length > (own?.isHeadless ? 3 : 2)) return undefined;

    const isHost = isUsedAsHost(surroundings);
    if (own && isKnownNamespace) return isHost || !isUsedAsOtherName(surroundings) ? 'own' : undefined;
    const isInCluster = isDomain(namespace) ? isUnlikeSite(service, namespace, surroundings) : undefined;
    if (own) return isHost && (isInCluster ?? true) ? 'own' : undefined;
    if (!LABEL.test(service) || /^\d/.test(service) || /^\d/.test(namespace)) return undefined;
    if (!isKnownNamespace) {
      const isAddress = isInUrl(surroundings) || (isHostVariable(surroundings) && SERVICE_NAME.test(service));
      return isAddress && (isInCluster ?? true) ? 'foreign' : undefined;
    }
    // `https://acme.app` is a site even where the sources have a namespace `app`.
    const isSite = isDomain(namespace) && /https:\/\/$|@$/.test(surroundings.before);
    return isHost && !isSite ? 'foreign' : undefined;
  }

  #find(service: string, namespace: string): OwnService | undefined {
    return this.#services.get(service)?.find((one) => (one.namespace ?? namespace) === namespace);
  }
}

/** Whether an address means a Service of the sources, or another. */
type Owner = 'own' | 'foreign';

/** Where a name stands: the field, and the text on either side of it in its line. */
interface Surroundings {
  path: string;
  before: string;
  after: string;
  isWhole: boolean;
}

/** Whether a name's last label is more likely a domain than a namespace. */
function isDomain(label: string): boolean {
  return label.length === 2 || OUTSIDE_THE_CLUSTER.has(label);
}

/**
 * Whether a name such as `billing.shop` is more likely a Service than a site, though it ends in a top-level domain. A
 * site seldom has the bare name of a part of a system, and is seldom reached on a port of its own or by a database's
 * protocol. One of these signs is enough, but for a country's domain, which takes both.
 */
function isUnlikeSite(service: string, domain: string, surroundings: Surroundings): boolean {
  const scheme = /(\w+):\/\/([^\s/@]*@)?$/.exec(surroundings.before)?.[1] ?? '';
  const port = /^:(\d+)/.exec(surroundings.after)?.[1];
  if (NEVER_A_NAMESPACE.test(domain) || PUBLIC_SCHEME.test(scheme) || PUBLIC_PORTS.includes(Number(port))) return false;
  const signs = [SERVICE_NAME.test(service), Boolean(port) || !/^(http|ws|)$/i.test(scheme)];
  return domain.length === 2 ? signs.every(Boolean) : signs.some(Boolean);
}

function isHostVariable({ path, isWhole }: Surroundings): boolean {
  return isWhole && /(host|hostname|addr|address)(\/value)?$/i.test(path);
}

function isInUrl({ before, after, path, isWhole }: Surroundings): boolean {
  if (isWhole && path.endsWith('/externalName')) return true;
  if (!before && /^:\d/.test(after)) return true;
  // A user's name comes before a password or an @.
  const isUser = /^(@|:\D)/.test(after);
  return /\w:\/\/([^\s/@]*@)?$/.test(before) && !STORAGE_SCHEME.test(before) && !isUser;
}

function isUsedAsHost(surroundings: Surroundings): boolean {
  const { path, before, after } = surroundings;
  return (
    isInUrl(surroundings) || /^:\d/.test(after) || HOST_SETTING.test(before || path) || /(^|\s)-h\s*$/.test(before)
  );
}

/** Such as a file, a setting's key or a call. */
function isUsedAsOtherName({ path, before, after, isWhole }: Surroundings): boolean {
  return /(^|[^/\\])\/$|\.$/.test(before) || /^\s*[=(]/.test(after) || (isWhole && FILE_SETTING.test(path));
}
