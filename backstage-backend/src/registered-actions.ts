// What MCP clients and other users of Backstage's actions registry can do. Each action calls the REST API as its
// user, so that the same permissions, limits and audit apply.
import type { AuthService, BackstageCredentials, DiscoveryService } from '@backstage/backend-plugin-api';
import type { ActionsRegistryService } from '@backstage/backend-plugin-api/alpha';
import { NotAllowedError } from '@backstage/errors';
import type { Environment, LogEvent } from '@slipway/core/browser';
import type { z as zod } from 'zod/v3';
import type { Fleet } from './clusters/fleet.ts';
import { createClient } from './scaffolder/client.ts';

interface Dependencies {
  actions: ActionsRegistryService;
  auth: AuthService;
  discovery: DiscoveryService;
  fleet: Fleet;
}

/** The registry's schemas are written with Zod 3. */
type Zod = typeof zod;

const READS = { readOnly: true, idempotent: true, destructive: false };

const ON_ONE_ENVIRONMENT = [
  {
    name: 'get-environment',
    title: 'Get a preview environment',
    description: 'Its status, URLs and engines, and a diagnosis of what is wrong with it.',
    attributes: READS,
    method: 'GET',
    path: '',
  },
  {
    name: 'wake-environment',
    title: 'Wake a preview environment',
    description: 'Begins to wake one that sleeps. get-environment tells how that ends.',
    attributes: { destructive: false },
    method: 'POST',
    path: '/wake',
  },
  {
    name: 'reset-environment',
    title: "Reset a preview environment's data",
    description: 'Begins to return its volumes to their first state. What was entered since is lost for good.',
    attributes: { destructive: true },
    method: 'POST',
    path: '/reset',
  },
  {
    name: 'delete-environment',
    title: 'Delete a preview environment',
    description: 'Removes its engines, data and URLs for good.',
    attributes: { destructive: true },
    method: 'DELETE',
    path: '',
  },
];

const address = (z: Zod): zod.ZodObject<{ name: zod.ZodString; cluster: zod.ZodOptional<zod.ZodString> }> =>
  z.object({
    name: z
      .string()
      .regex(/^[a-z0-9-]+$/)
      .describe('The `name` that list-environments gives'),
    cluster: z
      .string()
      .regex(/^\w[\w.-]*$/)
      .optional()
      .describe('Default: the first'),
  });

/** The reply is the REST API's, which openapi.json describes. */
const reply = (z: Zod): zod.AnyZodObject => z.object({}).passthrough();

export function registerActions({ actions, auth, discovery, fleet }: Dependencies): void {
  const call = createClient(auth, discovery);
  const pathOf = ({ name, cluster }: { name: string; cluster?: string }): string =>
    `/environments/${fleet.mirror(cluster).name}/${name}`;

  async function send(caller: BackstageCredentials, method: string, path: string, body?: object): Promise<string> {
    // A service would reach the REST API as this plugin, and so shed the restrictions of its own token.
    if (!auth.isPrincipal(caller, 'user')) throw new NotAllowedError("Slipway's actions need a signed-in user.");
    return (await call(caller, method, path, body)).text();
  }

  async function outputOf(...request: Parameters<typeof send>): Promise<{ output: Record<string, unknown> }> {
    return { output: JSON.parse((await send(...request)) || '{}') as Record<string, unknown> };
  }

  for (const { method, path, ...action } of ON_ONE_ENVIRONMENT) {
    actions.register({
      ...action,
      schema: { input: address, output: reply },
      action: ({ input, credentials }) => outputOf(credentials, method, pathOf(input) + path),
    });
  }

  actions.register({
    name: 'list-environments',
    title: 'List preview environments',
    description: 'The newest 50 that match, with their status and URLs.',
    attributes: READS,
    schema: {
      input: (z) => z.object({ search: z.string().default('').describe('Such as shop#12, a branch or an owner') }),
      output: reply,
    },
    action: ({ input, credentials }) =>
      outputOf(credentials, 'GET', `/environments?search=${encodeURIComponent(input.search)}`),
  });

  actions.register({
    name: 'get-environment-logs',
    title: "Read a preview environment's logs",
    description: 'The last lines of each container, with secrets masked.',
    attributes: READS,
    schema: {
      input: (z) => address(z).extend({ engine: z.string().optional(), tail: z.number().int().default(100) }),
      output: (z) => z.object({ lines: z.array(z.string()), whyNone: z.string().optional() }),
    },
    async action({ input: { engine, tail, ...environment }, credentials }) {
      const query = new URLSearchParams({ tail: String(tail), ...(engine && { engine }) });
      const stream = await send(credentials, 'GET', `${pathOf(environment)}/logs?${query}`);
      const lines = linesOf(stream);
      if (lines.length) return { output: { lines } };
      const { status, diagnosis } = JSON.parse(await send(credentials, 'GET', pathOf(environment))) as Environment;
      return { output: { lines, whyNone: diagnosis?.summary ?? `Nothing was printed. Its status is ${status}.` } };
    },
  });

  actions.register({
    name: 'launch-environment',
    title: 'Launch a preview environment',
    description: 'Begins to launch a catalog component, or to update it. get-launch tells how that ends.',
    attributes: { destructive: false },
    schema: {
      input: (z) =>
        z.object({
          entityRef: z.string().describe('Such as component:default/shop'),
          ref: z.string().optional().describe('A branch, tag or commit. Default: the default branch'),
          name: z.string().optional().describe('Default: ref'),
          vars: z.record(z.string()).optional().describe('Default: those of its last launch'),
          ttl: z.string().optional().describe('Its lifetime, such as 4h'),
          cluster: z.string().optional(),
        }),
      output: reply,
    },
    action: ({ input, credentials }) => outputOf(credentials, 'POST', '/launches', input),
  });

  actions.register({
    name: 'get-launch',
    title: 'Get a launch of a preview environment',
    description: 'Its progress and, once `state` is no longer running, its URL or why it failed.',
    attributes: READS,
    schema: { input: (z) => z.object({ id: z.string().uuid() }), output: reply },
    action: ({ input, credentials }) => outputOf(credentials, 'GET', `/launches/${input.id}`),
  });
}

/** The API writes each event's JSON on one `data` line. */
function linesOf(stream: string): string[] {
  return stream
    .split('\n')
    .filter((line) => line.startsWith('data:'))
    .flatMap((line) => {
      const event = JSON.parse(line.slice('data:'.length)) as LogEvent;
      if (event.type === 'error') throw new Error(event.message);
      return event.type === 'line' ? `${event.line.engine}: ${event.line.text}` : [];
    });
}
