import type { ConfigDocument } from '../config/document.ts';
import { termsIn } from '../config/expressions.ts';
import { referencesIn } from '../config/references.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';
import { textsIn } from '../config/variables.ts';

/** Names the secrets and variables that were passed in and that reach nothing, as whoever passed them expects them to. */
export function unusedValueNotes(
  spec: Spec,
  document: ConfigDocument,
  { vars = {}, secrets = {} }: SpecRequest,
): string[] {
  const { engines, sources, registries, expose, chains, usedVariables = [] } = spec;
  const helm = sources.map((source) => source.helm);
  const used = new Set([
    ...textsIn([engines, helm, registries, expose, chains]).flatMap(referencesIn),
    ...textsIn(document.value).flatMap(termsIn),
    ...usedVariables.map((name) => `vars.${name}`),
  ]);
  const hasCompose = sources.some((source) => source.compose);
  const supplied = { secrets: Object.keys(secrets).filter((name) => secrets[name]), vars: Object.keys(vars) };
  return Object.entries(supplied).flatMap(([group, names]) =>
    names
      .filter((name) => !used.has(`${group}.${name}`))
      .map((name) => {
        const advice = hasCompose
          ? `List ${name} under a service's "environment"`
          : `Use it as \${{ ${group}.${name} }}`;
        return `The ${group === 'vars' ? 'variable' : 'secret'} ${name} was supplied, but reaches nothing. ${advice}.`;
      }),
  );
}

/** The secrets and addresses that the config itself uses, such as `secrets.TOKEN`. */
export function configReferences({ engines, sources, builds, registries, expose, chains }: Spec): string[] {
  return textsIn([engines, sources, builds, registries, expose, chains]).flatMap(referencesIn);
}
