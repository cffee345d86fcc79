import { InputError } from '../../model/errors.ts';
import { suggest } from '../../config/problems.ts';
import type { Source } from '../../config/sources.ts';
import { reasonToLeaveOut } from './dispensable.ts';
import type { Service } from './model.ts';
import type { OpenProject } from './open.ts';
import { namedSitesOf, type ProxyRoute } from './proxy-routes.ts';
import type { Report } from './report.ts';
import { problemWith, type Translation } from './translation.ts';

export interface ChosenServices {
  names: string[];
  /** The project's own reverse proxies and other tools that the preview does without. */
  proxies: Service[];
  /** The routes that their own configuration gives. */
  routes: ProxyRoute[];
}

/** The services that a service waits for, and whether it can do without each. */
export function dependenciesOf({
  depends_on: named = {},
  links = [],
  volumes_from: lenders = [],
}: Service): Map<string, { required?: boolean }> {
  const implied = [...links, ...lenders].map((entry) => [entry.split(':')[0]!, {}] as const);
  return new Map([...implied, ...Object.entries(named)]);
}

/** The services that the profiles enable, less those to skip and those that a preview can do without. */
export async function chooseServices(opened: OpenProject, source: Source, report: Report): Promise<ChosenServices> {
  const { project, values, checkout, files } = opened;
  const enabled = enabledServices(opened, source, report);
  const needed = new Set(enabled.flatMap((name) => [...dependenciesOf(project.services[name]!).keys()]));
  const chosen: ChosenServices = { names: [], proxies: [], routes: [] };
  for (const name of enabled) {
    const service = project.services[name]!;
    const sites = await report.attempt(namedSitesOf(service, { checkout, values, services: enabled }));
    const reason = sites?.route
      ? `it only adds TLS in front of ${sites.route.service}, as the cluster's own router does`
      : reasonToLeaveOut(name, project, needed.has(name));
    if (sites && !sites.route && service.ports?.length) {
      const advice =
        'Begin the site with ":80" in its place, or leave the service out with "skip" and "expose" what is behind it';
      report.refuse(
        problemWith(
          name,
          service,
          'volumes',
          `has a Caddyfile that answers only as ${sites.hosts[0]}, and a preview has another host. ${advice}`,
        ),
      );
    }
    if (reason && enabled.length > 1) {
      report.note(`${name} is left out: ${reason}.`);
      chosen.proxies.push(service);
      if (sites?.route) chosen.routes.push(sites.route);
    } else {
      chosen.names.push(name);
      report.refuse(...(service.problems ?? []));
    }
  }
  if (chosen.names.length) return chosen;
  report.throwIfRefused();
  const profiles = [...new Set(Object.values(project.services).flatMap((service) => service.profiles ?? []))];
  const hint = profiles.length ? `Enable some with "profiles": ${profiles.join(', ')}.` : 'List them under "services".';
  throw new InputError({ file: files[0], message: `The Compose project has no service to run. ${hint}` });
}

function enabledServices(
  { project: { services }, values, files }: OpenProject,
  source: Source,
  report: Report,
): string[] {
  const {
    skip = [],
    profiles = values
      .get('COMPOSE_PROFILES')
      ?.split(',')
      .map((one) => one.trim()) ?? [],
  } = source;
  const all = Object.keys(services);
  for (const name of skip.filter((one) => !all.includes(one)))
    report.refuse({ file: files[0], message: `"skip" names "${name}", which is not a service.${suggest(name, all)}` });
  const isEnabled = ({ profiles: own = [] }: Service): boolean =>
    !own.length || own.some((one) => profiles.includes(one)) || profiles.includes('*');
  const enabled = all.filter((name) => !skip.includes(name) && isEnabled(services[name]!));

  for (const name of enabled) {
    for (const [other, { required = true }] of dependenciesOf(services[name]!)) {
      if (!required || enabled.includes(other) || skip.includes(other)) continue;
      const reason = all.includes(other)
        ? `which no enabled profile starts. Add ${services[other]!.profiles![0]} to "profiles"`
        : `which is not a service.${suggest(other, all)}`;
      report.refuse(problemWith(name, services[name]!, 'depends_on', `names "${other}", ${reason}`));
    }
  }
  const idle = all.filter((name) => !enabled.includes(name));
  if (idle.length) report.note(`${files[0]}: left out, by "skip" or by profile: ${idle.join(', ')}.`);
  return enabled;
}

/** Reports the variables that give as a host a service which only a profile starts. */
export function noteIdleHosts({ env, project: { services }, note }: Translation, running: Set<string>): void {
  for (const [key, value] of Object.entries(env)) {
    const host = /_HOST$/.test(key) ? value : URL.parse(value)?.hostname;
    const [profile] = (host && Object.hasOwn(services, host) && !running.has(host) && services[host]!.profiles) || [];
    if (profile)
      note(`${key} names ${host}, which does not run. To start it, add ${profile} to the source's "profiles".`);
  }
}
