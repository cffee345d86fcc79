import * as z from 'zod';
import { parseDuration } from '../../model/duration.ts';
import { InputError } from '../../model/errors.ts';
import { portNumber } from '../../config/scalars.ts';

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';

const name = z.string().regex(new RegExp(`^${LABEL}(\\.${LABEL})*$`), { error: 'must be a Kubernetes name' });
const label = z.string().regex(new RegExp(`^${LABEL}$`), { error: 'must be a Kubernetes name without dots' });
const place = z
  .string()
  .regex(new RegExp(`^${LABEL}/${LABEL}(\\.${LABEL})*$`), { error: 'must be NAMESPACE/NAME' })
  .transform((text) => ({ namespace: text.split('/')[0]!, name: text.split('/')[1]! }));
const hostName = z
  .string()
  .transform((text) => text.toLowerCase().replace(/^\*\.|\.$/g, ''))
  .pipe(
    z
      .string()
      // A host adds a label of up to 63 characters, and may have 253.
      .max(189, { error: 'must have at most 189 characters' })
      .regex(new RegExp(`^${LABEL}(\\.${LABEL})*$`), { error: 'must be a DNS name such as preview.acme.example' }),
  );
const pairs = z
  .array(z.string().regex(/^$|^[\w./-]+=/, { error: 'must be KEY=VALUE' }))
  .transform((list) => Object.fromEntries(list.filter(Boolean).map((pair) => pair.split(/=(.*)/s, 2))))
  .pipe(z.record(z.string(), z.string()));
const selector = z
  .string()
  .regex(/^[\w./-]+=[\w.-]*(,[\w./-]+=[\w.-]*)*$/, { error: 'must be KEY=VALUE, or several with commas between' })
  .transform((text) => text.split(','))
  .pipe(pairs);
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

function oneOf<const T extends [string, ...string[]]>(...values: T): z.ZodEnum<{ [K in T[number]]: K }> {
  return z.enum(values, { error: `must be one of ${values.join(', ')}` });
}

const optionsSchema = z
  .object({
    domain: hostName,
    router: oneOf('ingress', 'gateway'),
    ingressClass: name,
    ingressDialect: oneOf('traefik', 'ingress-nginx', 'other'),
    gateway: place,
    gatewayClass: name,
    routerService: place,
    routerDelay: delay,
    httpPort: portNumber,
    httpsPort: portNumber,
    routeAnnotation: pairs,
    grpcAnnotation: pairs,
    tls: oneOf('none', 'wildcard', 'cert-manager', 'supplied'),
    /** These three are PEM, not paths. */
    tlsCert: z.string(),
    tlsKey: z.string(),
    tlsCa: z.string(),
    tlsIssuer: name,
    dns: oneOf('wildcard', 'external-dns'),
    access: oneOf('unlisted', 'public', 'token'),
    l4: oneOf('traefik', 'ingress-nginx', 'none'),
    l4Namespace: label,
    l4Selector: selector,
    l4Ports: range,
    l4Service: label,
    l4Host: hostName,
    l4Annotation: pairs,
    l4Keep: z.boolean(),
    l4TcpConfigmap: name,
    l4UdpConfigmap: name,
  })
  .partial();

/** The flags of `slipway install`. What is left out stays as it was, or is detected. */
export type ExposureOptions = z.input<typeof optionsSchema>;
export type Choices = z.output<typeof optionsSchema>;

export function parseOptions(options: ExposureOptions): Choices {
  const { data, error } = optionsSchema.safeParse(options);
  if (data) return data;
  throw new InputError(
    error.issues.map(({ path, message }) => ({ message: `${flagOf(String(path[0]))} ${message}.` })),
  );
}

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
