import type { Content } from './message.ts';

type Node = Record<string, unknown>;

// Node 22 and later have these, and the types for Node 20 do not.
const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): value is { rawJSON: string };
};
const LONG_NUMBER = /\d{16}/;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/** An id of more than 15 digits would be rounded. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' && LONG_NUMBER.test(context!.source!) ? rawJSON(context!.source!) : value;
}

function isNode(value: unknown): value is Node {
  return typeof value === 'object' && value !== null && !isRawJSON(value);
}

function childOf(node: unknown, key: string): unknown {
  return isNode(node) && Object.hasOwn(node, key) ? node[key] : undefined;
}

function put(node: Node, key: string, value: unknown): void {
  // An array takes only an index that it has, or one name could make it a billion long.
  if (Array.isArray(node) && !(/^\d+$/.test(key) && Object.hasOwn(node, key))) return;
  Object.defineProperty(node, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Undefined for a body that is no JSON object or array. */
export function jsonContent(bytes: Buffer): Content | undefined {
  const text = new TextDecoder().decode(bytes);
  let root: unknown;
  try {
    root = JSON.parse(text, LONG_NUMBER.test(text) ? keepDigits : undefined);
  } catch {
    return undefined;
  }
  if (!isNode(root)) return undefined;
  return {
    get(name) {
      const value = name.split('.').reduce(childOf, root);
      return value === undefined || value === null ? '' : typeof value === 'string' ? value : JSON.stringify(value);
    },
    set(name, value) {
      const keys = name.split('.');
      const last = keys.pop()!;
      let node = root as Node;
      for (const key of keys) {
        const child = childOf(node, key);
        if (isNode(child)) node = child;
        else put(node, key, (node = {}));
      }
      const old = childOf(node, last);
      const staysNumber = (typeof old === 'number' || isRawJSON(old)) && NUMBER.test(value);
      const staysBool = typeof old === 'boolean' && (value === 'true' || value === 'false');
      put(node, last, staysBool ? value === 'true' : staysNumber ? rawJSON(value) : value);
    },
    encode: () => Buffer.from(JSON.stringify(root)),
  };
}
