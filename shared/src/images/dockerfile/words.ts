// A Dockerfile has its own, smaller version of the shell's quoting and variables.

/** Stands in a text for a value that only the builder can know. */
export const UNKNOWN = '\uFFFF';

export type Variables = (name: string) => string | undefined;

/** Splits at white space outside quotes. The words keep their quotes. */
export function splitWords(text: string, escape: string): string[] {
  const escaped = `\\${escape}.`;
  return text.match(new RegExp(`(?:${escaped}|"(?:${escaped}|[^"\\${escape}])*"|'[^']*'|\\S)+`, 'g')) ?? [];
}

/** Removes quotes and escapes, and fills in `$NAME`, `${NAME}`, `${NAME:-word}` and `${NAME:+word}`. */
export function expandWord(text: string, variables: Variables, escape: string): string {
  let position = 0;

  const readVariable = (): string => {
    const [whole = '', bare, braced, operator] = /^(?:(\w+)|\{(\w+)(\}|:?[-+?]|[#%/])?)?/.exec(text.slice(position))!;
    position += whole.length;
    if (!whole) return '$';
    const value = variables((bare ?? braced)!);
    if (bare ?? operator === '}') return value ?? '';
    const word = readUntil('}');
    if (!operator || '#%/'.includes(operator) || value?.includes(UNKNOWN)) return UNKNOWN;
    const isSet = operator.startsWith(':') ? Boolean(value) : value !== undefined;
    if (operator.endsWith('+')) return isSet ? word : '';
    return isSet ? value! : word;
  };

  const readUntil = (end?: string): string => {
    let result = '';
    while (position < text.length) {
      const character = text[position++]!;
      if (character === end) break;
      if (end === "'") result += character;
      else if (character === '$') result += readVariable();
      else if (character === escape && (end !== '"' || `"$${escape}`.includes(text[position] ?? '')))
        result += text[position++] ?? '';
      else if (end !== '"' && (character === '"' || character === "'")) result += readUntil(character);
      else result += character;
    }
    return result;
  };
  return readUntil();
}
