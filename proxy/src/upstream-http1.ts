import { type Duplex, Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { Call } from './call.ts';
import { endToEnd, errorReply, type Headers, Message } from './message.ts';
import { CANCELLED } from './statuses.ts';

export function unreachable(call: Call, error: Error): Message {
  if (call.isCancelled) return errorReply(call.isGrpc, CANCELLED, 'The client left.');
  const cause = (error as NodeJS.ErrnoException).code ?? error.message;
  return errorReply(call.isGrpc, 502, `Slipway's proxy got no answer from the server (${cause}).`);
}

/** Turns undici's events into a reply. One that comes in a single read, as most do, needs no stream. */
class Exchange implements Dispatcher.DispatchHandler {
  readonly #call: Call;
  readonly #resolve: (reply: Message) => void;
  #reply: Message | undefined;
  #chunks: Buffer[] = [];
  #stream: Readable | undefined;
  #isOver = false;

  constructor(call: Call, resolve: (reply: Message) => void) {
    this.#call = call;
    this.#resolve = resolve;
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#call.onCancel = () => controller.abort(new Error('The client left.'));
    if (this.#call.isCancelled) this.#call.onCancel();
  }

  onRequestUpgrade(_: Dispatcher.DispatchController, status: number, headers: Headers, socket: Duplex): void {
    socket.on('error', () => socket.destroy());
    this.#resolve(new Message(status, headers, socket));
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: Headers): void {
    if (status < 200) return;
    const reply = (this.#reply = new Message(status, endToEnd(headers)));
    void Promise.resolve().then(() => {
      if (this.#isOver) return;
      reply.body = this.#stream = new Readable({
        read: () => controller.resume(),
        destroy: (error, done) => {
          if (!this.#isOver) controller.abort(new Error('The reply is not wanted.'));
          done(error);
        },
      }).on('error', () => {});
      for (const chunk of this.#chunks.splice(0)) this.#stream.push(chunk);
      this.#resolve(reply);
    });
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.#stream) this.#chunks.push(chunk);
    else if (!this.#stream.push(chunk)) controller.pause();
  }

  onResponseEnd(_: Dispatcher.DispatchController, trailers: Headers): void {
    this.#isOver = true;
    const reply = this.#reply!;
    if (reply.headers.trailer) reply.trailers = trailers;
    if (this.#stream) return void this.#stream.push(null);
    reply.body = this.#chunks.length > 1 ? Buffer.concat(this.#chunks) : this.#chunks[0];
    this.#resolve(reply);
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error): void {
    this.#isOver = true;
    if (this.#stream) this.#stream.destroy(error);
    // A 304 may state the length of the body that it leaves out, which undici takes for a short one.
    else if (this.#reply?.status === 304) this.#resolve(this.#reply);
    else this.#resolve(unreachable(this.#call, error));
  }
}

/** With `upgrade`, a reply of 101 has the server's socket as its body. */
export function sendHttp1(pool: Dispatcher, call: Call, upgrade?: string): Promise<Message> {
  const { method, target: path, request } = call;
  return new Promise((resolve) => {
    // A connection carries one call at a time anyway. A blocking one costs a second pass over its queue.
    pool.dispatch(
      { method, path, headers: request.headers, body: request.body, upgrade, blocking: false },
      new Exchange(call, resolve),
    );
  });
}
