import { InputError, type SourcePosition } from '../../model/errors.ts';
import { suggest } from '../../config/problems.ts';
import type { Project, Service } from './model.ts';
import { refusal } from './translation.ts';

/** The services that a service waits for, and whether it can do without each. */
export function dependenciesOf({
  depends_on: named = {},
  links = [],
  volumes_from: lenders = [],
}: Service): Map<string, { required?: boolean }> {
  const implied = [...links, ...lenders].map((entry) => [entry.split(':')[0]!, {}] as const);
  return new Map([...implied, ...Object.entries(named)]);
}

/** The services that the profiles enable, less those to skip. */
export function selectServices(
  { services }: Project,
  profiles: string[],
  skip: string[],
  from?: SourcePosition,
): [string, Service][] {
  const all = Object.entries(services);
  const unknown = skip.find((name) => !Object.hasOwn(services, name));
  if (unknown)
    throw new InputError({
      ...from,
      message: `"skip" names "${unknown}", which is not a service.${suggest(unknown, Object.keys(services))}`,
    });
  const chosen = new Map(
    all.filter(
      ([name, service]) =>
        !skip.includes(name) &&
        (!service.profiles?.length || service.profiles.some((one) => profiles.includes(one)) || profiles.includes('*')),
    ),
  );
  for (const [name, service] of chosen) {
    for (const [other, { required = true }] of dependenciesOf(service)) {
      if (!required || chosen.has(other) || skip.includes(other)) continue;
      const reason = Object.hasOwn(services, other) ? 'which no enabled profile starts' : 'which is not a service';
      throw refusal({ name, service }, 'depends_on', `names "${other}", ${reason}`);
    }
  }
  if (!chosen.size) {
    const hint = all.length ? 'Enable some with "profiles".' : 'List them under "services".';
    throw new InputError({ ...from, message: `The Compose project has no service to run. ${hint}` });
  }
  return [...chosen];
}
