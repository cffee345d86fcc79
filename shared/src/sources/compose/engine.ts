import type { Engine } from '../../config/engine.ts';
import { checkService } from './limits.ts';
import { aliasesOf, engineName, extraHostsOf, portsOf } from './network.ts';
import { kindOf } from './one-off.ts';
import { commandOf, containerOf, resourcesOf, stopWithinOf } from './process.ts';
import { readinessOf } from './readiness.ts';
import { dependenciesOf } from './selection.ts';
import { runsOf } from './seeds.ts';
import type { Translation } from './translation.ts';
import { userOf } from './user.ts';
import type { Storage } from './volumes.ts';

const PULL_POLICIES: Record<string, Engine['pullPolicy']> = { always: 'Always', never: 'Never' };

/** What the rest of the project decides about a service. */
export interface Surroundings {
  /** The names of the services that run. */
  running: Set<string>;
  /** The TCP ports that endpoints lead to. */
  exposed: number[];
  storage: Storage;
}

export async function engineOf(translation: Translation, { running, exposed, storage }: Surroundings): Promise<Engine> {
  const { name, service, image, env } = translation;
  checkService(translation);
  const kind = kindOf(translation, exposed.length > 0);
  const { files, volumes, mounts, seeds } = storage;
  const readiness = readinessOf(translation, exposed[0]);
  const replicas = service.deploy?.replicas ?? service.scale ?? 1;
  if (kind === 'job' && replicas !== 1) translation.note('it runs once, whatever its replicas.');
  return {
    kind,
    runs: kind === 'job' ? runsOf(translation) : undefined,
    image,
    imageFacts: translation.facts,
    ...commandOf(translation),
    env: { ...env, ...(kind !== 'job' && readiness.env) },
    workingDir: service.working_dir,
    ...(await userOf(translation)),
    resources: resourcesOf(translation),
    pullPolicy: service.build ? undefined : PULL_POLICIES[service.pull_policy ?? ''],
    rebuilt: service.build && true,
    platforms: service.platform
      ? [service.platform.includes('/') ? service.platform : `linux/${service.platform}`]
      : undefined,
    ports: kind === 'job' && !service.ports && !service.expose ? {} : portsOf(translation, exposed),
    anyPort: true,
    aliases: aliasesOf(translation),
    ready: readiness.ready,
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
