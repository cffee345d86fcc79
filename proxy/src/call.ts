import { matchesRpc, type Selector } from '../../shared/src/model/proxy.ts';
import type { Message } from './message.ts';

let lastId = 0;

/** One request on its way through the proxy. */
export class Call {
  readonly id = ++lastId;
  readonly method: string;
  /** The path with its query. */
  target: string;
  readonly request: Message;
  readonly isGrpc: boolean;
  /** Seconds that the last element asked to wait. */
  wait = 0;
  /** What each element remembers from the request until the reply, by its number. */
  notes: unknown[][] | undefined = undefined;
  isCancelled = false;
  /** Stops whatever the call is waiting for. */
  onCancel: (() => void) | undefined = undefined;

  constructor(method: string, target: string, request: Message, isGrpc: boolean) {
    this.method = method;
    this.target = target;
    this.request = request;
    this.isGrpc = isGrpc;
  }

  get path(): string {
    const end = this.target.indexOf('?');
    return end < 0 ? this.target : this.target.slice(0, end);
  }

  get query(): string {
    return this.target.slice(this.path.length + 1);
  }

  cancel(): void {
    this.isCancelled = true;
    this.onCancel?.();
  }

  /** Waits as long as the last element asked, or until the client leaves. */
  pause(): Promise<void> {
    const milliseconds = this.isCancelled ? 0 : this.wait * 1000;
    this.wait = 0;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      const earlier = this.onCancel;
      this.onCancel = () => {
        clearTimeout(timer);
        earlier?.();
        resolve();
      };
    });
  }

  matches({ verb, prefix, rpc }: Selector): boolean {
    if (verb !== undefined && verb !== this.method) return false;
    if (prefix !== undefined) return `${this.path}/`.startsWith(`${prefix}/`);
    return rpc === undefined || (this.isGrpc && matchesRpc(this.path, rpc));
  }
}
