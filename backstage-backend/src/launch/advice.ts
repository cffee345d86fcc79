import { messageOf } from '@slipway/core';

/** The core's advice names flags and the Action's inputs, which a portal's user doesn't have. */
export function explain(error: unknown): string {
  return messageOf(error)
    .replace(/Pass it in the Action's "vars" input or with --var \S+,/g, "Add it to the launch's variables,")
    .replace(
      /Pass it in the Action's "secrets" input or with --secret \S+,/g,
      'Ask an administrator to list it under slipway.launch.repositories,',
    )
    .replace(/Pass it \(--pr[^)]*\),/g, 'Deploy it from a pull request,');
}
