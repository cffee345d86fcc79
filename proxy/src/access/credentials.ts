// Each function takes a credential out of a call, so that the application never sees it.
import { TOKEN_HEADER, TOKEN_PARAMETER } from '../../../shared/src/model/proxy.ts';
import type { Call } from '../call.ts';
import type { Message } from '../message.ts';

/** The rest of the query stays as it was written. */
export function takeParameter(call: Call): string | undefined {
  if (!call.query) return undefined;
  const pairs = call.query.split('&');
  const kept = pairs.filter((pair) => !new URLSearchParams(pair).has(TOKEN_PARAMETER));
  if (kept.length === pairs.length) return undefined;
  const value = new URLSearchParams(call.query).get(TOKEN_PARAMETER) ?? '';
  call.target = kept.length ? `${call.path}?${kept.join('&')}` : call.path;
  return value;
}

export function takeHeader(request: Message): string {
  const value = request.header(TOKEN_HEADER);
  // Routers copy the address into headers of their own.
  for (const name of Object.keys(request.headers))
    if (name === TOKEN_HEADER || (name !== 'cookie' && request.header(name).includes(`${TOKEN_PARAMETER}=`)))
      request.deleteHeader(name);
  return value;
}
