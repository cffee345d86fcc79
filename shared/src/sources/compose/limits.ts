import { isAllowedCapability, SHARED_NODES } from '../pod-security.ts';
import type { Service } from './model.ts';
import type { Translation } from './translation.ts';
import { REFUSED_KEYS, UNUSED_KEYS } from './unsupported.ts';

/** They serve a debugger or tune for speed, and a program runs without them. */
const OPTIONAL_CAPABILITIES = ['SYS_PTRACE', 'SYS_NICE', 'IPC_LOCK', 'SYS_RESOURCE'];

const WAY_OUT = 'Remove it, or leave the service out with "skip"';

export function capabilityName(written: string): string {
  return written.toUpperCase().replace(/^CAP_/, '');
}

/** Pod Security refuses DAC_READ_SEARCH. DAC_OVERRIDE, which every container has by default, lets it read the same files. */
export function addedCapabilities({ cap_add: written = [] }: Service): string[] {
  return written.map(capabilityName).map((name) => (name === 'DAC_READ_SEARCH' ? 'DAC_OVERRIDE' : name));
}

/** Refuses what can't work in a preview, and reports what a service runs without. */
export function checkService(translation: Translation): void {
  const { service, env, note, refuse } = translation;
  for (const [key, value] of Object.entries(service)) {
    if (!value || (Array.isArray(value) && !value.length)) continue;
    if (Object.hasOwn(REFUSED_KEYS, key)) refuse(key, `${REFUSED_KEYS[key]!}. ${WAY_OUT}`);
    else if (value === 'host' && key === 'pid') refuse(key, `is the host's. ${SHARED_NODES}. ${WAY_OUT}`);
    else if (Object.hasOwn(UNUSED_KEYS, key)) note(`"${key}" is left out: ${UNUSED_KEYS[key]}.`);
  }
  if (Object.keys(service.labels ?? {}).some((key) => !key.startsWith('traefik.')))
    note('"labels" is left out: nothing in a preview reads them.');
  const odd = Object.keys(env).find((key) => !/^[-.\w]+$/.test(key));
  if (odd !== undefined) {
    const shown = JSON.stringify(odd.replaceAll('\0', '').slice(0, 40));
    refuse('environment', `has a variable named ${shown}. A name may hold only letters, digits, "_", "-" and "."`);
  }
  checkPrivileges(translation);
  checkNetwork(translation);
  checkDeploy(translation);
}

function checkPrivileges({ service, note, refuse }: Translation): void {
  if (service.privileged) refuse('privileged', `gives it control of the host. ${SHARED_NODES}. ${WAY_OUT}`);
  for (const capability of addedCapabilities(service).filter((name) => !isAllowedCapability(name))) {
    if (OPTIONAL_CAPABILITIES.includes(capability))
      note(`the capability ${capability} is left out: the cluster does not give it.`);
    else refuse('cap_add', `asks for ${capability}. ${SHARED_NODES}. ${WAY_OUT}`);
  }
  for (const option of service.security_opt ?? []) {
    if (!option.startsWith('no-new-privileges'))
      note(`the security option ${option} is left out: the cluster decides this.`);
  }
}

function checkNetwork({ service: { network_mode: mode, networks = {} }, note, refuse }: Translation): void {
  const advice = 'Remove it, publish what it serves under "ports", and reach other services by name';
  if (mode === 'host') refuse('network_mode', `is the host's network. ${SHARED_NODES}. ${advice}`);
  else if (mode && !['bridge', 'default'].includes(mode))
    refuse(
      'network_mode',
      `is "${mode}", but in a preview each service has an address of its own on one network. ${advice}`,
    );
  if (Object.values(networks).some((network) => network.ipv4_address ?? network.ipv6_address))
    note('its fixed address is left out: reach it by name.');
}

function checkDeploy({ service, note, refuse }: Translation): void {
  const { mode, placement, resources } = service.deploy ?? {};
  if (resources?.reservations?.devices ?? resources?.reservations?.generic_resources)
    refuse('deploy', `reserves devices of the host. ${SHARED_NODES}. ${WAY_OUT}`);
  if (mode?.startsWith('global')) note('it runs once, not on every node.');
  if (placement) note('"deploy.placement" is left out: the cluster chooses its node.');
  if (resources?.limits?.pids) note('its limit on processes is left out: the cluster decides this.');
}
