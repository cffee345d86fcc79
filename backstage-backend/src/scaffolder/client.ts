import type { AuthService, BackstageCredentials, DiscoveryService } from '@backstage/backend-plugin-api';
import { ResponseError } from '@backstage/errors';
import { PLUGIN_ID } from '@slipway/core/browser';

export type Call = (
  credentials: BackstageCredentials,
  method: string,
  path: string,
  body?: object,
) => Promise<Response>;

/** Actions go through the REST API as the template's user, so that the same permissions, limits and audit apply. */
export function createClient(auth: AuthService, discovery: DiscoveryService): Call {
  return async (onBehalfOf, method, path, body) => {
    const { token } = await auth.getPluginRequestToken({ onBehalfOf, targetPluginId: PLUGIN_ID });
    const response = await fetch((await discovery.getBaseUrl(PLUGIN_ID)) + path, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    if (response.ok) return response;
    // The task's log shows only an error's own message, which for a ResponseError is the status line.
    const cause = await ResponseError.fromResponse(response);
    const { name, message } = cause.body.error;
    throw Object.assign(new Error(message, { cause }), { name });
  };
}
