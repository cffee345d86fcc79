import type { Settings } from '../config/settings.ts';
import { checkedPrefix, parseImage } from '../images/reference.ts';
import type { UpRequest } from './requests.ts';

/** Where a run's built images go, if anywhere. */
export function prefixOf({ registry, building }: UpRequest, settings: Settings): string | undefined {
  const written = registry || process.env.SLIPWAY_REGISTRY || settings.registry || building?.defaultRegistry;
  return written && checkedPrefix(written);
}

export function hostOf(prefix: string): string {
  return parseImage(`${prefix}/image`).registry;
}

/** The registries that the operator has named, for pushes or with a login. */
export function operatorsRegistries(request: UpRequest, settings: Settings): string[] {
  const prefix = prefixOf(request, settings);
  return [...Object.keys({ ...settings.pullLogins, ...request.building?.logins }), ...(prefix ? [hostOf(prefix)] : [])];
}
