import type { Spec, SpecRequest } from '../config/spec.ts';
import type { ImageInspector } from '../images/inspector.ts';
import { addCompose } from './compose/load.ts';

export { discoverSources } from './discover.ts';

/** Turns Compose services into engines. The other sources need the cluster, so `renderSources` reads them later. */
export async function loadSources(spec: Spec, request: SpecRequest, inspector: ImageInspector): Promise<Spec> {
  let loaded = spec;
  for (const [index, source] of spec.sources.entries()) {
    if (!source.compose) continue;
    loaded = await addCompose(loaded, source, spec.where(['sources', index]), request, inspector);
  }
  return loaded;
}
