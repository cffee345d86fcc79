import * as z from 'zod';
import { isGated } from '../model/environment.ts';
import { dnsName, duration, flag, oneOrMany, portNumber, text } from './scalars.ts';
import { CLIENT_NAMES } from './clients.ts';

export type Transport = 'tcp' | 'udp';

/** Whether an endpoint takes a port of the pool, rather than a host on the router. */
export function isRaw(protocol: string): protocol is Transport {
  return protocol === 'tcp' || protocol === 'udp';
}

// Routers paste these values into rules and configuration files, so each is held to characters that mean nothing there.
const path = z
  .string()
  .max(200)
  .regex(/^(?!.*\/\.\.?(\/|$))(\/|(\/[\w.-]+)+\/?)$/, { error: 'must be a plain path such as /api, with no pattern' })
  .transform((written) => written.replace(/(.)\/$/, '$1'));
const method = z
  .string()
  .max(200)
  .regex(/^\/?[a-z_]\w*(\.[a-z_]\w*)*(\/[a-z_]\w*)?$/i, { error: 'must be package.Service or package.Service/Method' })
  .transform((written) => written.replace(/^\//, ''));
const word = z.string().regex(/^[a-z][-\w]{0,99}$/i, { error: 'must be one name, of letters, digits and hyphens' });

const cors = z.strictObject({
  origins: oneOrMany(text).describe("Origins such as `https://acme.example`, another endpoint's URL, or `*`."),
  methods: oneOrMany(z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']))
    .default(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'])
    .describe('Methods that a page may use.'),
  headers: oneOrMany(word).default(['Authorization', 'Content-Type']).describe('Headers that a page may send.'),
  exposeHeaders: oneOrMany(word).default([]).describe('Headers of the reply that a page may read.'),
  credentials: flag.default(false).describe('Whether a page may send cookies.'),
  maxAge: duration.default('10m').describe('How long a browser keeps the answer to a preflight.'),
});

const endpoint = z.strictObject({
  service: z.string().optional().describe("The engine or Service that answers. Default: the endpoint's name."),
  port: z
    .union([portNumber, z.string().regex(/^(?!\d+$)[a-z0-9][-a-z0-9]{0,62}$/)], {
      error: "must be a port's name, or a number from 1 to 65535",
    })
    .describe('Its port, by number or name.'),
  protocol: z.enum(['http', 'grpc', 'tcp', 'udp']).default('http').describe('`http` includes WebSockets.'),
  access: z
    .enum(['unlisted', 'public', 'token', 'team'])
    .optional()
    .describe(
      "An unguessable host, a predictable one, or a gate that asks for a token or a sign-in. Default: the installation's.",
    ),
  token: text
    .optional()
    .describe("For `token` and `team` access: a value from `secrets`. Default: the environment's own."),
  host: z
    .string()
    .regex(/^[^.]*$/, { error: "must be a short name such as web: hosts are always under the installation's domain" })
    .pipe(dnsName)
    .optional()
    .describe("The start of its host name. Endpoints with the same value share a host. Default: the endpoint's name."),
  path: path.optional().describe('For `http`: only this path and what is below it. The engine sees the whole path.'),
  methods: oneOrMany(method)
    .optional()
    .describe('For `grpc`: only these, as `package.Service` or `package.Service/Method`.'),
  cors: cors.optional().describe('For `http`: lets pages of other origins call it.'),
  webhooks: oneOrMany(path)
    .optional()
    .describe('For `http`: these paths, and what is below them, pass the gate with no token or sign-in.'),
  callback: path
    .optional()
    .describe('For `http`: the path that gets the logins which return to `callback.url`. Default: `/callback`.'),
  certificate: z
    .strictObject({
      cert: text.describe('The chain in PEM, leaf first.'),
      key: text.describe('Its private key in PEM, from `secrets`.'),
    })
    .optional()
    .describe('A certificate for this host alone.'),
  externalPort: portNumber
    .optional()
    .describe("For `tcp` and `udp`: this port of the installation's pool. Default: any free one."),
  client: z
    .enum(CLIENT_NAMES)
    .optional()
    .describe('For `tcp` and `udp`: the program in the line to copy. Default: judged from the port and the names.'),
});

export type EndpointConfig = z.output<typeof endpoint>;

const ONLY_FOR: Partial<Record<keyof EndpointConfig, EndpointConfig['protocol'][]>> = {
  token: ['http', 'grpc'],
  host: ['http', 'grpc'],
  certificate: ['http', 'grpc'],
  path: ['http'],
  cors: ['http'],
  webhooks: ['http'],
  callback: ['http'],
  methods: ['grpc'],
  externalPort: ['tcp', 'udp'],
  client: ['tcp', 'udp'],
};

export const exposeSchema = z.record(
  dnsName,
  endpoint.superRefine((config, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    for (const [key, protocols] of Object.entries(ONLY_FOR)) {
      if (config[key as keyof EndpointConfig] !== undefined && !protocols.includes(config.protocol)) {
        refuse(key, `is for ${protocols.join(' and ')} endpoints, and this one is ${config.protocol}`);
      }
    }
    if (isRaw(config.protocol) && config.access && config.access !== 'public') {
      refuse('access', `can't be ${config.access}: a ${config.protocol} port is open to all who reach its address`);
    }
    if (config.token !== undefined && config.access && !isGated(config)) {
      refuse('token', `has no effect with "access: ${config.access}"`);
    }
    const isRouted = (other: string): boolean => `${other}/`.startsWith(`${config.path ?? ''}/`.replace('//', '/'));
    for (const key of ['webhooks', 'callback'] as const) {
      const stray = [config[key] ?? []].flat().find((other) => !isRouted(other));
      if (stray) refuse(key, `has the path ${stray}, which is not below the endpoint's own, ${config.path}`);
    }
    if (config.webhooks?.includes('/')) refuse('webhooks', 'would open every path. For that, write "access: unlisted"');
    if (config.methods?.length === 0) refuse('methods', 'is empty. Leave it out to expose every method');
    if (config.cors?.origins.length === 0) refuse('cors', 'needs at least one origin');
  }),
);

export type Expose = z.output<typeof exposeSchema>;
