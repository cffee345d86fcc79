import { parseDuration } from '../../model/duration.ts';
import type { Engine } from '../../config/engine.ts';
import { referencesIn } from '../../config/references.ts';
import { imagePortsOf } from './network.ts';
import { isIdlePort } from './published-ports.ts';
import type { Translation } from './translation.ts';

/** How to tell that a service is up, and the variables that the check needs. `exposed` is its endpoint's port. */
export function readinessOf(
  translation: Translation,
  exposed?: number,
): { ready: Engine['ready']; env?: Record<string, string> } {
  const { healthcheck: check = {} } = translation.service;
  const inherited = check.test?.length ? undefined : imageCheckOf(translation, exposed);
  const [form, ...words] = inherited?.test ?? check.test ?? [];
  if (check.disable || check.test?.[0] === 'NONE') return { ready: false };
  if (!form || form === 'NONE') {
    if (translation.service.healthcheck && !translation.facts)
      translation.note("its image could not be read, so the image's own HEALTHCHECK is not run.");
    const port = exposed ?? portToAwait(translation);
    return { ready: port ? { port } : false };
  }
  if (!['CMD', 'CMD-SHELL'].includes(form) || !words.length)
    translation.refuse('healthcheck', 'needs a test that is CMD or CMD-SHELL and a command, or NONE');

  const milliseconds = /[1-9]/.test(check.timeout ?? '')
    ? parseDuration(check.timeout!, 'A timeout')
    : inherited?.timeoutMs;
  const timeout = `${Math.ceil((milliseconds || 30_000) / 1000)}s`;
  const command = form === 'CMD' ? words : ['/bin/sh', '-c', words.join(' ')];
  if (!command.some((word) => referencesIn(word).length)) return { ready: { command, timeout } };
  // A probe can't read a Secret, but a shell in the container can read its variables.
  const env = Object.fromEntries(command.map((word, index) => [`SLIPWAY_CHECK_${index}`, word]));
  const line = Object.keys(env)
    .map((name) => `"$${name}"`)
    .join(' ');
  return { ready: { command: ['/bin/sh', '-c', `exec ${line}`], timeout }, env };
}

/** A worker that runs the web server's image fails that image's check. Compose lets it run, so here it isn't asked. */
function imageCheckOf(translation: Translation, exposed?: number): { test: string[]; timeoutMs?: number } | undefined {
  const { name, service, project, facts } = translation;
  const isAwaited = Object.values(project.services).some(
    ({ depends_on: named }) => named?.[name]?.condition === 'service_healthy',
  );
  const listensAsBuilt = facts?.ports.some(({ port }) => port === exposed);
  return isAwaited || service.healthcheck || listensAsBuilt || runsAsBuilt(translation)
    ? facts?.healthcheck
    : undefined;
}

function portToAwait(translation: Translation): number | undefined {
  const { service, env } = translation;
  const declared = [...(service.ports ?? []), ...(service.expose ?? [])];
  const tcp = declared.filter(({ protocol, target }) => protocol === 'tcp' && !isIdlePort(translation, target));
  if (declared.length) return tcp[0]?.target;

  // An image's port is only its default, which a variable or a mounted file may change.
  const isConfigured =
    Object.keys(env).some((key) =>
      /(?<!(DB|DATABASE|REDIS|SMTP|MAIL)_)(PORT|LISTEN|ADDR(ESS)?|URLS|FLAGS|ARGS)$/i.test(key),
    ) ||
    Boolean(service.configs) ||
    (service.volumes ?? []).some(({ type, target }) => type === 'bind' && /^\/(usr\/local\/)?etc\/|conf/.test(target));
  const [only, second] = imagePortsOf(translation).filter(({ protocol }) => protocol === 'tcp');
  return !second && !isConfigured && runsAsBuilt(translation) ? only?.port : undefined;
}

/** Whether it runs its image's own command, and no other service of the project gives that image another task. */
function runsAsBuilt({ name, service, project }: Translation): boolean {
  const imageOf = ({ image, build }: typeof service): string => JSON.stringify(build ?? image);
  const hasTwin = Object.entries(project.services).some(
    ([other, each]) =>
      other !== name && imageOf(each) === imageOf(service) && !each.command && !each.entrypoint && each.ports,
  );
  return !service.command && !service.entrypoint && !hasTwin && !/worker|queue|scheduler|cron|consumer/i.test(name);
}
