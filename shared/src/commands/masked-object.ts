import { PROXY_CODE } from '../chains/placement/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { MASK, type Masker } from '../model/masker.ts';

/** An object as it may be shown: a Secret keeps only its keys, as does the proxy's bundle. */
export function maskObject(object: KubeObject, { hideSecrets }: Masker): KubeObject {
  const shown = JSON.parse(JSON.stringify(object), (_, value: unknown) =>
    typeof value === 'string' ? hideSecrets(value) : value,
  ) as KubeObject;
  delete shown.metadata.managedFields;
  delete shown.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  const isProxyCode = isType(object, TYPES.configMap) && object.metadata.name.startsWith(PROXY_CODE);
  const standIn = isType(object, TYPES.secret) ? MASK : isProxyCode && "(the code of Slipway's proxy)";
  for (const field of standIn ? ['data', 'stringData'] : []) {
    if (shown[field]) shown[field] = Object.fromEntries(Object.keys(shown[field]).map((key) => [key, standIn]));
  }
  return shown;
}
