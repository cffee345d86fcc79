// Compares what real Helm leaves in a namespace with what Slipway leaves, as the API server holds both.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { paths } from '../cluster/layout.ts';
import { clusterEnv, kubectl, kubectlJson } from '../harness/cluster.ts';

const KINDS =
  'configmaps,secrets,services,serviceaccounts,persistentvolumeclaims,deployments,statefulsets,daemonsets,jobs,cronjobs,' +
  'roles,rolebindings,networkpolicies,ingresses,poddisruptionbudgets,horizontalpodautoscalers';
const NOT_OF_THE_CHART = /^(slipway|sh\.helm\.release|kube-root-ca|default$)/;
const SET_BY_THE_SERVER =
  /^status|^metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields)|deployment\.kubernetes\.io\/revision/;

/** Each object's fields by path, under `Kind/name`. */
type Snapshot = Map<string, Map<string, unknown>>;

/** The kinds and fields that docs/sources.md lists as changed. */
const documented = readFileSync(join(import.meta.dirname, '../../docs/sources.md'), 'utf8')
  .split('## Adapted to a preview')[1]!
  .split('\n## ')[0]!
  .split('\n')
  .flatMap((row) => [...(row.split('|')[1] ?? '').matchAll(/`([^`]+)`/g)].map(([, name]) => name!));

function isDocumented(difference: string): boolean {
  return documented.some((name) => {
    const pattern = name.replaceAll('.', '\\.').replaceAll('*', '.*');
    return new RegExp(/^[A-Z]\w+$/.test(name) ? `^${name}$` : `(^|\\.)${pattern}($|\\.)`).test(difference);
  });
}

async function snapshotOf(namespace: string): Promise<Snapshot> {
  const { items } = await kubectlJson<{ items }>('get', KINDS, '-n', namespace);
  const snapshot: Snapshot = new Map();
  for (const object of items) {
    const { name, ownerReferences, deletionTimestamp } = object.metadata;
    if (NOT_OF_THE_CHART.test(name) || ownerReferences || deletionTimestamp) continue;
    const fields = new Map<string, unknown>();
    const visit = (node: unknown, path: string): void => {
      if (SET_BY_THE_SERVER.test(path)) return;
      if (node && typeof node === 'object')
        return Object.entries(node).forEach(([key, child]) => visit(child, path ? `${path}.${key}` : key));
      const value = object.kind === 'Secret' && path.startsWith('data.') ? atob(String(node)) : node;
      fields.set(path, typeof value === 'string' ? value.replaceAll(namespace, 'NAMESPACE') : value);
    };
    visit(object, '');
    snapshot.set(`${object.kind}/${name}`, fields);
  }
  return snapshot;
}

/**
 * Real Helm, which installs every release in two namespaces. Where those two differ, a value is random: Slipway's need
 * not equal it, but must survive an upgrade wherever Helm's does.
 */
export class HelmOracle {
  readonly #namespaces = [0, 1].map(() => `helm-${randomBytes(4).toString('hex')}`);
  #before?: { helm: Snapshot; ours: Snapshot };

  async upgrade(release: string, chart: string, flags: string[] = []): Promise<void> {
    const env = { ...clusterEnv, KUBECACHEDIR: join(paths.state, 'kubectl-cache') };
    const args = ['upgrade', '--install', '--create-namespace', release, chart, ...flags];
    await Promise.all(this.#namespaces.map((namespace) => execa('helm', [...args, '-n', namespace], { env })));
  }

  /** How many objects Helm has, and each difference of this namespace that the docs don't list. */
  async compare(namespace: string): Promise<{ objects: number; unlisted: string[] }> {
    const [helm, twin, ours] = await Promise.all([...this.#namespaces, namespace].map(snapshotOf));
    const unlisted: string[] = [];
    for (const [key, fields] of ours) {
      const isKeptForReset = fields.has('metadata.annotations.slipway.dev/runs') && isDocumented('slipway.dev/runs');
      if (!helm.has(key) && !isKeptForReset) unlisted.push(`${key} is not Helm's`);
    }
    for (const [key, expected] of helm) {
      const [kind] = key.split('/');
      const actual = ours.get(key);
      if (!actual && !isDocumented(kind)) unlisted.push(`${key} is missing`);
      for (const path of actual ? new Set([...expected.keys(), ...actual.keys()]) : []) {
        const [value, ourValue] = [expected.get(path), actual.get(path)];
        const isRandom = value !== twin.get(key)?.get(path) && ourValue !== undefined;
        const [before, ourBefore] = [this.#before?.helm, this.#before?.ours].map((one) => one?.get(key)?.get(path));
        const isRight = isRandom ? before !== value || ourBefore === ourValue : value === ourValue;
        if (!isRight && !isDocumented(`${kind}.${path.replace(/\.\d+(?=\.|$)/g, '')}`))
          unlisted.push(`${key} ${path} is ${JSON.stringify(ourValue)}, and with Helm ${JSON.stringify(value)}`);
      }
    }
    this.#before = { helm, ours };
    return { objects: helm.size, unlisted };
  }

  async close(): Promise<void> {
    await kubectl('delete', 'namespace', ...this.#namespaces, '--ignore-not-found', '--wait=false');
  }
}
