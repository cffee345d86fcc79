import type { Engine } from '../../config/engine.ts';
import { holdsSecret, reference } from '../../config/references.ts';
import { type AddressBook, LOCALHOST } from './address-book.ts';
import { withBundledVariables } from './bundled-variables.ts';
import { devServerVariables } from './dev-servers.ts';
import { endpointFor } from './endpoints.ts';
import { OWN_URL_KEY, STAND_IN_HOST, unsetOriginKeys } from './own-address.ts';
import type { Translation } from './translation.ts';

const DOCKER_HOST = 'host.docker.internal';
const ADDRESS =
  /(?<![-\w.@%])(?:([a-z][-+a-z\d]{0,20}):\/\/([^\s/@]{1,200}@)?)?(\[::1\]|[a-z\d][-a-z\d.]{0,252})(?::(\d{1,5}))?(?![-\w.@*]|:[\w*])/gi;

/** An address to listen on, or a record of the one that an image was built with. */
const LISTEN_KEY = /LISTEN|BIND|NO_PROXY|^BUILT_|^(ASPNETCORE|DOTNET)_URLS$/i;
const SELF_CALL_KEY = /INTERNAL|HEALTH|PROXY|UPSTREAM|ADDR(ESS)?$|^(HOST|HOSTNAME)$/i;
const HOST_LIST_KEY = /(ALLOWED|TRUSTED|PERMITTED|STATEFUL)_?(HOSTS?|DOMAINS)$|SERVER_NAME$/i;
const ORIGINS_KEY = /ORIGINS?$/i;
const ANY_LOCAL_PORT = /localhost:?\.?\*/;
const DOMAIN_KEY =
  /(^|_)(DOMAIN(_NAME)?|FQDN|(SITE|APP|PUBLIC|EXTERNAL)_HOST(NAME)?)$|(?<!DB|DATABASE|REDIS)_HOST_+NAME$/i;
const MAIL_KEY = /MAIL|SMTP/i;

/** Makes the variables and build arguments that name the developer's machine name the preview, and reports them. */
export async function rewriteAddresses(engine: Engine, translation: Translation, book: AddressBook): Promise<void> {
  const { facts, inspector, note } = translation;
  const own = endpointFor(book.expose, translation.name);
  // A database often gets the application's whole env_file, and reads none of these.
  if (engine.kind === 'stateful' && !own && !Object.keys(engine.env).some((key) => /CORS/.test(key))) return;
  const unreachable = new Map<string, string>();
  const rewrite = (
    variables: Record<string, string>,
    defaults: Record<string, string>,
    noun: string,
  ): Record<string, string> => {
    const relevant = Object.entries(defaults).filter(
      ([key, value]) => /:\/\/|^localhost:\d/.test(value) || HOST_LIST_KEY.test(key) || ORIGINS_KEY.test(key),
    );
    const before = { ...Object.fromEntries(relevant), ...variables };
    const changed = Object.entries(rewriteVariables(before, translation, book, unreachable)).filter(
      ([key, value]) => value !== before[key],
    );
    for (const [key, value] of changed) note(`the ${noun} ${key} ${describeChange(before[key]!, value)}.`);
    return { ...variables, ...Object.fromEntries(changed) };
  };

  if (engine.build) {
    const instructions = (await inspector.recipe(engine.build))?.dockerfile.instructions ?? [];
    const defaults = instructions.flatMap(({ keyword, text }) => {
      const [, key, value] = (keyword === 'ARG' && /^(\w+)=["']?([^\s"'$]+)["']?$/.exec(text)) || [];
      return key ? [[key, value!]] : [];
    });
    engine.build = {
      ...engine.build,
      args: rewrite(engine.build.args, Object.fromEntries(defaults), 'build argument'),
    };
  }
  engine.env = rewrite(engine.env, { ...translation.defaults, ...facts?.env }, 'variable');
  const recipe = engine.build && (await inspector.recipe(engine.build));
  if (recipe) {
    const fromFile = Object.entries(engine.env).filter(
      ([key, value]) => Object.hasOwn(translation.defaults, key) && value.includes('\0expose.') && !holdsSecret(value),
    );
    engine.build = withBundledVariables(recipe, Object.fromEntries(fromFile));
  }
  const home = own ?? book.main;
  for (const key of home ? unsetOriginKeys(translation, Boolean(own)) : []) {
    if (engine.env[key]) continue;
    engine.env[key] = originOf(home!);
    note(`the variable ${key} had no value, and has the address of the endpoint ${home}.`);
  }
  rewriteCommandAndConfigs(engine, translation, book);
  refuseSubdomains(engine, translation);
  for (const [key, value] of Object.entries(own ? await devServerVariables(translation, part(own, 'host')) : {})) {
    if (Object.hasOwn(engine.env, key)) continue;
    engine.env[key] = value;
    note(`${key} is set, so that its development server answers to the preview's host.`);
  }
  for (const [key, message] of unreachable)
    if (Object.hasOwn({ ...engine.env, ...engine.build?.args }, key)) note(message);
}

