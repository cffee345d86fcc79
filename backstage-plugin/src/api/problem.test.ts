import { ResponseError } from '@backstage/errors';
import { expect, test } from '@jest/globals';
import { isRefusal, problemOf } from './problem.ts';

const reply = (body, status) => ResponseError.fromResponse(new Response(body, { status }));
const refusal = (statusCode, error) =>
  ResponseError.fromResponse(
    Response.json(
      { error: { name: 'Error', ...error }, request: { method: 'GET', url: '/' }, response: { statusCode } },
      { status: statusCode },
    ),
  );

test.each(['Failed to fetch', 'NetworkError when attempting to fetch resource.', 'Load failed'])(
  "a browser's %j becomes advice",
  (message) => expect(problemOf(new TypeError(message)).message).toMatch(/did not answer.*try again/),
);

test("a proxy's error page is not shown, and the request is tried again", async () => {
  const error = await reply('<html><h1>502 Bad Gateway</h1></html>', 502);
  expect(problemOf(error).message).toMatch(/^The portal's backend did not answer/);
  expect(isRefusal(error)).toBe(false);
});

test('a backend without the plugin is not taken for an environment that is gone', async () => {
  expect(problemOf(await reply(null, 404))).toEqual({ message: expect.stringContaining('the Slipway plugin') });
});

test.each([
  [401, 'Failed user token verification', 'Your sign-in has expired. Sign in again to go on.'],
  [403, 'Not allowed', "Not allowed. Ask the portal's administrator for access."],
  [503, 'The cluster is down.', "The cluster is down. If this goes on, tell the portal's administrator."],
  [503, 'Ask an administrator for a builder.', 'Ask an administrator for a builder.'],
  [409, 'It is pinned. Unpin it first.', 'It is pinned. Unpin it first.'],
])('a refusal with %d has one next step', async (status, message, expected) => {
  expect(problemOf(await refusal(status, { message })).message).toBe(expected);
});
