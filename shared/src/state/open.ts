import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { ConflictError, InputError, NotFoundError } from '../model/errors.ts';
import { NAMESPACE_PREFIX, type Target, targetOf } from '../kube/names.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL } from '../kube/labels.ts';
import type { Settings } from '../config/settings.ts';
import { readSettings } from './settings.ts';
import { checkFormat } from './format.ts';
import {
  describeStored,
  type EnvironmentRecord,
  isEnvironment,
  type Namespace,
  plainRecordOf,
  recordOf,
} from './record.ts';
import { decodeState, fetchState, type StoredState } from './stored.ts';

export interface Located {
  target: Target;
  namespace: Namespace;
}

export interface Opened extends Located {
  record: EnvironmentRecord;
  /** As its record has it, whatever its health. */
  environment: Environment;
  settings: Settings;
  state: StoredState;
}

export function namespaceOf(cluster: Cluster, ref: EnvironmentRef): string {
  if (typeof ref !== 'string') return targetOf(cluster, ref).namespace;
  if (!/^[a-z0-9][-a-z0-9]{0,54}$/.test(ref)) throw notFound(ref);
  return NAMESPACE_PREFIX + ref;
}

/** The environment's Namespace, if there is one. A look-alike of the same name is an error, never a match. */
export async function locate(cluster: Cluster, ref: EnvironmentRef): Promise<Located | undefined> {
  const name = namespaceOf(cluster, ref);
  const namespace = await cluster.client.get<Namespace>({ ...TYPES.namespace, name });
  if (!namespace) return undefined;
  const target = typeof ref === 'string' ? targetIn(namespace) : targetOf(cluster, ref);
  if (
    !isEnvironment(namespace, cluster.systemNamespace) ||
    namespace.metadata.labels?.[LABEL.environment] !== target.id
  ) {
    throw new ConflictError(
      `The namespace ${name} exists but does not belong to this environment, so Slipway leaves it alone.`,
    );
  }
  checkFormat(namespace, target.name);
  return { target, namespace };
}

export async function locateExisting(cluster: Cluster, ref: EnvironmentRef): Promise<Located> {
  const located = await locate(cluster, ref);
  if (!located) throw notFound(ref);
  return located;
}

function targetIn(namespace: Namespace): Target {
  const name = namespace.metadata.name.slice(NAMESPACE_PREFIX.length);
  const id = namespace.metadata.labels?.[LABEL.environment] ?? '';
  return {
    identity: plainRecordOf(namespace).identity,
    id,
    name,
    namespace: namespace.metadata.name,
    slug: name.replace(/-\w+$/, ''),
  };
}

/** An environment with its stored state, for reading, in one round trip. */
export async function openEnvironment(cluster: Cluster, ref: EnvironmentRef): Promise<Opened> {
  // A confined credential has no rights in a namespace that is missing, or not yet or no longer set up.
  const reading = fetchState(cluster.client, { namespace: namespaceOf(cluster, ref) }).catch(ignoring(403));
  const [located, settings, secret] = await Promise.all([locateExisting(cluster, ref), readSettings(cluster), reading]);
  const state = decodeState(cluster, secret, located.target, settings);
  const record = recordOf(located.namespace, settings);
  return { ...located, record, environment: describeStored({ ...located, record }), settings, state };
}

export function checkEngine({ name, engines }: Environment, engine: string): void {
  const names = engines.map((each) => each.name);
  if (!names.includes(engine)) throw new InputError(`${name} has no engine "${engine}". It has: ${names.join(', ')}.`);
}

function notFound(ref: EnvironmentRef): NotFoundError {
  const what =
    typeof ref === 'string' ? ref : [ref.repo + (ref.pr ? `#${ref.pr}` : ''), ref.name].filter(Boolean).join(' ');
  return new NotFoundError(`There is no environment ${what}.`);
}
