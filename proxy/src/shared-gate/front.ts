import {
  CHECK_AGENT,
  type GatedPreview,
  type GateRoute,
  HOLD,
  REVISION_HEADER,
  type SharedGateConfig,
} from '../../../shared/src/model/shared-gate.ts';
import { Guard } from '../access/guard.ts';
import { OwnHost } from '../access/own-host.ts';
import { isPageLoad } from '../access/page.ts';
import type { Call } from '../call.ts';
import { errorReply, Message } from '../message.ts';
import type { Send } from '../relay.ts';
import { type Destination, Upstream } from '../upstream.ts';
import type { Controller } from './controller.ts';
import type { Directory } from './directory.ts';
import { routeFor } from './match.ts';
import { causeOf, gone, PROGRESS_HEADER, progressReply, unavailable, wakingPage } from './pages.ts';
import type { Preview } from './preview.ts';
import { WaitingRoom } from './waiting-room.ts';

/** A call whose preview and route are known. */
interface Visit {
  call: Call;
  send: Send;
  preview: Preview;
  route: GateRoute;
}

const FIRST_LOOK_MS = 5_000;

const chosen = new WeakMap<Call, Upstream>();

/** A listener sends every call to one destination, which here is the pod that was chosen for that call. */
export const toChosenPod: Destination = {
  sendHttp1: (call, upgrade) => chosen.get(call)!.sendHttp1(call, upgrade),
  sendHttp2: (call) => chosen.get(call)!.sendHttp2(call),
};

/** Takes each request through its steps: find the preview, check access, note the use, wake, and send on. */
export class Front {
  readonly #directory: Directory;
  readonly #controller: Controller;
  readonly #ownHost: OwnHost;
  readonly #ownHostname: string;
  readonly #guards = new WeakMap<GatedPreview, Map<string, Guard>>();
  readonly #room = new WaitingRoom();

  constructor(config: SharedGateConfig, directory: Directory, controller: Controller) {
    this.#directory = directory;
    this.#controller = controller;
    this.#ownHost = new OwnHost(config, (hostname) => directory.find(hostname)?.plan.access);
    this.#ownHostname = new URL(config.url).hostname;
  }

