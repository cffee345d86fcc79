import { EventEmitter, once } from 'node:events';
import type { KubeClient } from '../../kube/client.ts';
import { TYPES } from '../../kube/resources.ts';
import type { Service } from '../../kube/services.ts';
import { watch } from '../../kube/watch.ts';
import { type EndpointSlice, isPublished, type ServiceChange, serviceNameOf } from './service-changes.ts';

/** A namespace's EndpointSlices, from which the router, kube-proxy and the cluster's DNS all learn of pods. */
export class EndpointSlices {
  readonly #slices = new Map<string, EndpointSlice>();
  readonly #changedAt = new Map<string | undefined, number>();
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(client: KubeClient, namespace: string) {
    const onChange = (slice: EndpointSlice, isDeleted: boolean): void => {
      if (isDeleted) this.#slices.delete(slice.metadata.name);
      else this.#slices.set(slice.metadata.name, slice);
      this.#changedAt.set(serviceNameOf(slice), Date.now());
      this.#events.emit('change');
    };
    const onList = (slices: EndpointSlice[]): void => {
      this.#slices.clear();
      for (const slice of slices) onChange(slice, false);
    };
    // If they can't be watched, the wait for them runs to its limit.
    watch(client, { ...TYPES.endpointSlice, namespace }, { onList, onChange }).catch(() => {});
  }

  /** `changes` is asked afresh each time, since a pod may come or go meanwhile. */
  async whenPublished({ signal }: KubeClient, changes: () => ServiceChange[]): Promise<void> {
    while (!changes().every((change) => isPublished(change, [...this.#slices.values()]))) {
      await once(this.#events, 'change', { signal });
    }
  }

  /** When the Service's endpoints last changed, by this machine's clock. */
  changedAt({ metadata }: Service): number {
    return this.#changedAt.get(metadata.name) ?? Date.now();
  }
}
