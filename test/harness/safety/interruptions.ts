import { down, find, gc, type Identity, targetOf, up } from '@slipway/core';
import { expect } from '@jest/globals';
import { type Seen, startProxy } from '../proxy.ts';
import { get, repository, uniqueRepo } from '../slipway.ts';
import { server } from './app.ts';
import { generic, namespaceOf, objectsOf, portsOf } from './holdings.ts';
import type { Installation } from './installation.ts';
import { expectWithNote } from '../../jest/extensions.ts';

export const OPERATIONS = ['create', 'update', 'teardown'] as const;
export const MISHAPS = ['killed after', 'refused at'] as const;
export const REMEDIES = ['up', 'down and gc', 'up with the old config', 'gc alone'] as const;

export interface Case {
  operation: (typeof OPERATIONS)[number];
  mishap: (typeof MISHAPS)[number];
  step: string;
  remedy: (typeof REMEDIES)[number];
}

type Version = 'old' | 'new';
const PROTOCOLS = { old: 'udp', new: 'tcp' };

/** Between the two, a pod rolls, a file, an engine and a port are swapped, and a ClusterRole stays. */
function checkout(version: Version) {
  const protocol = PROTOCOLS[version];
  const web = {
    ...server(version),
    ports: { http: 8080, dns: '5353/udp' },
    files: { '/etc/version': version },
    rbac: { clusterRules: [{ resources: ['nodes'], verbs: ['list'] }] },
  };
  const raw = { service: 'web', port: protocol === 'udp' ? 5353 : 8080, protocol };
  const engines = { web, [`only-${version}`]: { ...server(version), replicas: 0 } };
  return repository({ 'slipway.yaml': { engines, expose: { web: { service: 'web', port: 8080 }, raw } } });
}

/** Names each request so that it has the same name in another run. A renewal or a resumed watch has none. */
function stepNamer() {
  const counts = new Map<string, number>();
  return ({ method, path, isWatch, body }: Seen) => {
    const isShared = path.includes('/namespaces/edge/services/');
    const isHolding = path.includes('/leases') && body.includes('holderIdentity');
    const verb = isWatch ? 'WATCH' : isHolding ? 'CLAIM' : isShared && method !== 'GET' ? 'WRITE' : method;
    const name = `${verb} ${generic(isHolding ? path.replace(/\/slipway$/, '') : path)}`;
    const count = counts.set(name, (counts.get(name) ?? 0) + 1).get(name)!;
    return count === 1 ? name : isWatch || isHolding ? undefined : `${name} #${count}`;
  };
}

/** Runs operations through the CLI, interrupts them, and checks what the next command makes of that. */
export class Interruptions {
  readonly #own: Installation;
  readonly #folders = { old: checkout('old'), new: checkout('new') };
  /** What an environment holds that was deployed once, undisturbed. */
  readonly #expected: Partial<Record<Version, string[]>> = {};
  /** All that were used, for a last look once they have had time to go. */
  readonly namespaces: string[] = [];

  constructor(own: Installation) {
    this.#own = own;
  }

  /** The requests of each operation when nothing goes wrong. */
  async rehearse() {
    const [identity, fresh] = [this.#identity(), this.#identity()];
    const snapshot = async (version: Version, of: Identity) => {
      this.#expected[version] = await objectsOf(this.#own, targetOf(this.#own.confined, of).namespace);
    };
    const run = async (operation: Case['operation']) => {
      const { steps, exitCode, stderr } = await this.#run(operation, identity);
      expectWithNote(exitCode, stderr).toBe(0);
      return steps;
    };
    const [create] = await Promise.all([
      run('create'),
      up(this.#own.confined, { identity: fresh, directory: this.#folders.new }),
    ]);
    await Promise.all([snapshot('old', identity), snapshot('new', fresh)]);
    const [update] = await Promise.all([run('update'), down(this.#own.confined, fresh)]);
    return { create, update, teardown: await run('teardown') };
  }

  /** Returns whether the run got to the step: a few requests depend on timing. */
  async try({ operation, remedy, ...interruption }: Case) {
    const { confined } = this.#own;
    const identity = this.#identity();
    const { namespace, id } = targetOf(confined, identity);
    try {
      if (operation !== 'create') await up(confined, { identity, directory: this.#folders.old });
      const { isReached, stderr } = await this.#run(operation, identity, interruption);
      expectWithNote(stderr, 'a stack trace').not.toMatch(/^ +at /m);
      if (remedy.startsWith('up')) await this.#converge(identity, remedy === 'up' ? 'new' : 'old');
      if (remedy !== 'gc alone') await down(confined, identity);
      expect((await gc(confined, { repo: identity.repo, pullRequestState: async () => 'closed' })).problems).toEqual(
        [],
      );
      expectWithNote(await portsOf(this.#own, id), 'ports left').toEqual([]);
      const left = await namespaceOf(this.#own, namespace);
      expectWithNote(
        left && !left.metadata.deletionTimestamp ? namespace : undefined,
        'namespace left',
      ).toBeUndefined();
      return isReached;
    } finally {
      await down(confined, identity);
    }
  }

  async #converge(identity: Identity, version: Version) {
    const { confined } = this.#own;
    const { namespace, id } = targetOf(confined, identity);
    expect(await up(confined, { identity, directory: this.#folders[version] })).toMatchObject({ outcome: 'deployed' });
    const { status, endpoints } = (await find(confined, identity))!;
    expect({
      status,
      answer: (await get(endpoints.web!.url)).body.trim(),
      objects: await objectsOf(this.#own, namespace),
      ports: await portsOf(this.#own, id),
    }).toEqual({
      status: 'ready',
      answer: version,
      objects: this.#expected[version],
      ports: [PROTOCOLS[version].toUpperCase()],
    });
  }

  async #run(operation: Case['operation'], { repo }: Identity, at?: Pick<Case, 'step' | 'mishap'>) {
    await using proxy = await startProxy({ kubeconfig: this.#own.kubeconfig });
    const running = this.#own.run([operation === 'teardown' ? 'down' : 'up', '--repo', repo, '--pr', '1'], {
      cwd: this.#folders[operation === 'update' ? 'new' : 'old'],
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    const nameOf = stepNamer();
    const steps: string[] = [];
    proxy.intercept = (request) => {
      const step = nameOf(request);
      if (step) steps.push(step);
      if (!at || step !== at.step) return undefined;
      // A 400 is never tried again, so the failure reaches the code that made the request.
      return at.mishap === 'refused at' ? { status: 400 } : { after: () => running.kill('SIGKILL') };
    };
    const { exitCode, stderr } = await running;
    return { steps, exitCode, stderr: String(stderr), isReached: steps.includes(at?.step ?? '') };
  }

  #identity() {
    const identity = { repo: uniqueRepo('chaos'), pr: 1 };
    this.namespaces.push(targetOf(this.#own.confined, identity).namespace);
    return identity;
  }
}
