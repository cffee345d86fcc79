import * as z from 'zod';
import { reference } from '../../config/references.ts';
import { oneOrMany, text } from '../../config/scalars.ts';
import { MAX_ENTRIES } from '../../model/proxy.ts';
import { type BuiltIn, fieldName, headerName, type Recipe, seconds } from './built-in.ts';

const values = oneOrMany(text).refine(({ length }) => length <= MAX_ENTRIES, {
  error: `can hold ${MAX_ENTRIES} values at most`,
});

export const firewall: BuiltIn = z
  .strictObject({
    header: headerName.optional(),
    field: fieldName.optional(),
    allow: values.optional(),
    deny: values.optional(),
  })
  .refine(({ header, field }) => !header || !field, { error: 'takes "header" or "field", not both' })
  .refine(({ allow, deny }) => !allow !== !deny, { error: 'needs one of "allow" and "deny"' })
  .transform(({ header, field = 'meta_path', allow, deny }): Recipe => ({
    source: `
state:
  listed: Map<string, bool>
req(rpc):
  match get(listed, ${header ? `get_rpc_header(rpc, '${header}')` : `get(rpc, '${field}')`}):
    ${allow ? 'None' : 'Some(found)'} =>
      send(err('Blocked by the firewall.', 403), Up)
`,
    given: { listed: (allow ?? deny)!.map((value) => [value, true]) },
  }));

/** A reply may depend on these, so calls that differ in one never share it. */
const VARYING = ['host', 'authorization', 'cookie', 'accept', 'accept-encoding', 'accept-language', 'origin'];

const cacheSource = (headers: string[]): string => `
state:
  ttl: float
  replies: Map<string, <Reply, Instant>>
req(rpc):
  match get(rpc, 'meta_method') == 'GET' or get(rpc, 'meta_protocol') == 'grpc':
    false =>
      send(rpc, Down)
  match get_rpc_header(rpc, 'range') != '' or get_rpc_header(rpc, 'sec-websocket-key') != '':
    true =>
      send(rpc, Down)
  match digest(rpc):
    Some(body) =>
      key = body + get(rpc, 'meta_path') + '?' + get(rpc, 'meta_query')
${headers.map((name) => `      key = key + ' ${name}: ' + get_rpc_header(rpc, '${name}')`).join('\n')}
      match get(replies, key):
        Some(entry) =>
          (kept, since) = entry
          match time_diff(current_time(), since) < ttl:
            true =>
              count('hits')
              send(kept, Up)
      count('misses')
      set_metadata('key', key)
resp(rpc):
  key = get_metadata('key')
  isShared = get_rpc_header(rpc, 'set-cookie') == '' and not contains(get_rpc_header(rpc, 'cache-control'), 'no-store')
  match key != '' and isShared and get(rpc, 'meta_code') == '200':
    true =>
      match reply(rpc):
        Some(kept) =>
          set(replies, key, (kept, current_time()))
`;

export const cache: BuiltIn = z
  .strictObject({ ttl: seconds.default(60), headers: oneOrMany(headerName).default([]) })
  .transform(({ ttl, headers }) => ({ source: cacheSource([...VARYING, ...headers]), given: { ttl } }));

const additions = z.record(headerName, text).default({});
const removals = oneOrMany(headerName).default([]);

export const headerRewrite: BuiltIn = z
  .strictObject({ set: additions, remove: removals, setInReply: additions, removeInReply: removals })
  .refine((rules) => Object.values(rules).some((rule) => Object.keys(rule).length), {
    error: 'needs one of "set", "remove", "setInReply" and "removeInReply"',
  })
  .transform(({ set, remove, setInReply, removeInReply }): Recipe => {
    const given: Recipe['given'] = {};
    const section = (name: string, added: Record<string, string>, removed: string[]): string[] => [
      `${name}(rpc):`,
      ...removed.map((header) => `  delete_rpc_header(rpc, '${header}')`),
      ...Object.entries(added).map(([header, value], index) => {
        given[name + index] = value;
        return `  set_rpc_header(rpc, '${header}', ${name + index})`;
      }),
    ];
    const sections = [...section('req', set, remove), ...section('resp', setInReply, removeInReply)];
    return {
      source: ['state:', ...Object.keys(given).map((name) => `  ${name}: string`), ...sections].join('\n'),
      given,
    };
  });

function cipher(direction: 'encrypt' | 'decrypt'): BuiltIn {
  return z
    .strictObject({ field: fieldName.default('body'), key: text.default(reference('generated.slipway-chains')) })
    .transform(({ field, key }) => ({
      source: `
state:
  key: string
req(rpc):
  set(rpc, '${field}', ${direction}(get(rpc, '${field}'), key))
`,
      given: { key },
    }));
}

export const encrypt = cipher('encrypt');
export const decrypt = cipher('decrypt');
