// Generates openapi.json from the types of the REST contract.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { createGenerator } from 'ts-json-schema-generator';
import manifest from '../package.json' with { type: 'json' };

interface Schema {
  $ref?: string;
  const?: string | number;
  description?: string;
  required?: string[];
  properties?: Record<string, Schema>;
}

const REFUSALS = {
  400: 'The input is not valid.',
  401: 'The request has no credentials.',
  403: 'The caller lacks a permission, or is no owner.',
  404: 'There is no such cluster, environment, entity or launch.',
  409: "The environment's state or a limit does not allow it.",
  503: 'The cluster could not be used.',
};

function readTypes(): Record<string, Schema> {
  const path = fileURLToPath(new URL('../../shared/src/model/portal/api.ts', import.meta.url));
  // Replies may gain fields.
  const generator = createGenerator({ path, skipTypeCheck: true, additionalProperties: true });
  const all = ['PortalRoutes', 'ErrorReply'].map((type) => generator.createSchema(type).definitions);
  return JSON.parse(JSON.stringify(Object.assign({}, ...all)).replaceAll('#/definitions/', '#/components/schemas/'));
}

function operation(path: string, route: Schema, types: Record<string, Schema>): object {
  const { query, body, status, reply, stream, file } = route.properties!;
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries(types[query?.$ref?.split('/').pop() ?? '']?.properties ?? {}).map(
    ([name, { description, ...schema }]) => ({ name, in: 'query', description, schema }),
  );
  const content = {
    ...(reply && { 'application/json': { schema: reply } }),
    ...(stream && { 'text/event-stream': { schema: stream } }),
    ...(file && { [file.const!]: {} }),
  };
  const description = stream ? "Server-sent events. The schema is that of each event's data." : 'Success.';
  const refusals = Object.keys(REFUSALS).map((code) => [code, { $ref: `#/components/responses/${code}` }]);
  return {
    description: route.description,
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: true, content: { 'application/json': { schema: body } } },
    responses: { [status?.const ?? 200]: { description, content }, ...Object.fromEntries(refusals) },
  };
}

export function openApiDocument(): object {
  const { PortalRoutes: routes, ...schemas } = readTypes();
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries(routes!.properties!)) {
    const [method, path] = name.split(' ') as [string, string];
    (paths[path.replace(/:(\w+)/g, '{$1}')] ??= {})[method.toLowerCase()] = operation(path, route, schemas);
  }
  const content = { 'application/json': { schema: { $ref: '#/components/schemas/ErrorReply' } } };
  const responses = Object.entries(REFUSALS).map(([code, description]) => [code, { description, content }]);
  return {
    openapi: '3.1.0',
    info: { title: 'Slipway', version: manifest.version, description: manifest.description },
    servers: [{ url: '/api/slipway' }],
    security: [{ backstage: [] }],
    paths,
    components: {
      securitySchemes: { backstage: { type: 'http', scheme: 'bearer' } },
      responses: Object.fromEntries(responses),
      schemas,
    },
  };
}

if (process.argv[1] === import.meta.filename) {
  await writeFile(new URL('../openapi.json', import.meta.url), `${JSON.stringify(openApiDocument(), null, 2)}\n`);
}
