import { DockerfileParser } from 'dockerfile-ast';
import { splitWords } from './words.ts';

export interface Instruction {
  /** In upper case. */
  keyword: string;
  /** Such as `--from=base`, without the hyphens. A flag may come more than once. */
  flags: [name: string, value: string][];
  /** What follows the flags, on one line, with its quotes and variables. */
  text: string;
  line: number;
}

export interface Dockerfile {
  /** The image of the `syntax` directive. */
  syntax?: string;
  escape: string;
  instructions: Instruction[];
}

export function parseDockerfile(content: string): Dockerfile {
  const parsed = DockerfileParser.parse(content);
  const escape = parsed.getEscapeCharacter();
  const instructions = parsed.getInstructions().map((instruction): Instruction => {
    const [first = ''] = joinLines(instruction.getTextContent(), escape).split('\n');
    let text = first.replace(/^\s*\S+\s*/, '').trimEnd();
    const flags: Instruction['flags'] = [];
    while (text.startsWith('--')) {
      const [word = ''] = splitWords(text, escape);
      const [name = '', ...value] = word.slice(2).split('=');
      flags.push([name, value.join('=')]);
      text = text.slice(word.length).trimStart();
    }
    return { keyword: instruction.getKeyword(), flags, text, line: instruction.getRange().start.line + 1 };
  });
  const syntax = parsed.getDirectives().find((directive) => directive.getName().toLowerCase() === 'syntax');
  return { syntax: syntax?.getValue(), escape, instructions };
}

/** Comments and empty lines may stand between an instruction's continued lines. */
function joinLines(text: string, escape: string): string {
  return text.replace(new RegExp(`\\${escape}[ \\t]*\\r?\\n(?:[ \\t]*(?:#.*)?\\r?\\n)*`, 'g'), '');
}

/** The words of an instruction in its JSON form, such as `["node", "server.js"]`. */
export function jsonForm(text: string): string[] | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return Array.isArray(value) && value.every((word) => typeof word === 'string') ? value : undefined;
  } catch {
    return undefined;
  }
}
