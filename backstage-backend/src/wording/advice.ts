// The core's advice names commands, flags and the Action's inputs, which a portal's user doesn't have. A diagnosis is
// stored by whichever front end deployed, so its words can only be changed here, on their way out.

const ASK_ADMINISTRATORS = "ask the portal's administrators, who can change that in Slipway's installation";

/** What the user can do in the portal instead. */
const EQUIVALENTS: [advice: RegExp, equivalent: string][] = [
  [/Pass it in the Action's "vars" input or with --var \S+,/g, "Add it to the launch's variables,"],
  [/Give it in "vars" or "secrets"/g, "Add it to the launch's variables"],
  [
    /Pass it in the Action's "secrets" input or with --secret \S+,/g,
    'Ask an administrator to list it under slipway.launch.repositories,',
  ],
  [/Pass it \(--pr[^)]*\),/g, 'Deploy it from a pull request,'],
  [/Pass --registry PREFIX,[^.]*\./g, 'Ask an administrator to name one under slipway.builds.registry.'],
  [/For an image that is built elsewhere, pass --image \S+/g, 'Name an image that is built elsewhere under "images".'],
  [
    /add `--reset[^`]*` to `slipway up`(, or run `slipway down` and deploy again)?/g,
    'delete the environment and launch it again',
  ],
  [/`slipway reset --engine ([^`]+)`/g, 'resetting the data of $1'],
  [/`slipway reset`/g, 'resetting the data'],
  [/with `slipway down[^`]*`/g, 'on its page'],
  [/`slipway logs`/g, "the environment's logs"],
  [/`slipway gc` frees/g, 'the next sweep frees'],
  [/Take (one|an environment) down, run [`"]slipway gc[`"]/g, 'Delete $1'],
  [/Run `slipway init` to write a config/g, 'Add one to the repository, and launch again'],
  [/ Until then, "slipway forward"[^.]*\./g, ''],
  [
    /Ask its administrator to run this once[^]*? instead\./g,
    "Ask the portal's administrators to give the cluster a credential for that registry.",
  ],
];

const COMMAND = /[`"]slipway [a-z]+[^`"]*[`"]/;
/** A sentence ends at a full stop before a space, so that a dot in a command or a file's name doesn't end it. */
const SENTENCE = /\S.*?(?:[.?](?=\s|$)|$)/gm;

/** A message with its advice in the portal's terms. What a user's files or programs said stays as it is. */
export function inPortalTerms(message: string): string {
  if (!/slipway [a-z]|--[a-z]|"vars"/.test(message)) return message;
  const translated = EQUIVALENTS.reduce((text, [advice, equivalent]) => text.replace(advice, equivalent), message);
  return translated
    .replace(SENTENCE, withoutCommand)
    .replace(/(^|[.?]\s+)(resetting the|the next sweep|ask the portal's)/g, (_, end: string, words: string) => {
      return end + words[0]!.toUpperCase() + words.slice(1);
    });
}

/** Any other command is an operator's. The clause that has it gives way to the advice to ask one. */
function withoutCommand(sentence: string): string {
  const at = sentence.search(COMMAND);
  if (at < 0) return sentence;
  const before = /^.*(, or |: |; )/.exec(sentence.slice(0, at))?.[0] ?? '';
  const condition = /^If [^,]*, /.exec(sentence.slice(0, at))?.[0] ?? '';
  return `${before || condition}${ASK_ADMINISTRATORS}.`;
}
