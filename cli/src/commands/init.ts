import { init } from '@slipway/core';
import { Command } from 'commander';
import { printable } from '../text.ts';

export function initCommand(): Command {
  return new Command('init')
    .description('write slipway.yaml and a workflow for this repository, overwriting nothing')
    .argument('[directory]', "the repository's root", '.')
    .option('--action <uses>', 'the Action as the workflow should name it, such as acme/slipway@v1')
    .action(async (directory: string, { action }: { action?: string }) => {
      const { written, kept, choices, notes, problem, advice } = await init({ directory, action });
      for (const file of written) console.log(`Wrote ${file}`);
      for (const file of kept) console.log(`Kept ${file}, which was there already`);
      printList('Chosen:', choices);
      printList('A deploy will say:', notes);
      if (problem) printList('The config does not plan yet:', problem.split(/\n(?=\S)/));
      else if (choices.length) console.log('\nThe config plans, on an installation with default settings.');
      printList('Next:', advice);
    });
}

function printList(heading: string, items: string[]): void {
  if (items.length) console.log(printable(['', heading, ...items.map((item) => `  - ${item}`)].join('\n')));
}
