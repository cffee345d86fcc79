import * as z from 'zod';
import { integer } from '../../config/scalars.ts';
import { type BuiltIn, number, seconds } from './built-in.ts';

const RATE_LIMIT = `
state:
  perSecond: float
  burst: float
  tokens: float
  filled: Instant
init():
  tokens = burst
  filled = current_time()
req(rpc):
  now = current_time()
  tokens = min(burst, tokens + perSecond * time_diff(now, filled))
  filled = now
  match tokens < 1:
    true =>
      send(err('Rate limit reached.', 429), Up)
  tokens = tokens - 1
`;

export const rateLimit: BuiltIn = z
  .strictObject({ perSecond: number(0.001, 1e9), burst: integer(1, 1e9).optional() })
  .transform(({ perSecond, burst = Math.max(1, perSecond) }) => ({ source: RATE_LIMIT, given: { perSecond, burst } }));

const CIRCUIT_BREAKER = `
state:
  failures: int
  openFor: float
  maxConcurrent: int
  pending: int
  streak: int
  opened: Instant
req(rpc):
  match pending >= maxConcurrent:
    true =>
      send(err('Too many calls at once.', 503), Up)
  match streak >= failures:
    true =>
      match time_diff(current_time(), opened) < openFor:
        true =>
          send(err('The circuit is open.', 503), Up)
      # This call is the trial, and the others wait for its outcome.
      opened = current_time()
  pending = pending + 1
resp(rpc):
  pending = pending - 1
  match get(rpc, 'meta_status') == 'failure':
    true =>
      streak = streak + 1
      opened = current_time()
      match streak == failures:
        true =>
          count('opened')
    false =>
      # A client that gave up says nothing about the server.
      match get(rpc, 'meta_code') != '499':
        true =>
          streak = 0
`;

export const circuitBreaker: BuiltIn = z
  .strictObject({
    failures: integer(1, 1e6).default(5),
    openFor: seconds.default(10),
    maxConcurrent: integer(1, 1e6).default(1024),
  })
  .transform((given) => ({ source: CIRCUIT_BREAKER, given }));

const ADMISSION_CONTROL = `
state:
  multiplier: float
  window: float
  asked: float
  served: float
  faded: Instant
init():
  faded = current_time()
req(rpc):
  now = current_time()
  kept = window / (window + time_diff(now, faded))
  faded = now
  asked = asked * kept
  served = served * kept
  match randomf(0, 1) < (asked - multiplier * served) / (asked + 1):
    true =>
      asked = asked + 1
      send(err('The server is failing, so this call was not admitted.', 503), Up)
resp(rpc):
  # Counted only now, so that a burst of calls in flight does not look like failures.
  asked = asked + 1
  match get(rpc, 'meta_status'):
    'success' =>
      served = served + 1
`;

export const admissionControl: BuiltIn = z
  .strictObject({
    multiplier: number(1, 1000).default(2),
    window: seconds.refine((value) => value > 0, { error: 'must be longer than 0' }).default(30),
  })
  .transform((given) => ({ source: ADMISSION_CONTROL, given }));
