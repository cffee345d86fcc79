import type { ChainCounters } from '../../shared/src/model/environment.ts';
import { readReply, readRequest } from './body.ts';
import type { Call } from './call.ts';
import type { ElementConfig, Given } from '../../shared/src/model/proxy.ts';
import { Library, type Runtime } from './library.ts';
import { errorReply, type Message } from './message.ts';
import { StatusError } from './statuses.ts';

type Section = (call: Call, message: Message) => Message | undefined;
type Factory = (library: Library, given: Map<string, Given>) => { req: Section; resp: Section };

/** A running element, with its state and its counters. A section's result is the reply that it gave, if any. */
export class RunningElement {
  readonly config: ElementConfig;
  readonly #library: Library;
  readonly #req: Section;
  readonly #resp: Section;
  #calls = 0;
  #dropped = 0;
  #errors = 0;

  constructor(config: ElementConfig, runtime: Runtime, number: number) {
    this.config = config;
    this.#library = new Library(config, runtime, number);
    // The compiler wrote this code, and the element's own text is in it only as JSON strings and numbers.
    const create = new Function('r', 'given', config.code) as Factory;
    ({ req: this.#req, resp: this.#resp } = create(this.#library, new Map(config.given)));
  }

  request(call: Call): Message | undefined {
    this.#calls++;
    return this.#run(this.#req, call, call.request);
  }

  reply(call: Call, reply: Message): Message | undefined {
    return this.#run(this.#resp, call, reply);
  }

  /** Reads the message's body where it can be had. Gives a reply if that failed. */
  async read(call: Call, message: Message): Promise<Message | undefined> {
    if (call.isGrpc && !this.#library.protoOf(call, message)) return undefined;
    try {
      await (message === call.request ? readRequest(call) : readReply(call, message, this.config.needsReplyBody!));
      return undefined;
    } catch (error) {
      if (message === call.request) this.#calls++;
      return this.#fail(call, error);
    }
  }

  counters(): ChainCounters {
    return {
      chain: this.config.chain,
      element: this.config.name,
      calls: this.#calls,
      dropped: this.#dropped,
      errors: this.#errors,
      values: Object.fromEntries(this.#library.counts),
    };
  }

  #run(section: Section, call: Call, message: Message): Message | undefined {
    this.#library.steps = 0;
    try {
      const reply = section(call, message);
      if (!reply) return undefined;
      this.#dropped++;
      // The element may keep this reply, and the elements before it may change it.
      return reply.copy();
    } catch (error) {
      return this.#fail(call, error);
    }
  }

  #fail(call: Call, error: unknown): Message {
    this.#errors++;
    const text = `The element ${this.config.name} stopped this call. ${(error as Error).message}`;
    if (!(error instanceof StatusError)) this.#library.log(text);
    return errorReply(call.isGrpc, error instanceof StatusError ? error.status : 500, text);
  }
}
