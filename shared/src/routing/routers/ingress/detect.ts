import type { V1IngressClass } from '@kubernetes/client-node';
import * as z from 'zod';
import type { RouterSettings } from '../../../config/exposure-settings.ts';
import type { Raw } from '../../../kube/object.ts';
import { InputError } from '../../../model/errors.ts';
import { nameFlag, parseFlags } from '../../flags.ts';
import type { DetectionRequest } from '../../router.ts';

type IngressClass = Raw<V1IngressClass>;

export const PLAIN_DIALECT = 'other';
export const INGRESS_FLAGS = { ingressClass: nameFlag, ingressDialect: z.string() };

export interface IngressController {
  dialect: string;
  /** Whether it is the one that an IngressClass names in `spec.controller`. */
  matches(controller: string | undefined): boolean;
  /** Whether the standard alone fails on it, so that a stored plain dialect is no choice to keep. */
  replacesPlain?: boolean;
}

/** The operator's dialect wins over the one stored for the same class, and that over the class's controller. */
export function detectIngress(
  { facts, flags, previous }: DetectionRequest,
  { dialect, matches, replacesPlain }: IngressController,
): RouterSettings | undefined {
  const { ingressClass, ingressDialect } = parseFlags(INGRESS_FLAGS, flags);
  const classes = (facts.objects.IngressClass ?? []) as IngressClass[];
  const className = chooseClass(classes, ingressClass ?? previous?.className);
  const controller = classes.find(({ metadata }) => metadata.name === className)?.spec?.controller;
  const stored = className && className === previous?.className ? previous.dialect : undefined;
  const wanted = ingressDialect ?? (replacesPlain && stored === PLAIN_DIALECT ? undefined : stored);
  const isMine = wanted ? wanted === dialect : matches(controller);
  return isMine ? { kind: 'ingress', className, dialect } : undefined;
}

function chooseClass(classes: IngressClass[], wanted: string | undefined): string | undefined {
  // Some controllers work without an IngressClass object.
  if (!classes.length) return wanted;
  const names = classes.map(({ metadata }) => metadata.name);
  const isDefault = ({ metadata }: IngressClass): boolean =>
    metadata.annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true';
  const name = wanted ?? (names.length === 1 ? names[0] : classes.find(isDefault)?.metadata.name);
  if (name && names.includes(name)) return name;
  const fault = name ? `has no ingress class "${name}"` : 'has several ingress classes and no default';
  throw new InputError(`The cluster ${fault}. Choose one with --ingress-class: ${names.join(', ')}.`);
}
