import * as z from 'zod';
import { flag, portNumber, text } from './scalars.ts';

export const MAX_ELEMENTS = 32;
export const MAX_CHAINS = 64;

const scalar = z.union([z.string(), z.number(), z.boolean()]);

export const parametersSchema = z.record(z.string(), z.union([scalar, z.array(scalar), z.record(z.string(), scalar)]));

export const label = text.pipe(
  z.string().regex(/^\w[-\w.]{0,99}$/, { error: 'must be one word, of letters, digits and hyphens' }),
);

const elementSchema = z.strictObject({
  element: z.string().optional().describe('A built-in element, such as fault, delay or rate-limit.'),
  file: z.string().optional().describe('An element of your own, written in the element language.'),
  name: label.optional().describe('The name in plans and counters. Default: that of the built-in or the file.'),
  with: parametersSchema.nullish().describe("The built-in's parameters, or values for the file's state variables."),
});

const elements = z
  .array(elementSchema)
  .max(MAX_ELEMENTS, { error: `can hold ${MAX_ELEMENTS} elements at most` })
  .nullish();

export const chainsSchema = z
  .array(
    z.strictObject({
      name: label.optional().describe('The name in plans and counters. Default: CLIENT-to-SERVER.'),
      client: z
        .string()
        .optional()
        .describe('The engine whose calls are covered. Without it, all calls are, those from outside too.'),
      server: z.string().describe('The engine or Service that is called.'),
      port: z
        .union([portNumber, z.string()])
        .optional()
        .describe("The server's port, by name or number. Default: its only port, or those named like HTTP or gRPC."),
      method: z
        .string()
        .optional()
        .describe('Cover only a gRPC method (Echo, pkg.Service/Echo) or an HTTP route (GET, /orders, POST /orders).'),
      proto: z.string().optional().describe("The server's .proto file, for elements that use fields of gRPC messages."),
      backend: z
        .union([z.string(), z.array(z.string())])
        .optional()
        .describe('Where proxies run: sidecar (default), ambient for a waypoint between client and server, or both.'),
      safe: flag.optional().describe('Reorder elements only where logs and metrics still see the same calls.'),
      atClient: elements.describe("Elements that run on the client's side."),
      any: elements.describe('Elements that run wherever they need the fewest proxies.'),
      pair: elements.describe(
        "Elements two by two: the first leaves the client's side, the second enters the server's.",
      ),
      atServer: elements.describe("Elements that run on the server's side."),
    }),
  )
  .max(MAX_CHAINS, { error: `can hold ${MAX_CHAINS} chains at most` })
  .describe('Network functions on the calls to an engine: faults, delays, limits, caches and your own.');

export type DeclaredChain = z.infer<typeof chainsSchema>[number];
export type DeclaredElement = z.infer<typeof elementSchema>;
