import { jwtVerify, SignJWT } from 'jose';

/**
 * Lets its bearer into one host of one preview. A guest link, a session cookie and each step of the redirects that
 * set those cookies hold one. Times are in seconds since 1970.
 */
export interface Pass {
  /** Why the bearer was let in. A host takes a pass only while this reason holds for it. */
  grant: string;
  /** When the session ends. */
  until: number;
  /** In a cookie: a digest of the hosts that were opened together. */
  opened?: string;
  /** In a redirect: the page that the visitor asked for. */
  returnTo?: string;
}

/** How a grant starts. The host that the guest was invited to follows, or a digest of who may sign in. */
export const GUEST_GRANT = 'guest:';
export const TEAM_GRANT = 'team:';

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/** A JWT. `audience` says what it is for, so that none can stand in for another kind. */
export function signClaims(claims: object, key: string, audience: string, expiresAt: number): Promise<string> {
  return new SignJWT({ ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .setAudience(audience)
    .setExpirationTime(expiresAt)
    .sign(new TextEncoder().encode(key));
}

/** Nothing for a text that is forged, expired or meant for something else. */
export function verifyClaims<Claims>(
  text: string,
  key: string,
  audience: string,
): Promise<(Claims & { exp: number }) | undefined> {
  const options = { audience, algorithms: ['HS256'], requiredClaims: ['exp'] };
  return jwtVerify<Claims & { exp: number }>(text, new TextEncoder().encode(key), options).then(
    ({ payload }) => payload,
    () => undefined,
  );
}
