import { parseDuration } from '../../model/duration.ts';
import type { Engine } from '../../config/engine.ts';
import { isAllowedCapability } from '../pod-security.ts';
import { addedCapabilities, capabilityName } from './limits.ts';
import type { Service } from './model.ts';
import type { Translation } from './translation.ts';

const MEBIBYTE = 2 ** 20;

export function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / MEBIBYTE)}Mi`;
}

function seconds(duration: string): number {
  return /[1-9]/.test(duration) ? Math.ceil(parseDuration(duration, 'A duration') / 1000) : 0;
}

/** What the file tells a service to run, as one line. Empty where it runs its image's own command. */
export function commandLineOf({ entrypoint, command }: Service): string {
  return [entrypoint, command].flatMap((part) => part?.words ?? []).join(' ');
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
    ...((add ?? drop) && {
      capabilities: {
        add: add && addedCapabilities(translation.service).filter(isAllowedCapability),
        drop: drop?.map(capabilityName),
      },
    }),
    ...(isReadOnly && { readOnlyRootFilesystem: true }),
    ...(isConfined && { allowPrivilegeEscalation: false }),
  };
  const [postStart, preStop] = (['post_start', 'pre_stop'] as const).map((key) => {
    const [hook, second] = translation.service[key] ?? [];
    if (second ?? (hook && Object.keys(hook).length > 1))
      translation.refuse(key, 'can have only one hook in Kubernetes, with a command and nothing else');
    return hook && { exec: { command: hook.command.words } };
  });
  return {
    ...(Object.keys(securityContext).length && { securityContext }),
    ...((postStart ?? preStop) && { lifecycle: { postStart, preStop } }),
    ...(stdin && { stdin }),
    ...(tty && { tty }),
  };
}
