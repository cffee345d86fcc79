import { parseDuration } from '../model/duration.ts';
import { InputError } from '../model/errors.ts';
import { code } from './markdown.ts';

/** What a comment on a pull request asks for. `name` chooses one of its several previews. */
export type CommentCommand = { name?: string } & (
  | { verb: 'reset'; engine?: string }
  | { verb: 'restart'; engine: string }
  | { verb: 'extend'; by: string }
  | { verb: 'sleep' | 'wake' | 'pin' | 'unpin' | 'down' }
);

const FORMS = ['reset', 'restart ENGINE', 'sleep', 'wake', 'extend 2d', 'pin', 'unpin', 'down'];
const MAX_COMMAND_LENGTH = 300;

/** Only a comment's very start counts, so a command in a quotation, in code or in a sentence is none. */
export function commandLineOf(body: string): string | undefined {
  return /^\/slipway(?:[^\S\r\n].*)?$/i.exec(body.split(/[\r\n]/, 1)[0]!)?.[0].trim();
}

export function parseCommentCommand(line: string): CommentCommand {
  if (line.length > MAX_COMMAND_LENGTH) throw new InputError(`A command has at most ${MAX_COMMAND_LENGTH} characters.`);
  const [, words = '', name] = /^\S+(.*?)(?:\s--name(?:=|\s+)(\S+))?$/.exec(line)!;
  const [word = '', argument, ...surplus] = words.trim().split(/\s+/);
  const verb = word.toLowerCase();
  if (!surplus.length) {
    if (verb === 'reset') return { verb, engine: argument, name };
    if (verb === 'restart' && argument) return { verb, engine: argument, name };
    if (verb === 'extend') {
      const by = argument ?? '1d';
      parseDuration(by, 'The time to add');
      return { verb, by, name };
    }
    if (!argument && (verb === 'sleep' || verb === 'wake' || verb === 'pin' || verb === 'unpin' || verb === 'down')) {
      return { verb, name };
    }
  }
  throw new InputError(`That is no command. After /slipway, write one of: ${FORMS.join(', ')}.`);
}

/** The line of a preview's section that lists the commands. */
export function describeCommands(name?: string): string {
  const [first, ...others] = FORMS;
  const commands = [`/slipway ${first}`, ...others].map(code).join(', ');
  const choice = name ? ` Add ${code(`--name ${name}`)} for this preview alone.` : '';
  return `<sub>If the workflow runs on \`issue_comment\`, those with write access can comment: ${commands}.${choice}</sub>`;
}
