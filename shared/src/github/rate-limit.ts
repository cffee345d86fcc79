/** The parts of a failed request's error that are read here. */
export interface Refusal {
  status?: number;
  message: string;
  response?: { headers: Record<string, string | undefined> };
  /** After a rate limit: the time before which GitHub wants no further request, in milliseconds since 1970. */
  retryAt?: number;
}

export type RateLimit = <T>(send: () => T | Promise<T>) => Promise<T>;

const ONE_MINUTE = 60_000;

/**
 * Wraps a client's requests, so that none is sent while a rate limit lasts: GitHub may ban an integration that goes on.
 * They fail with the error that announced the limit.
 */
export function respectingRateLimits(): RateLimit {
  let limit: Refusal | undefined;
  return async (send) => {
    if (limit && Date.now() < limit.retryAt!) throw limit;
    try {
      return await send();
    } catch (error) {
      const retryAt = retryTimeOf(error as Refusal);
      if (retryAt !== undefined) limit = Object.assign(error as Refusal, { retryAt });
      throw error;
    }
  };
}

/** In the order of GitHub's "Rate limits for the REST API". A secondary limit may come with neither header. */
function retryTimeOf({ status, message, response }: Refusal): number | undefined {
  const headers = response?.headers ?? {};
  const retryAfter = Number(headers['retry-after']);
  if (retryAfter >= 0) return Date.now() + retryAfter * 1000;
  if (status !== 403 && status !== 429) return undefined;
  const reset = Number(headers['x-ratelimit-reset']);
  if (headers['x-ratelimit-remaining'] === '0' && reset) return reset * 1000;
  return status === 429 || /rate limit|abuse detection/i.test(message) ? Date.now() + ONE_MINUTE : undefined;
}