  /** `isFallback` says that the call came by the route for the whole domain. */
  async handle(call: Call, send: Send, isFallback: boolean): Promise<Message> {
    const hostname = hostnameOf(call);
    if (hostname === this.#ownHostname) return this.#ownHost.handle(call);
    const preview = this.#directory.find(hostname);
    const routes = preview?.plan.routes[hostname];
    if (isCheck(call)) {
      // A deploy would take any other answer for a sign that the host's own route is in place.
      if (isFallback && !(routes && preview.plan.usesFallback)) return unavailable(call, 'This host has no route.');
      const revision = call.request.header(REVISION_HEADER);
      if (revision && !(routes && hasCaughtUp(preview, routes, revision)))
        return unavailable(call, 'The gate has yet to see this revision.');
    }
    if (!routes) return gone(call);
    const route = routeFor(routes, call.path);
    if (!route) return errorReply(call.isGrpc, 404, 'This preview has nothing at this path.');

    const visit = { call, send, preview, route };
    return this.#guardOf(preview, hostname).handle(call, {
      forward: () => (isOwn(call) ? answerOwn(visit) : preview.use.during(this.#serve(visit))),
      preflight: () => passPreflight(visit),
    });
  }

  #guardOf({ plan }: Preview, hostname: string): Guard {
    let guards = this.#guards.get(plan);
    if (!guards) this.#guards.set(plan, (guards = new Map()));
    if (!guards.has(hostname)) guards.set(hostname, new Guard(plan.access, hostname, this.#ownHost));
    return guards.get(hostname)!;
  }

  async #serve(visit: Visit): Promise<Message> {
    const { call, preview } = visit;
    const look = (): ReturnType<typeof destinationOf> => {
      const destination = destinationOf(visit);
      if (!destination && preview.isDormant && preview.state !== 'waking') this.#controller.wake(preview);
      return destination;
    };
    // A browser waits only for the gate's first look at the pods. After that it gets the page.
    const lookForPage = (): ReturnType<typeof destinationOf> =>
      look() ?? (preview.isDormant || preview.pods.isLoaded ? 'down' : undefined);
    const find = isPageLoad(call) ? lookForPage : look;

    const found = find() ?? (await this.#room.hold(preview, call, find));
    if (found instanceof Upstream) return sendTo(found, visit);
    if (found === 'gone') return gone(call);
    if (found === 'full') return unavailable(call, 'Too many requests are waiting for a preview to start.');
    if (isPageLoad(call)) return wakingPage(preview);
    return unavailable(call, `${found === 'late' ? `No answer in ${HOLD.seconds} s. ` : ''}${causeOf(preview)}`);
  }
}

/** A pod to send the call to, or why there will be none, or nothing if that is worth waiting for. */
function destinationOf({ call, preview, route }: Visit): Upstream | 'gone' | 'down' | undefined {
  // A deploy may have changed the host's routes, or taken the host away, while the call was held.
  const routes = preview.plan.routes[hostnameOf(call)];
  const current = routes?.includes(route) ? route : routes && routeFor(routes, call.path);
  if (preview.isGone || !current) return 'gone';
  if (preview.state === 'stopped') return 'down';
  if (preview.isDormant) return undefined;
  const { pods } = preview;
  return pods.next(current) ?? (pods.isLoaded && preview.state === 'awake' ? 'down' : undefined);
}

function sendTo(upstream: Upstream, { call, send }: Visit): Promise<Message> {
  chosen.set(call, upstream);
  return send(call);
}

/** Anybody may send one, so it wakes nothing, and waits only for the gate's first look at the pods. */
function passPreflight(visit: Visit): Promise<Message> | undefined {
  const { call, preview } = visit;
  const pass = (): Promise<Message> | undefined => {
    const found = destinationOf(visit);
    return found instanceof Upstream ? sendTo(found, visit) : undefined;
  };
  if (preview.isDormant || preview.pods.isLoaded) return pass();
  return preview.nextChange(FIRST_LOOK_MS).then(() => pass() ?? unavailable(call, 'This preview is not ready.'));
}

/** Slipway's checks and the waking page's questions are no use, so they neither wake a preview nor wait for one. */
async function answerOwn(visit: Visit): Promise<Message> {
  const { call, preview } = visit;
  const found = destinationOf(visit);
  if (found === 'gone') return gone(call);
  if (isCheck(call)) return found instanceof Upstream ? sendTo(found, visit) : unavailable(call, causeOf(preview));
  return found instanceof Upstream ? new Message(204, { 'cache-control': 'no-store' }) : progressReply(preview);
}

/** Whether the next request for these routes will reach a pod of this revision. */
function hasCaughtUp({ plan, pods, isDormant }: Preview, routes: GateRoute[], revision: string): boolean {
  const templates = new Map<string | undefined, string>(plan.sleepers.map(({ name, template }) => [name, template]));
  const leadsToOldPod = (route: GateRoute): boolean =>
    pods
      .behind(route)
      .some(({ state, workload, template }) => state === 'ready' && (templates.get(workload) ?? template) !== template);
  const isCurrent = plan.revision === revision && !isDormant && pods.isLoaded;
  return isCurrent && routes.every((route) => pods.next(route) && !leadsToOldPod(route));
}

function isOwn(call: Call): boolean {
  return isCheck(call) || PROGRESS_HEADER in call.request.headers;
}

function isCheck({ request }: Call): boolean {
  return request.headers['user-agent'] === CHECK_AGENT;
}

function hostnameOf({ request }: Call): string {
  return request
    .header('host')
    .replace(/\.?(:\d*)?$/, '')
    .toLowerCase();
}
