import path from 'node:path';
import type { Checkout } from '../../config/checkout.ts';
import { readDocument } from '../../config/document.ts';
import { ReferenceResolver } from '../../config/resolver.ts';
import { settingsSchema } from '../../config/settings.ts';
import { DEFAULT_SYSTEM_NAMESPACE } from '../../kube/cluster.ts';
import { slugOf, targetOf } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { builtInResource } from '../../kube/resources.ts';
import { SlipwayError } from '../../model/errors.ts';
import { planRevision } from '../../plan/plan.ts';
import { planEndpoints } from '../../routing/endpoints.ts';
import { adaptObjects } from '../../sources/adapt/adapt.ts';
import { findOmissions } from '../../sources/adapt/omissions.ts';
import { loadSpec } from '../../sources/spec.ts';
import { SURVEY_NAMESPACE } from '../../sources/survey.ts';

/** How a config fares as a first pull request, on an installation with default settings. */
export interface Trial {
  /** Why it doesn't plan, if it doesn't. */
  problem?: string;
  engines: string[];
  endpoints: string[];
  builds: string[];
  notes: string[];
}

/** Plans a config with no cluster. `objects` are those of its chart, overlay or manifests. */
export async function tryConfig(checkout: Checkout, config: string, objects: KubeObject[] = []): Promise<Trial> {
  const identity = { repo: `owner/${slugOf(path.basename(checkout.root), 60)}`, pr: 1 };
  const systemNamespace = DEFAULT_SYSTEM_NAMESPACE;
  const target = { ...targetOf({ systemNamespace }, identity), namespace: SURVEY_NAMESPACE };
  const settings = settingsSchema.parse({ salt: '0'.repeat(32), exposure: { domain: 'preview.example.com' } });
  const facts = { target, commit: { sha: '0'.repeat(40) }, settings, systemNamespace, hasDefaultStorage: true };
  const secrets = { supplied: {}, kept: {}, seed: 'trial' };
  try {
    const request = { identity, commit: facts.commit, directory: checkout.root };
    const spec = await loadSpec(request, target, { checkout, document: readDocument(config, 'slipway.yaml') });
    const endpoints = planEndpoints(spec, target, settings, {});
    const context = { ...facts, valueOf: new ReferenceResolver(spec, secrets, endpoints).resolve };
    const options = {
      ...context,
      engines: Object.keys(spec.engines),
      allowed: [],
      exposed: [],
      secrets: new Set<string>(),
    };
    // Only a cluster can say which custom kinds it serves.
    const omitted = findOmissions(objects, settings);
    const known = objects
      .filter((object) => builtInResource(object) ?? omitted.has(object))
      .map((object) => ({ object: structuredClone(object) }));
    const adapted = await adaptObjects(known, options, { resource: async (type) => builtInResource(type) });
    const rendered = { ...adapted, chains: [], exposure: {}, secrets: { kept: {}, masks: [] } };
    const { builds } = planRevision({ ...facts, spec, rendered, claims: {}, endpoints, secrets, previous: {} });
    return { engines: Object.keys(spec.engines), endpoints: Object.keys(endpoints), builds, notes: spec.notes };
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    return { problem: error.message, engines: [], endpoints: [], builds: [], notes: [] };
  }
}
