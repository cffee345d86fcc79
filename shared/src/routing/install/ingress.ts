import { InputError } from '../../model/errors.ts';
import type { IngressSettings } from '../../config/exposure-settings.ts';
import type { Choices } from '../../install/routing/options.ts';
import type { Survey } from './survey.ts';

const DIALECTS: Record<string, IngressSettings['dialect']> = {
  'traefik.io/ingress-controller': 'traefik',
  'k8s.io/ingress-nginx': 'ingress-nginx',
};

export function chooseIngress(
  { ingressClasses }: Survey,
  choices: Choices,
  previous?: IngressSettings,
): IngressSettings {
  const names = ingressClasses.map(({ metadata }) => metadata.name);
  const isDefault = ({ metadata }: (typeof ingressClasses)[number]): boolean =>
    metadata.annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true';
  const className =
    choices.ingressClass ??
    previous?.className ??
    (names.length === 1 ? names[0] : ingressClasses.find(isDefault)?.metadata.name);
  if (!className && names.length) {
    throw new InputError(
      `The cluster has several ingress classes and no default. Choose one with --ingress-class: ${names.join(', ')}.`,
    );
  }
  const found = ingressClasses.find(({ metadata }) => metadata.name === className);
  if (className && names.length && !found) {
    throw new InputError(
      `The cluster has no ingress class "${className}". Choose one with --ingress-class: ${names.join(', ')}.`,
    );
  }
  const kept = className && className === previous?.className ? previous.dialect : undefined;
  const dialect = choices.ingressDialect ?? kept ?? DIALECTS[found?.spec?.controller ?? ''] ?? 'other';
  return { kind: 'ingress', className, dialect };
}
