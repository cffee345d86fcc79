import { readYaml, type YamlDialect, type YamlDocument } from '../config/yaml.ts';

export { isMapping, type YamlDocument } from '../config/yaml.ts';

const LIMITS = { maxDepth: 100, maxSize: 32 };

/** Both programs use Go's YAML library, in versions that differ on `yes`, `on` and repeated keys. */
type Program = 'kubectl' | 'compose';

const DIALECTS: Record<Program, YamlDialect> = {
  kubectl: { ...LIMITS, allowsRepeatedKeys: true, resolvePlain: (text) => resolvePlain(text, 'kubectl') },
  compose: { ...LIMITS, allowsRepeatedKeys: false, resolvePlain: (text) => resolvePlain(text, 'compose') },
};

/** A file's documents, as that program reads them. Files that share a `budget` share the limit on size. */
export function readDocuments(text: string, file: string, program: Program, budget = { weight: 0 }): YamlDocument[] {
  return readYaml(text, file, DIALECTS[program], budget);
}

/** Go's rules are neither YAML 1.1's nor 1.2's: `0644` is octal, while `22:22` and dates stay text. */
function resolvePlain(text: string, program: Program): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return /^t/i.test(text);
  if (program === 'kubectl' && /^([yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/.test(text)) {
    return /^(y|on)/i.test(text);
  }
  const [, sign, digits] = /^(?!_)([-+]?)(.*)$/s.exec(text.replace(/(?<=.)_/g, '')) ?? [];
  if (!digits || !/^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits)) return text;
  const number = Number(digits.replace(/^0(?=[0-7]+$)/, '0o')) * (sign === '-' ? -1 : 1);
  // As a double, a long id would lose its last digits.
  const isLong = program === 'compose' && /^\d+$/.test(digits) && !Number.isSafeInteger(number);
  return isLong || !Number.isFinite(number) ? text : number;
}
