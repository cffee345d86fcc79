import * as z from 'zod';
import type { PlannedObject } from '../config/context.ts';
import { flag } from '../config/scalars.ts';
import type { Site } from './chain.ts';
import { validateAt } from './load-element.ts';
import { type DeclaredChain, label, MAX_ELEMENTS, parametersSchema } from '../config/chains.ts';

const elements = z
  .array(
    z.strictObject({
      name: label,
      file: z.string().optional(),
      parameters: parametersSchema.nullish(),
      upgrade: flag.optional(),
    }),
  )
  .max(MAX_ELEMENTS, { error: `can hold ${MAX_ELEMENTS} elements at most` })
  .nullish()
  .transform((list) =>
    list?.map(({ name, file, parameters }) => ({
      name,
      file,
      element: file === undefined ? name : undefined,
      with: parameters,
    })),
  );

/** These tell AppNet's controller how to build and deploy the application, which Slipway's sources do. */
const unused = z.string().nullish();

const specSchema = z.strictObject({
  backend: z.string().optional(),
  processors: z.array(z.string()).nullish(),
  clientService: z.string().nullish(),
  serverService: z.string(),
  method: z.string().nullish(),
  proto: z.string().nullish(),
  safe: flag.optional(),
  clientChain: elements,
  serverChain: elements,
  anyChain: elements,
  pairChain: elements,
  appName: unused,
  appManifestFile: unused,
  protoModName: unused,
  protoModLocation: unused,
});

const KEYS = {
  client: 'clientService',
  server: 'serverService',
  atClient: 'clientChain',
  atServer: 'serverChain',
  any: 'anyChain',
  pair: 'pairChain',
  with: 'parameters',
  element: 'name',
};

export function isAppNetConfig({ object }: PlannedObject): boolean {
  return object.kind === 'AppNetConfig';
}

/** The chain that an AppNetConfig describes. `file` stands in where the source doesn't say where it is from. */
export function fromAppNetConfig(
  { object, origin }: PlannedObject,
  file: string,
): { declared: DeclaredChain; site: Site } {
  const { name } = object.metadata;
  const site = { where: () => origin ?? { file }, path: [`AppNetConfig ${name}: spec`] };
  const spec = validateAt(specSchema, object.spec, site);
  return {
    declared: {
      name,
      client: spec.clientService || undefined,
      server: spec.serverService,
      method: spec.method || undefined,
      proto: spec.proto || undefined,
      backend: [...(spec.processors ?? []), ...(spec.backend ? [spec.backend] : [])],
      safe: spec.safe,
      atClient: spec.clientChain,
      any: spec.anyChain,
      pair: spec.pairChain,
      atServer: spec.serverChain,
    },
    site: { ...site, keys: { ...KEYS, ...(spec.processors?.length && { backend: 'processors' }) } },
  };
}
