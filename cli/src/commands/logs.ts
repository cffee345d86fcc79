import { once } from 'node:events';
import { type LogLine, logs, type LogsRequest } from '@slipway/core';
import type { Command } from 'commander';
import { environmentCommand, examples, type IdentityFlags, refOf, wholeNumber, withCluster } from '../options.ts';
import { isInWorkflow, printable, toJson } from '../text.ts';

type Flags = IdentityFlags & Omit<LogsRequest, 'signal'> & { timestamps?: boolean; json?: boolean };

const BATCH = 65_536;

export function logsCommand(): Command {
  return environmentCommand('logs')
    .description("print the engines' logs, with secret values masked")
    .option('-e, --engine <name>', 'only this engine')
    .option('-c, --container <name>', 'only this container')
    .option('-f, --follow', 'go on through restarts and new pods')
    .option('-p, --previous', 'the run before the last restart')
    .option('--tail <lines>', 'only the last lines of each container', wholeNumber)
    .option('--timestamps', 'start each line with its time')
    .option('--json', 'print a JSON object per line')
    .addHelpText('after', examples('logs --pr 12 --engine web --follow'))
    .action((argument: string | undefined, flags: Flags) =>
      withCluster(flags, async (cluster, signal) => {
        // A write per line would cost more than fetching it.
        let pending = '';
        const flush = (): void => {
          process.stdout.write(pending);
          pending = '';
        };
        for await (const line of logs(cluster, refOf(flags, argument), { ...flags, signal })) {
          if (!pending) setImmediate(flush);
          pending += `${flags.json ? toJson(line) : format(line, flags)}\n`;
          if (pending.length > BATCH) flush();
          if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
        }
      }),
    );
}

function format({ engine, container, at, text }: LogLine, flags: Flags): string {
  const source = flags.engine ? '' : `${engine}${container === engine ? '' : `/${container}`} | `;
  return `${flags.timestamps ? `${at} ` : ''}${source}${process.stdout.isTTY || isInWorkflow ? printable(text) : text}`;
}