/**
 * A command or an inline config may name the project's own address, or another service's port of localhost. That
 * leads nowhere inside the container, so it is meant for browsers. A port that the service may listen on itself stays.
 */
function rewriteCommandAndConfigs(engine: Engine, translation: Translation, book: AddressBook): void {
  const own = endpointFor(book.expose, translation.name);
  const listening = [80, 443, ...Object.values(engine.ports).map(({ port }) => port)];
  const others: AddressBook = {
    ...book,
    byPort: new Map([...book.byPort].filter(([port, endpoint]) => endpoint !== own && !listening.includes(port))),
    byHost: new Map([...book.byHost].filter(([host]) => host === STAND_IN_HOST)),
  };
  const rewrite = (text: string, subject: string): string => {
    // Without a scheme, a port of localhost is as likely to be one to listen on.
    const pattern = new RegExp(`(https?|wss?)://[-.\\w]+(:\\d+)?|(?<![-.\\w@])${STAND_IN_HOST}`, 'g');
    const result = text.replace(pattern, (address) => rewriteValue('', address, translation, others, new Map()));
    if (result !== text) translation.note(`${subject} ${describeChange(text, result)}.`);
    return result;
  };
  engine.command &&= engine.command.map((word) => rewrite(word, 'its command'));
  engine.args &&= engine.args.map((word) => rewrite(word, 'its command'));
  for (const [path, file] of Object.entries(engine.files))
    if ('content' in file && typeof file.content === 'string') file.content = rewrite(file.content, path);
}

/** Only the project's own proxy can say which service a name such as `api.${DOMAIN}` leads to. */
function refuseSubdomains({ env, build }: Engine, { refuse }: Translation): void {
  const keys = Object.entries({ ...env, ...build?.args })
    .filter(([key, value]) => value.includes(`.${STAND_IN_HOST}`) && !MAIL_KEY.test(key))
    .map(([key]) => key);
  if (!keys.length) return;
  const advice = 'Give that variable a value in "vars", or write localhost and the published port in its place';
  refuse('', `has a name below a domain whose variable has no value, in ${keys.join(', ')}. ${advice}`);
}

/** Values are not quoted, since they may come from a file of secrets. */
function describeChange(before: string, after: string): string {
  const endpoints = [...after.matchAll(/\0expose\.([^.]+)\./g)]
    .map(([, name]) => name!)
    .filter((name) => !before.includes(`\0expose.${name}.`));
  if (before.includes(DOCKER_HOST)) return `names the service itself, in the place of ${DOCKER_HOST}`;
  if (!endpoints.length) return "has the value that suits the preview's address";
  const local = /(localhost|127\.0\.0\.1)(:\d+)?/.exec(before)?.[0] ?? "the developer's own";
  return `has the address of the endpoint ${[...new Set(endpoints)].join(' and ')}, for ${local}`;
}

function rewriteVariables(
  variables: Record<string, string>,
  translation: Translation,
  book: AddressBook,
  unreachable: Map<string, string>,
): Record<string, string> {
  const result = { ...variables };
  const own = endpointFor(book.expose, translation.name);
  const home = own ?? book.main;
  for (const [key, value] of Object.entries(variables)) {
    if (LISTEN_KEY.test(key) || key.startsWith('SLIPWAY_')) continue;
    const rewritten = rewriteValue(key, value, translation, book, unreachable);
    if (HOST_LIST_KEY.test(key))
      result[key] = withPreviewHosts(key, rewritten, own ? [own] : Object.keys(book.expose), translation);
    else if (ORIGINS_KEY.test(key) && ANY_LOCAL_PORT.test(value))
      result[key] = [rewritten, ...Object.keys(book.expose).map(originOf)].join(',');
    else if (home && DOMAIN_KEY.test(key) && !MAIL_KEY.test(key) && value === 'localhost')
      result[key] = part(home, 'host');
    else if (home && OWN_URL_KEY.test(key) && /^(replace|change)[-_ ]?(me|this)$/i.test(value))
      result[key] = part(home, 'url');
    else if (rewritten !== value) result[key] = rewritten;
  }

  // An address may be spread over several variables: API_SCHEME, API_HOST and API_PORT.
  for (const [key, value] of Object.entries(variables)) {
    const prefix = /^(.*_)(HOST(_*NAME)?|DOMAIN)$/i.exec(key)?.[1];
    if (!prefix) continue;
    const byPort = LOCALHOST.test(value) ? book.byPort.get(Number(variables[`${prefix}PORT`])) : undefined;
    if (byPort && byPort !== own)
      Object.assign(result, { [key]: part(byPort, 'host'), [`${prefix}PORT`]: part(byPort, 'port') });
    const endpoint = result[key] !== value && /^\0expose\.([^.]+)\./.exec(result[key]!)?.[1];
    if (!endpoint) continue;
    for (const [name, setting] of Object.entries(variables)) {
      const aspect = name.startsWith(prefix) ? name.slice(prefix.length) : '';
      if (/^(SCHEME|PROTOCOL)$/i.test(aspect) && /^https?$/.test(setting)) result[name] = part(endpoint, 'scheme');
      if (!/^(true|false)$/.test(setting)) continue;
      if (/^(PROTOCOL_)?(USE_?(SSL|TLS|HTTPS)|HTTPS)$/i.test(aspect)) result[name] = part(endpoint, 'isSecure');
      if (/ADD_?PORT$/i.test(aspect)) result[name] = 'false';
    }
  }
  // An application that insists on HTTPS would send a preview without TLS to an address that doesn't answer.
  const isRewritten = Object.keys(variables).some((key) => OWN_URL_KEY.test(key) && result[key] !== variables[key]);
  for (const [key, value] of Object.entries(home && isRewritten ? variables : {}))
    if (/(^|_)FORCE_(HTTPS|SSL)$/i.test(key) && value === 'true') result[key] = part(home!, 'isSecure');
  return result;
}

