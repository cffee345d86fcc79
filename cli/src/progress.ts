import type { OnProgress, Progress } from '@slipway/core';
import colours from 'picocolors';
import { columns, printable } from './text.ts';

/** One engine or image. */
interface Line {
  name: string;
  state: string;
  detail?: string;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME = 100;
const MARKS: Record<string, string> = {
  waiting: colours.dim('·'),
  ready: colours.green('✔'),
  completed: colours.green('✔'),
  reused: colours.green('✔'),
  patched: colours.green('✔'),
  built: colours.green('✔'),
  sleeping: colours.dim('✔'),
  failed: colours.red('✘'),
};

/** Shows the progress of `work` on standard error: a live line per image and engine on a terminal, plain lines elsewhere. */
export async function withProgress<T>(work: (onProgress: OnProgress) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return work(printPlain);
  const { logUpdateStderr: live } = await import('log-update');
  const engines = new Map<string, Line>();
  let frame = 0;
  const draw = (): void => {
    const spinner = colours.cyan(SPINNER[frame++ % SPINNER.length]);
    const all = [...engines.values()];
    const lines = columns(all.map(({ name, state, detail }) => [printable(name), printable(detail ?? state)])).split(
      '\n',
    );
    if (all.length) live(all.map(({ state }, index) => `  ${MARKS[state] ?? spinner} ${lines[index]}`).join('\n'));
  };
  const keepLines = (): void => {
    draw();
    live.done();
    engines.clear();
  };
  const timer = setInterval(draw, FRAME);
  try {
    return await work((progress) => {
      const line = lineOf(progress);
      if (line) engines.set(line.name, line);
      else if ('message' in progress) {
        if (progress.type === 'phase') keepLines();
        else live.clear();
        printPlain(progress);
      }
    });
  } finally {
    clearInterval(timer);
    keepLines();
  }
}

function lineOf(progress: Progress): Line | undefined {
  if (progress.type === 'engine') return { ...progress, name: progress.engine };
  return progress.type === 'build' ? progress : undefined;
}

function printPlain(progress: Progress): void {
  if ('message' in progress) console.error(printable(progress.message));
  const line = lineOf(progress);
  if (!line || line.state === 'waiting') return;
  const { name, state, detail } = line;
  console.error(printable(`  ${name}: ${state === 'failed' && detail ? `failed (${detail})` : (detail ?? state)}`));
}
