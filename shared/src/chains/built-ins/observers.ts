import * as z from 'zod';
import { oneOrMany } from '../../config/scalars.ts';
import { type BuiltIn, fieldName, headerName } from './built-in.ts';

export const logging: BuiltIn = z
  .strictObject({ headers: oneOrMany(headerName).default([]), fields: oneOrMany(fieldName).default([]) })
  .transform(({ headers, fields }) => {
    const details = [
      ...headers.map((name) => [name, `get_rpc_header(rpc, '${name}')`]),
      ...fields.map((name) => [name, `get(rpc, '${name}')`]),
    ].map(([name, value]) => `\n  details = details + ' ${name}=' + clip(${value}, 200)`);
    return {
      source: `
req(rpc):
  details = ''${details.join('')}
  set_metadata('details', details)
  set_metadata('start', current_time())
resp(rpc):
  took = int(1000 * time_diff(current_time(), get_metadata('start')))
  call = get(rpc, 'meta_method') + ' ' + clip(get(rpc, 'meta_path'), 500)
  log(call + ' ' + get(rpc, 'meta_code') + ' ' + str(took) + 'ms' + get_metadata('details'))
`,
      given: {},
    };
  });

const METRICS = `
req(rpc):
  set_metadata('start', current_time())
resp(rpc):
  count('milliseconds', 1000 * time_diff(current_time(), get_metadata('start')))
  match get(rpc, 'meta_status'):
    'success' =>
      count('successes')
    'failure' =>
      count('failures')
`;

export const metrics: BuiltIn = z.strictObject({}).transform(() => ({ source: METRICS, given: {} }));