function rewriteValue(
  key: string,
  value: string,
  { name }: Translation,
  book: AddressBook,
  unreachable: Map<string, string>,
): string {
  return value.replace(ADDRESS, (whole, scheme?: string, login = '', writtenHost = '', writtenPort?: string) => {
    const host = String(writtenHost).toLowerCase();
    const isWeb = /^(http|ws)s?$/i.test(scheme ?? '');
    const port = Number(writtenPort ?? (isWeb ? (/s$/i.test(scheme!) ? 443 : 80) : NaN));
    const target = book.published.get(port);
    if (host === DOCKER_HOST) return target ? `${scheme ? `${scheme}://${login}` : ''}${target}` : whole;

    // A browser takes 0.0.0.0 for localhost, but to a server it is an address to listen on.
    const isAnyAddress =
      host === '0.0.0.0' &&
      isWeb &&
      /_(URL|ORIGINS?)$/i.test(key) &&
      (OWN_URL_KEY.test(key) || target !== `${name}:${port}`);
    const isLocal = LOCALHOST.test(host) || isAnyAddress || (host.endsWith('.localhost') && !book.byHost.has(host));
    const isOwnPort = target === `${name}:${port}`;
    if (isLocal && isOwnPort && SELF_CALL_KEY.test(key)) return whole;
    const endpoint = isLocal ? book.byPort.get(port) : book.byHost.get(host);
    if (!endpoint || (scheme ? !isWeb : !isLocal && MAIL_KEY.test(key))) {
      if (isLocal && target && !isOwnPort) {
        const [service, inner] = target.split(':');
        const advice = isWeb ? ` If a browser is to open it, give ${service} "x-slipway: { expose: ${inner} }".` : '';
        unreachable.set(
          key,
          `${key} still names localhost:${port}, which has no endpoint. Inside the preview, that is ${target}.${advice}`,
        );
      }
      return whole;
    }
    if (!scheme) return part(endpoint, writtenPort ? 'authority' : 'host');
    return `${part(endpoint, /^ws/i.test(scheme) ? 'webSocketScheme' : 'scheme')}://${login}${part(endpoint, 'authority')}`;
  });
}

/** `localhost` stays in a list of the hosts that a server accepts, as its health check may use it. */
function withPreviewHosts(key: string, list: string, endpoints: string[], { service, facts }: Translation): string {
  if (!endpoints.length || !/(^|[\s,["'])\.?(localhost|127\.0\.0\.1)($|[\s,\]"'])/.test(list)) return list;
  // Caddy would ask for a certificate for a bare name, and redirect to it.
  const paths = [
    ...(service.volumes ?? []).map(({ target }) => target),
    ...(facts?.copies ?? []).map(({ to }) => to),
    ...(facts?.cmd ?? []),
  ];
  const isForCaddy = /SERVER_NAME$/i.test(key) && paths.some((path) => path.endsWith('Caddyfile'));
  const hosts = endpoints.map((endpoint) => (isForCaddy ? 'http://' : '') + part(endpoint, 'host'));
  if (/^\[["'].*\]$/.test(list)) return `${list.slice(0, -1)},${hosts.map((host) => `"${host}"`).join(',')}]`;
  const separator = /, ?|;| /.exec(list)?.[0] ?? (/SERVER_NAME|TRUSTED_DOMAINS/i.test(key) ? ' ' : ',');
  return [list, ...hosts].join(separator);
}

function originOf(endpoint: string): string {
  return `${part(endpoint, 'scheme')}://${part(endpoint, 'authority')}`;
}

function part(endpoint: string, property: string): string {
  return reference(`expose.${endpoint}.${property}`);
}
