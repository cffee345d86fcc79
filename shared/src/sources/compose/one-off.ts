import type { Engine } from '../../config/engine.ts';
import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import type { Service } from './model.ts';
import { commandLineOf } from './process.ts';
import type { Translation } from './translation.ts';

const TASK_NAME =
  /(^|[-_.])(migrat(e|or|ions?)|seed(er|s)?|init(db)?|setup|bootstrap|fixtures|flyway|liquibase|collectstatic|create-?(buckets?|topics?|db|site|user|admin))([-_.]|$)/i;
const TASK_COMMAND =
  /(^|[\s:/])(migrate|migration:run|seed|prepare|loaddata|collectstatic|upgrade head)(\.\w+)?(\s|$)/i;
const DAEMON_WORD =
  /(^|[^a-z])(workers?|queue|scheduler|cron|beat|consumers?|listener|daemon|watch(er)?|serve|server|start|dev|celery|sidekiq|horizon|web|api|app)([^a-z]|$)/i;
const NEVER_ENDS = /\b(sleep (inf|\d{3,}|\d+[hd])|tail -[fF]|while (true|:|sleep)|crond?\b)/;
const DATABASE_CLIENT =
  /(^|\/)(psql|pg_dump|pg_restore|mysql|mysqldump|mongosh|mongoimport|mongorestore|redis-cli|mc|sleep|tail)$/;
/** Images of a command-line tool, which have no server to run. */
const TOOL_IMAGE = /(^|\/)(curl|mc|aws-cli|flyway|liquibase|migrate|dbmate|mssql-tools)$/;

/** Compose doesn't say whether a service is meant to end, and Kubernetes must know. */
export function kindOf(translation: Translation, isExposed: boolean): Engine['kind'] {
  const { name, service, project, note } = translation;
  const stated = service['x-slipway']?.kind;
  if (stated) return stated;
  const isAwaited = Object.values(project.services).some(
    ({ depends_on: named }) => named?.[name]?.condition === 'service_completed_successfully',
  );
  if (isAwaited || service.deploy?.mode?.endsWith('-job')) return 'job';
  const sign = !isExposed && signOfEnding(translation);
  if (sign) {
    note(`going by ${sign}, it runs to its end as a job. If it stays up, give it "x-slipway: { kind: service }".`);
    return 'job';
  }
  return isDatastoreServer(translation) ? 'stateful' : 'service';
}

/** A database's image is also how people run its client. */
function isDatastoreServer({ image, service }: Translation): boolean {
  const program = (service.entrypoint ?? service.command)?.words[0] ?? '';
  return Boolean(datastoreOf(image)) && !DATABASE_CLIENT.test(program);
}

function signOfEnding(translation: Translation): string | undefined {
  const { name, service, project, image, facts } = translation;
  const restart = restartOf(service);
  if (/^(always|unless-stopped|any)$/.test(restart) || isServer(service)) return undefined;
  if (TASK_NAME.test(name)) return 'its name';

  const line = commandLineOf(service);
  // In "migrate && serve", the last command is what it goes on to be.
  const last = line
    .trim()
    .replace(/;$/, '')
    .split(/&&|;|\n/)
    .at(-1)!;
  if (NEVER_ENDS.test(line)) return undefined;
  if (/^\s*exit 0$/.test(last) && !DAEMON_WORD.test(name)) return 'its command';
  if (line && !line.includes('--watch') && !service.build && TOOL_IMAGE.test(parseImage(image).path))
    return 'its image';
  const runsServer = line
    ? /(^|\s|\/)(postgres|mysqld|mongod|\w+-server)(\s|$)|^-/.test(line)
    : datastoreOf(image) || facts?.ports.length;
  if (runsServer || DAEMON_WORD.test(name)) return undefined;
  if (TASK_COMMAND.test(last)) return 'its command';
  // Some files turn restarts off for every service, servers included.
  const isBlanketRule = Object.values(project.services).some((other) => isServer(other) && restartOf(other) === 'no');
  const words = last.replace(/\S*\//g, '');
  return restart === 'no' && !isBlanketRule && !DAEMON_WORD.test(words) ? 'its "restart"' : undefined;
}

function restartOf({ restart, deploy }: Service): string {
  const written = restart ?? deploy?.restart_policy?.condition ?? '';
  return ['none', 'false'].includes(written) ? 'no' : written;
}

function isServer({ ports = [], expose = [], healthcheck }: Service): boolean {
  const isChecked = healthcheck && !healthcheck.disable && healthcheck.test?.[0] !== 'NONE';
  return ports.length > 0 || expose.length > 0 || Boolean(isChecked);
}
