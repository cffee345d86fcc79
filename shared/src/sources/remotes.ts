import { InputError, type SourcePosition } from '../model/errors.ts';

/** Refuses an address that is not below one of the allowed ones. Without a list, any is allowed. */
export function checkRemote(address: string, allowed: string[] | undefined, from: SourcePosition): void {
  if (!allowed || allowed.some((prefix) => isBelow(address, prefix))) return;
  const choice = allowed.length ? `It may fetch only from ${allowed.join(', ')}.` : 'It may fetch nothing.';
  throw new InputError({
    ...from,
    message: `This server may not fetch ${address}. ${choice} Commit a copy, or ask its operator to add the address to "allowedRemotes".`,
  });
}

/** Compared as text, and only where every URL parser would agree on the host and the path. */
function isBelow(address: string, prefix: string): boolean {
  const base = prefix.replace(/\/+$/, '');
  const rest = address.slice(base.length);
  return (
    address.startsWith(base) &&
    /^(\/[-\w./+:@]*)?(\?[-\w./=&]*)?$/.test(rest) &&
    !rest.includes('..') &&
    /^[a-z]+:\/\/./.test(base)
  );
}
