import { datastoreOf } from '../../images/datastores.ts';
import type { Engine } from '../../config/engine.ts';
import { checkService } from './limits.ts';
import { aliasesOf, engineName, extraHostsOf, portsOf, portToAwait } from './network.ts';
import { commandOf, containerOf, healthcheckOf, resourcesOf, stopWithinOf, userOf } from './process.ts';
import { dependenciesOf } from './selection.ts';
import type { Port } from './short-syntax.ts';
import { runsOf } from './seeds.ts';
import type { Storage } from './volumes.ts';
import { refusal, type Translation } from './translation.ts';

const ONE_OFF =
  /(^|[-_.])(migrat(e|or|ions?)|seed(er|s)?|init(db)?|setup|bootstrap|fixtures|flyway|liquibase|create-?buckets?)([-_.]|$)/i;
const PULL_POLICIES: Record<string, Engine['pullPolicy']> = { always: 'Always', never: 'Never' };

export interface Surroundings {
  env: Record<string, string>;
  /** The names of the services that run. */
  running: Set<string>;
  frontEnd?: Port;
  storage: Storage;
}

export function engineOf(translation: Translation, { env, running, frontEnd, storage }: Surroundings): Engine {
  const { name, service, image } = translation;
  checkService(translation);
  const odd = Object.keys(env).find((key) => !/^[-.\w]+$/.test(key));
  if (odd !== undefined)
    throw refusal(
      translation,
      'environment',
      `has a variable named ${JSON.stringify(odd.replaceAll('\0', '').slice(0, 40))}. A name may hold only letters, digits, "_", "-" and "."`,
    );

  const kind = kindOf(translation);
  const { files, volumes, mounts, seeds } = storage;
  const health = healthcheckOf(translation);
  const port = portToAwait(translation, frontEnd);
  const replicas = service.deploy?.replicas ?? service.scale ?? 1;
  if (kind === 'job' && replicas !== 1) translation.note('it runs once, whatever its replicas.');
  return {
    kind,
    runs: kind === 'job' ? runsOf(translation) : undefined,
    image,
    build: translation.build,
    imageFacts: translation.facts,
    ...commandOf(translation),
    env: { ...env, ...(kind !== 'job' && health.env) },
    workingDir: service.working_dir,
    user: userOf(translation),
    resources: resourcesOf(translation),
    pullPolicy: service.build ? undefined : PULL_POLICIES[service.pull_policy ?? ''],
    rebuilt: service.build && true,
    platforms: service.platform
      ? [service.platform.includes('/') ? service.platform : `linux/${service.platform}`]
      : undefined,
    ports: portsOf(translation),
    anyPort: true,
    aliases: aliasesOf(translation),
    ready: health.ready ?? (port ? { port } : false),
    needs: [...dependenciesOf(service).keys()].filter((other) => running.has(other)).map(engineName),
    replicas: kind === 'job' ? 1 : replicas,
    files,
    volumes,
    init: {},
    sidecars: {},
    stopWithin: stopWithinOf(translation),
    pod: {
      // As in Compose, a service finds itself by its name before it is ready.
      hostname: kind === 'stateful' ? undefined : engineName(service.hostname?.split('.')[0] || name),
      publishEarly: kind === 'stateful',
      hostAliases: extraHostsOf(translation),
      mounts: mounts.length ? mounts : undefined,
      seeds,
      container: containerOf(translation),
    },
  };
}

/** Compose doesn't say whether a service is meant to end, and Kubernetes must know. */
function kindOf({ name, service, project, image, note }: Translation): Engine['kind'] {
  const stated = service['x-slipway']?.kind;
  if (stated) return stated;
  const isAwaited = Object.values(project.services).some(
    ({ depends_on: named }) => named?.[name]?.condition === 'service_completed_successfully',
  );
  if (isAwaited || service.deploy?.mode?.endsWith('-job')) return 'job';
  const staysUp = /^(always|unless-stopped|any)$/.test(
    service.restart ?? service.deploy?.restart_policy?.condition ?? '',
  );
  if (!staysUp && !service.ports?.length && !service.expose?.length && !service.healthcheck && ONE_OFF.test(name)) {
    note('going by its name, it runs to its end as a job. If it stays up, give it "x-slipway: { kind: service }".');
    return 'job';
  }
  // A database's image is also how people run its client.
  const program = (service.entrypoint ?? service.command)?.words[0] ?? '';
  return datastoreOf(image) && !/(^|\/)(psql|mysql|mongosh|redis-cli|sleep|tail)$/.test(program)
    ? 'stateful'
    : 'service';
}
