import { Readable } from 'node:stream';
import { prepareToSend } from './body.ts';
import type { Call } from './call.ts';
import type { RunningElement } from './element.ts';
import { errorReply, type Message } from './message.ts';
import { CANCELLED } from './statuses.ts';

/** Sends a call on. It never rejects: a failure is a reply. */
export type Send = (call: Call) => Promise<Message>;

/** What a listener does with a call, given the way on. */
export type Handler = (call: Call, send: Send) => Promise<Message>;

/**
 * Takes a call through the elements in order, and its reply back through those that passed it on. They see a reply
 * whatever happens, also when the server is down or the client has left, so what they count as pending comes down.
 */
export async function relay(all: RunningElement[], call: Call, send: Send): Promise<Message> {
  const { request } = call;
  const passed: RunningElement[] = [];
  let reply: Message | undefined;
  for (const element of all) {
    if (!call.matches(element.config.selector)) continue;
    if (element.config.needsRequestBody && !request.whole) reply = await element.read(call, request);
    reply ??= element.request(call);
    if (call.wait) await call.pause();
    if (reply) break;
    passed.push(element);
    if (call.isCancelled) break;
  }
  if (!reply) {
    prepareToSend(request);
    reply = call.isCancelled ? errorReply(call.isGrpc, CANCELLED, 'The client left.') : await send(call);
  }

  for (let element = passed.pop(); element; element = passed.pop()) {
    if (element.config.needsReplyBody && !reply.whole) reply = replace(reply, await element.read(call, reply));
    if (element.config.awaitsOutcome && call.isGrpc && reply.body instanceof Readable)
      awaitOutcome(element, call, reply);
    else reply = replace(reply, element.reply(call, reply));
    if (call.wait) await call.pause();
  }
  prepareToSend(reply);
  return reply;
}

function replace(reply: Message, other: Message | undefined): Message {
  if (other && reply.body instanceof Readable) reply.body.destroy();
  return other ?? reply;
}

/** gRPC states its outcome after the body. */
function awaitOutcome(element: RunningElement, call: Call, reply: Message): void {
  const body = reply.body as Readable;
  const tell = (): void => {
    body.off('end', tell).off('close', tell);
    const status = call.isCancelled ? CANCELLED : 502;
    element.reply(
      call,
      reply.trailers || reply.status !== 200 ? reply : errorReply(true, status, 'The reply broke off.'),
    );
  };
  if (body.destroyed) tell();
  else body.on('end', tell).on('close', tell);
}
