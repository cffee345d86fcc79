import { EventEmitter } from 'node:events';
import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { ANNOTATION } from '../../../shared/src/kube/labels.ts';
import type { KubeObject } from '../../../shared/src/kube/object.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import { parseDuration } from '../../../shared/src/model/duration.ts';
import {
  type GatedPreview,
  type GateState,
  type SharedGateConfig,
  sleepRuleOf,
} from '../../../shared/src/model/shared-gate.ts';
import { gateNotesOf, unsealForGate } from '../../../shared/src/state/gate-notes.ts';
import { Pods } from './pods.ts';
import { Use } from './use.ts';

/** A preview's pods are watched until nothing has asked for them for this long. */
const WATCH_PODS_MS = 5 * 60_000;

/**
 * What the gate knows of one preview. All that must outlive the gate is on the Namespace. It emits `change` when that
 * or a pod changes.
 */
export class Preview extends EventEmitter<{ change: [] }> {
  readonly client: KubeClient;
  readonly namespace: string;
  readonly uid: string;
  readonly use = new Use();
  plan!: GatedPreview;
  state!: GateState;
  isGone = false;
  /** Set between the decision to stop it and the Namespace's saying so, so that no request slips in. */
  isAboutToStop = false;
  /** Whether a request has asked for a wake that has not begun yet. */
  isWanted = false;
  /** The sleepers that this wake has started. */
  readonly started = new Set<string>();
  readonly #config: SharedGateConfig;
  readonly #removed = new AbortController();
  #version = 0n;
  #sealed?: string;
  #pods?: Pods;
  #podsAskedAt = 0;

  /** Throws if the Namespace holds nothing that the gate can read. */
  constructor(client: KubeClient, config: SharedGateConfig, namespace: KubeObject) {
    super();
    this.setMaxListeners(0);
    this.client = client.with(this.#removed.signal);
    this.namespace = namespace.metadata.name;
    this.uid = namespace.metadata.uid!;
    this.#config = config;
    this.update(namespace);
  }

  /** The reply to a write can overtake the watch, so an older Namespace is passed over. */
  update(namespace: KubeObject): void {
    const { resourceVersion, annotations } = namespace.metadata;
    if (BigInt(resourceVersion!) <= this.#version) return;
    const sealed = annotations?.[ANNOTATION.gate] ?? '';
    if (!this.plan || sealed !== this.#sealed) {
      this.plan = unsealForGate(sealed, this.#config.key, this.namespace);
      const { sleepAfter } = sleepRuleOf(this.plan, this.#config.sleepAfter);
      this.use.sleepAfter = sleepAfter ? parseDuration(sleepAfter, 'sleepAfter') : Infinity;
      this.use.restartClock(Math.min(Date.parse(this.plan.updatedAt), Date.now()));
    }
    const { state = 'deploying', usedAt = '' } = gateNotesOf(namespace);
    // A deploy or a wake may take longer than the idle time, which counts from its end.
    if (this.state && this.state !== state) this.use.restartClock(Date.now());
    if (state !== 'asleep' && state !== 'stopping') this.isWanted &&= this.isAboutToStop;
    if (state !== 'waking') this.started.clear();
    this.use.notedAt = Date.parse(usedAt) || 0;
    this.state = state;
    this.#sealed = sealed;
    this.#version = BigInt(resourceVersion!);
    this.emit('change');
  }

  remove(): void {
    this.isGone = true;
    this.#removed.abort();
    this.#pods?.close();
    this.emit('change');
  }

  /** Whether its workloads are stopped, or on their way down or up. */
  get isDormant(): boolean {
    return this.isAboutToStop || (this.state !== 'awake' && this.state !== 'deploying');
  }

  /** The first use starts a watch. */
  get pods(): Pods {
    this.#podsAskedAt = Date.now();
    return (this.#pods ??= new Pods(this.client, this.namespace, () => this.emit('change')));
  }

  /** So the gate's memory and watches grow with the previews in use, and not with all. */
  forgetUnusedPods(): void {
    if (Date.now() - this.#podsAskedAt < WATCH_PODS_MS) return;
    this.#pods?.close();
    this.#pods = undefined;
  }

  async annotate(annotations: Record<string, string>, client = this.client): Promise<void> {
    const metadata = { uid: this.uid, annotations };
    this.update(await client.patch({ ...TYPES.namespace, name: this.namespace }, { metadata }));
  }

  /** Resolves at the next change, or after this many milliseconds. */
  nextChange(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.off('change', done);
        resolve();
      };
      const timer = setTimeout(done, milliseconds);
      this.on('change', done);
    });
  }
}
