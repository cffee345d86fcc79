// Many projects leave their own public address to whoever installs them. In a preview, it is an endpoint's.
import { parseImage } from '../../images/reference.ts';
import { imagePortsOf } from './network.ts';
import type { ProxyRoute } from './proxy-routes.ts';
import { roleOf, WORKER_NAME } from './roles.ts';
import type { Translation } from './translation.ts';

/** Stands for the main endpoint's host, until the endpoints are known. */
export const STAND_IN_HOST = 'preview.example.com';
export const OWN_URL_KEY = /^(BASE|PUBLIC|ROOT|EXTERNAL|FRONTEND|NEXTAUTH|(NEXT_PUBLIC_)?(SITE|APP|WEBAPP))_URL$/i;

const OWN_DOMAIN_KEY = /^(((APP|SITE|BASE|PUBLIC)_)?DOMAIN(_NAME)?|FQDN)$/i;
/** Where one of these is set and empty, it may be a path. */
const PATH_KEY = /^(BASE|PUBLIC)_URL$/i;
const CSRF_KEY = /CSRF_TRUSTED_ORIGINS$/i;
/** Names that an example gives in the place of the reader's own. */
const PLACEHOLDER_HOST =
  /^([-\w]+\.)*(example\.(com|org|net)|(your|my)-?domain\.(com|tld)|[-\w]+\.(localhost|test|local))$/;

/** Values for those of the blank variables that ask for the project's address. Those in `set` are empty. */
export function standInAddresses(blank: string[], set: string[]): [string, string][] {
  return blank.flatMap((key): [string, string][] => {
    if (OWN_DOMAIN_KEY.test(key)) return [[key, STAND_IN_HOST]];
    const isUrl = OWN_URL_KEY.test(key) && !(set.includes(key) && PATH_KEY.test(key));
    return isUrl ? [[key, `https://${STAND_IN_HOST}`]] : [];
  });
}

/** The hosts that these variables give as the project's own, and that are only examples. */
export function placeholderHostsIn(variables: Iterable<[string, string]>): string[] {
  const hosts = [...variables].flatMap(([key, value]) => {
    if (OWN_DOMAIN_KEY.test(key)) return [value];
    return OWN_URL_KEY.test(key) && URL.canParse(value) ? [new URL(value).hostname] : [];
  });
  return hosts.filter((host) => host.length < 254 && PLACEHOLDER_HOST.test(host));
}

/**
 * The variables for a service's own origin that it lists without a value, or as a comment. On localhost it does without
 * them. Behind a router that adds TLS, it would refuse its own forms.
 */
export function unsetOriginKeys({ name, image, service, env, defaults }: Translation, isExposed: boolean): string[] {
  // A key such as LEDGER_URL gives that service's own address, which it has only if it is exposed.
  const products = `${name}-${parseImage(image).path.split('/').at(-1)}`.toUpperCase().split(/[-_.]/);
  const withoutProduct = (key: string): string => {
    const [first, ...rest] = key.split('_');
    return isExposed && products.includes(first!) && rest.length ? rest.join('_').replace(/^URL$/, 'APP_URL') : key;
  };
  const isExample = (key: string): boolean => placeholderHostsIn([[withoutProduct(key), defaults[key]!]]).length > 0;
  const passedOn = Object.keys(service.environment ?? {}).filter((key) => !Object.hasOwn(env, key));
  return [
    ...Object.keys({ ...defaults, ...env }).filter((key) => CSRF_KEY.test(key) && !env[key]),
    ...Object.keys(defaults).filter((key) => !Object.hasOwn(env, key) && key.endsWith('URL') && isExample(key)),
    ...passedOn.filter((key) => OWN_URL_KEY.test(key)),
  ];
}

/** A project that publishes no port expects its user's proxy. That leads to the service that is told its public address. */
export function routeByOwnAddress(services: Translation[]): ProxyRoute[] {
  if (services.some(({ service }) => service.ports?.length)) return [];
  const routes = services.flatMap((translation): ProxyRoute[] => {
    const { name, service, env } = translation;
    const hosts = placeholderHostsIn(Object.entries(env));
    const listed = service.expose?.map(({ target }) => target) ?? imagePortsOf(translation).map(({ port }) => port);
    const isServer = roleOf(translation) !== 'backOffice' && !WORKER_NAME.test(name) && listed.length === 1;
    const reason = 'it is told its public address, and the project publishes no port';
    return hosts.length && isServer ? [{ service: name, port: listed[0]!, hosts, reason }] : [];
  });
  return routes.length === 1 ? routes : [];
}
