import * as z from 'zod';
import { amountOf } from '../../kube/quantity.ts';
import { integer, quantity, text } from '../../config/scalars.ts';
import { type BuiltIn, percent, seconds } from './built-in.ts';

const FAULT = `
state:
  percent: float
  status: int
  message: string
req(rpc):
  match randomf(0, 100) < percent:
    true =>
      send(err(message, status), Up)
`;

export const fault: BuiltIn = z
  .strictObject({
    percent: percent.default(10),
    status: integer(400, 599).default(503),
    message: text.default('Fault injected by Slipway.'),
  })
  .transform((given) => ({ source: FAULT, given }));

const DELAY = `
state:
  duration: float
  jitter: float
  percent: float
req(rpc):
  match randomf(0, 100) < percent:
    true =>
      count('delayed')
      delay(duration + randomf(0, jitter))
`;

const wait = seconds.refine((value) => value <= 1800, { error: 'must be 30m at most' });

export const delay: BuiltIn = z
  .strictObject({ duration: wait.default(1), jitter: wait.default(0), percent: percent.default(100) })
  .transform((given) => ({ source: DELAY, given }));

const BANDWIDTH_LIMIT = `
state:
  bytesPerSecond: float
req(rpc):
  pace(rpc, bytesPerSecond)
resp(rpc):
  pace(rpc, bytesPerSecond)
`;

export const bandwidthLimit: BuiltIn = z
  .strictObject({
    bytesPerSecond: quantity.transform(amountOf).refine((rate) => rate >= 1, { error: 'must be at least 1' }),
  })
  .transform((given) => ({ source: BANDWIDTH_LIMIT, given }));
