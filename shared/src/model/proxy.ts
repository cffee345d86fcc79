// What the planner and the in-cluster proxy (proxy/ in the repository) agree on.
import type { PreviewAccess } from './access.ts';

/** Answers the kubelet's probes, and gives the counters as JSON. */
export const ADMIN_PORT = 15900;

/** Left alone, V8 spends 50 MB more on a larger heap and on compiling the HTTP parser again. */
export const NODE_FLAGS = ['--max-semi-space-size=4', '--heap-growing-percent=20', '--liftoff-only', '--no-maglev'];

/** Every HTTP listener answers it with a 200 itself, and asks for no token. It is for a load balancer's health check. */
export const HEALTH_PATH = '/.well-known/slipway-health';

export const TOKEN_PARAMETER = 'slipway_token';
export const TOKEN_HEADER = 'x-slipway-token';

/** The most entries that one of an element's lists or tables holds. */
export const MAX_ENTRIES = 10_000;

/** These describe one connection, and end at a proxy. */
export const HOP_HEADERS = [
  'connection',
  'keep-alive',
  'proxy-connection',
  'transfer-encoding',
  'upgrade',
  'http2-settings',
  'expect',
];

/** Which calls a chain covers. An empty one covers all. */
export interface Selector {
  verb?: string;
  /** An HTTP path, and all that is below it. */
  prefix?: string;
  /** The end of a gRPC path, in lower case. */
  rpc?: string;
}

/** AppNet's configs write `echo` for the method `Echo`, so case is ignored. */
export function matchesRpc(path: string, rpc: string): boolean {
  const lower = path.toLowerCase();
  return lower.endsWith(`/${rpc}`) || lower.endsWith(`.${rpc}`);
}

/** A scalar in a protobuf message: the numbers of the fields that lead to it, and its type. */
export interface ProtoField {
  numbers: number[];
  type: string;
  /** For an enum. */
  names?: Record<string, number>;
}

/** The fields that elements use in one direction of a gRPC method. Absent where that direction is a stream. */
export type ProtoMessage = Record<string, ProtoField>;

export type ProtoMethods = Record<string, { request?: ProtoMessage; reply?: ProtoMessage }>;

export type Scalar = string | number | boolean;
/** A state variable's value, or a collection's keys and values. */
export type Given = Scalar | [Scalar, Scalar][];

export interface ElementConfig {
  chain: string;
  name: string;
  code: string;
  given: [string, Given][];
  selector: Selector;
  /** By path. Absent without a .proto file. */
  methods?: ProtoMethods;
  needsRequestBody: boolean;
  /** `any` takes a body of any type, where `fields` takes only one that can have fields. */
  needsReplyBody?: 'fields' | 'any';
  /** Its resp only looks at the outcome, so it can wait for the end of a gRPC stream. */
  awaitsOutcome: boolean;
}

export interface Address {
  /** Default: the pod's own address for an upstream, and every address for a listener. */
  host?: string;
  port: number;
}

export interface ListenerConfig extends Address {
  upstream: Address;
  /** Keys of `ProxyConfig.elements`, in order. Without them, bytes pass unread. */
  elements?: string[];
  /** The host of `ProxyConfig.access` that it guards. */
  gate?: string;
}

export interface ProxyConfig {
  admin: Address;
  /** Listeners that name the same element share its state. */
  elements: Record<string, ElementConfig>;
  listeners: ListenerConfig[];
  access?: PreviewAccess;
}
