import { isAllowedCapability, SHARED_NODES } from '../pod-security.ts';
import { refusal, type Translation } from './translation.ts';
import { REFUSED_KEYS, UNUSED_KEYS } from './unsupported.ts';

export function capabilityName(written: string): string {
  return written.toUpperCase().replace(/^CAP_/, '');
}

/** Refuses what can't work in a preview, and reports what a service runs without. */
export function checkService(translation: Translation): void {
  const { service, note } = translation;
  for (const [key, value] of Object.entries(service)) {
    if (!value || (Array.isArray(value) && !value.length)) continue;
    if (Object.hasOwn(REFUSED_KEYS, key)) throw refusal(translation, key, REFUSED_KEYS[key]!);
    if (!Object.hasOwn(UNUSED_KEYS, key)) continue;
    if (value === 'host') throw refusal(translation, key, `is the host's. ${SHARED_NODES}`);
    note(`"${key}" is left out: ${UNUSED_KEYS[key]}.`);
  }
  if (service.privileged) throw refusal(translation, 'privileged', `gives it control of the host. ${SHARED_NODES}`);

  const mode = service.network_mode;
  if (mode === 'host')
    throw refusal(
      translation,
      'network_mode',
      `is the host's network. ${SHARED_NODES}. Use "ports", and reach other services by name`,
    );
  if (mode && !['bridge', 'default'].includes(mode)) {
    throw refusal(
      translation,
      'network_mode',
      `is "${mode}", but in a preview each service has an address of its own on one network`,
    );
  }
  const capability = service.cap_add?.map(capabilityName).find((name) => !isAllowedCapability(name));
  if (capability) throw refusal(translation, 'cap_add', `asks for ${capability}. ${SHARED_NODES}`);
  for (const option of service.security_opt ?? []) {
    if (option.endsWith('unconfined'))
      throw refusal(translation, 'security_opt', `asks for ${option}. ${SHARED_NODES}`);
    if (!option.startsWith('no-new-privileges'))
      note(`the security option ${option} is left out: the cluster decides this.`);
  }

  const { mode: spread, placement, resources } = service.deploy ?? {};
  if (resources?.reservations?.devices ?? resources?.reservations?.generic_resources) {
    throw refusal(translation, 'deploy', `reserves devices of the host. ${SHARED_NODES}`);
  }
  if (spread?.startsWith('global')) note('it runs once, not on every node.');
  if (placement) note('"deploy.placement" is left out: the cluster chooses its node.');
  if (resources?.limits?.pids) note('its limit on processes is left out: the cluster decides this.');
  if (Object.values(service.networks ?? {}).some((network) => network.ipv4_address ?? network.ipv6_address)) {
    note('its fixed address is left out: reach it by name.');
  }
}
