import { parseDuration } from '../../model/duration.ts';
import type { Engine } from '../../config/engine.ts';
import { parseImage } from '../../images/reference.ts';
import { referencesIn } from '../../config/references.ts';
import { capabilityName } from './limits.ts';
import { refusal, type Translation } from './translation.ts';

/** Kubernetes takes only numbers, and these are the official images': on Debian, then on Alpine. */
const USERS = new Map([
  ['root', [0, 0]],
  ['nobody', [65534, 65534]],
  ['nogroup', [65534, 65533]],
  ['node', [1000, 1000]],
  ['www-data', [33, 82]],
  ['nginx', [101, 101]],
  ['postgres', [999, 70]],
  ['mysql', [999, 999]],
  ['mongodb', [999, 999]],
  ['redis', [999, 999]],
]);

const MEBIBYTE = 2 ** 20;

export function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / MEBIBYTE)}Mi`;
}

function seconds(duration: string): number {
  return /[1-9]/.test(duration) ? Math.ceil(parseDuration(duration, 'A duration') / 1000) : 0;
}

export function commandOf({ service: { entrypoint, command }, note }: Translation): Pick<Engine, 'command' | 'args'> {
  if (entrypoint?.rest || command?.rest)
    note('as in Compose, its command ends at the first ; & | < or >. For a shell, write sh -c "…".');
  if (entrypoint?.words.length) return { command: entrypoint.words, args: command?.words };
  if (entrypoint && command?.words.length) return { command: command.words };
  if (entrypoint || command?.words.length === 0)
    note("an empty entrypoint or command can't clear the image's, so the image's is used.");
  return { args: command?.words.length ? command.words : undefined };
}

export function userOf(translation: Translation): string | undefined {
  const {
    service: { user },
    image,
    note,
  } = translation;
  // What "${UID}:${GID}" gives where neither is set.
  if (!user || user === ':') return undefined;
  const ids = user
    .split(':')
    .filter(Boolean)
    .map((name) => {
      const id = /^\d+$/.test(name)
        ? name
        : USERS.get(name)?.[Number(parseImage(image).tag?.includes('alpine') ?? false)];
      if (id === undefined)
        throw refusal(
          translation,
          'user',
          `is "${name}", but Kubernetes takes only numbers. Write its UID, or set USER in the image`,
        );
      return id;
    })
    .join(':');
  if (/[a-z]/.test(user.replaceAll('root', '')))
    note(`the user ${user} is taken to be ${ids}, as in the official images.`);
  return ids;
}

/** The check, and the variables that it needs. */
export function healthcheckOf(translation: Translation): { ready?: Engine['ready']; env?: Record<string, string> } {
  const { healthcheck: check } = translation.service;
  const [form, ...words] = check?.test ?? [];
  if (check?.disable || form === 'NONE') return { ready: false };
  if (!check) return {};
  if (!form)
    return (translation.note("Kubernetes doesn't run an image's own HEALTHCHECK. Give the healthcheck a test."), {});
  if (!['CMD', 'CMD-SHELL'].includes(form) || !words.length)
    throw refusal(translation, 'healthcheck', 'needs a test that is CMD or CMD-SHELL and a command, or NONE');

  const timing = { timeout: `${seconds(check.timeout ?? '30s') || 30}s` };
  const command = form === 'CMD' ? words : ['/bin/sh', '-c', words.join(' ')];
  if (!command.some((word) => referencesIn(word).length)) return { ready: { command, ...timing } };
  // A probe can't read a Secret, but a shell in the container can read its variables.
  const env = Object.fromEntries(command.map((word, index) => [`SLIPWAY_CHECK_${index}`, word]));
  const line = Object.keys(env)
    .map((name) => `"$${name}"`)
    .join(' ');
  return { ready: { command: ['/bin/sh', '-c', `exec ${line}`], ...timing }, env };
}

export function resourcesOf({ service }: Translation): Engine['resources'] {
  const { limits = {}, reservations = {} } = service.deploy?.resources ?? {};
  const [cpus, memory] = [limits.cpus ?? service.cpus, limits.memory ?? service.mem_limit];
  const amounts = (cores?: number, bytes?: number): { cpu?: string; memory?: string } | undefined =>
    cores || bytes
      ? { cpu: cores ? `${Math.ceil(cores * 1000)}m` : undefined, memory: bytes ? mebibytes(bytes) : undefined }
      : undefined;
  // Given only a limit, Kubernetes would reserve all of it, where Compose reserves nothing.
  const requests = amounts(
    reservations.cpus ?? (cpus && Math.min(cpus, 0.01)),
    reservations.memory ?? service.mem_reservation ?? (memory && Math.min(memory, 32 * MEBIBYTE)),
  );
  return requests && { requests, limits: amounts(cpus, memory) };
}

export function stopWithinOf({ service: { stop_grace_period: grace } }: Translation): string | undefined {
  return grace && `${Math.max(1, seconds(grace))}s`;
}

/** The settings that an engine has no key for. */
export function containerOf(translation: Translation): Record<string, unknown> {
  const {
    cap_add: add,
    cap_drop: drop,
    read_only: isReadOnly,
    security_opt: options,
    stdin_open: stdin,
    tty,
  } = translation.service;
  const isConfined = options?.some((option) => /^no-new-privileges([:=]true)?$/.test(option));
  const securityContext = {
    ...((add ?? drop) && { capabilities: { add: add?.map(capabilityName), drop: drop?.map(capabilityName) } }),
    ...(isReadOnly && { readOnlyRootFilesystem: true }),
    ...(isConfined && { allowPrivilegeEscalation: false }),
  };
  const [postStart, preStop] = (['post_start', 'pre_stop'] as const).map((key) => {
    const [hook, second] = translation.service[key] ?? [];
    if (second ?? (hook && Object.keys(hook).length > 1))
      throw refusal(translation, key, 'can have only one hook in Kubernetes, with a command and nothing else');
    return hook && { exec: { command: hook.command.words } };
  });
  return {
    ...(Object.keys(securityContext).length && { securityContext }),
    ...((postStart ?? preStop) && { lifecycle: { postStart, preStop } }),
    ...(stdin && { stdin }),
    ...(tty && { tty }),
  };
}
