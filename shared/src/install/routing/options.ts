import * as z from 'zod';
import { portNumber } from '../../config/scalars.ts';
import { parseDuration } from '../../model/duration.ts';
import {
  choiceFlag,
  type Flags,
  hostFlag,
  labelFlag,
  nameFlag,
  namespacedNameFlag,
  pairsFlag,
  parseFlags,
} from '../../routing/flags.ts';

const selector = z
  .string()
  .regex(/^[\w./-]+=[\w.-]*(,[\w./-]+=[\w.-]*)*$/, { error: 'must be KEY=VALUE, or several with commas between' })
  .transform((text) => text.split(','))
  .pipe(pairsFlag);
const range = z
  .string()
  .regex(/^\d+-\d+$/, { error: 'must be FROM-TO, such as 20000-20049' })
  .transform((text) => ({ from: Number(text.split('-')[0]), to: Number(text.split('-')[1]) }))
  .refine(({ from, to }) => from > 0 && from <= to && to <= 65_535, { error: 'must rise, between 1 and 65535' })
  .refine(({ from, to }) => to - from < 1000, { error: 'may hold at most 1000 ports' });

const delay = z
  .string()
  .transform((text) => (text === 'auto' ? text : parseDuration(text, '--router-delay')))
  .refine((value) => value === 'auto' || value <= 120_000, { error: 'must be at most 2m' });

const FLAGS = {
  domain: hostFlag,
  router: z.string(),
  routerService: namespacedNameFlag,
  routerDelay: delay,
  httpPort: portNumber,
  httpsPort: portNumber,
  routeAnnotation: pairsFlag,
  grpcAnnotation: pairsFlag,
  tls: choiceFlag('none', 'wildcard', 'cert-manager', 'supplied'),
  /** These three are PEM, not paths. */
  tlsCert: z.string(),
  tlsKey: z.string(),
  tlsCa: z.string(),
  tlsIssuer: nameFlag,
  dns: choiceFlag('wildcard', 'external-dns'),
  access: choiceFlag('unlisted', 'public', 'token', 'team'),
  l4: z.string(),
  l4Namespace: labelFlag,
  l4Selector: selector,
  l4Ports: range,
  l4Service: labelFlag,
  l4Host: hostFlag,
  l4Annotation: pairsFlag,
  l4Keep: z.boolean(),
};

/**
 * The flags of `slipway install`. What is left out stays as it was, or is detected. A router reads flags of its own
 * besides these, such as `ingressClass`.
 */
export type ExposureOptions = Partial<z.input<z.ZodObject<typeof FLAGS>>> & Flags;
export type RoutingChoices = Partial<z.output<z.ZodObject<typeof FLAGS>>>;

export function parseOptions(options: ExposureOptions): RoutingChoices {
  return parseFlags(FLAGS, options);
}
