// Connects a command in a preview to this process's streams. Data must arrive byte for byte, and a log must show no secret.
import { randomUUID } from 'node:crypto';
import { fstatSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { type ExecRequest, SlipwayError } from '@slipway/core';
import { isInWorkflow, printable } from './text.ts';

const PIPE_BYTES = 64 * 1024;

export async function withStdio(
  interrupted: AbortSignal,
  work: (stdio: Omit<ExecRequest, 'engine' | 'command'>) => Promise<number>,
): Promise<number> {
  const { stdin, stdout, stderr } = process;
  const [input, output, errors] = [0, 1, 2].map((descriptor) => fstatSync(descriptor)) as [Stats, Stats, Stats];
  const terminal = stdin.isTTY && stdout.isTTY ? stdout : undefined;
  // Output that is mixed with the errors is no data.
  const isOutputLog = !stdout.isTTY && output.ino !== 0 && output.ino === errors.ino && output.dev === errors.dev;
  // A workflow's log is a pipe like any other, so only its runner can mask the one and spare the other.
  const runner = isInWorkflow && !isOutputLog && isPipe(output) && isPipe(errors) ? new WorkflowRunner() : undefined;

  // A closed terminal or pipe must not end this process before it has deleted its pod.
  const hangUp = new AbortController();
  process.on('SIGHUP', () => hangUp.abort(new SlipwayError('The terminal was closed.')));
  stdout.removeAllListeners('error');
  for (const stream of [stdin, stdout, stderr]) stream.on('error', () => {});
  try {
    return await work({
      ...{ stdin, terminal },
      mayHaveLongInput: isPipe(input) || input.size > PIPE_BYTES,
      stdout: isOutputLog ? logTo(stdout) : stdout,
      stderr: stderr.isTTY ? stderr : logTo(stderr),
      signal: AbortSignal.any([interrupted, hangUp.signal]),
      // Until the command has started, Ctrl-C is Slipway's.
      onStart: () => terminal && stdin.setRawMode(true),
      onProgress(progress) {
        if (progress.type === 'note') console.error(printable(progress.message));
        if (progress.type === 'secrets') runner?.guard(progress.values);
      },
    });
  } catch (error) {
    hangUp.signal.throwIfAborted();
    // A reader such as `head` has seen enough.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return 0;
    throw error;
  } finally {
    runner?.release();
    if (terminal) stdin.setRawMode(false);
    stdin.destroy();
  }
}

function isPipe(stats: Stats): boolean {
  return stats.isFIFO() || stats.isSocket();
}

function logTo(stream: NodeJS.WriteStream): (lines: string) => Promise<void> {
  return (lines) => promisify<string, void>(stream.write).call(stream, printable(lines));
}

/** A GitHub Actions runner takes its commands from standard error too. */
class WorkflowRunner {
  #resumeToken?: string;

  /** Has the runner mask these secrets, and obey no command that the output holds. */
  guard(secrets: string[]): void {
    const escape = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
    for (const secret of secrets) if (secret.trim()) console.error(`::add-mask::%s`, escape(secret));
    console.error(`::stop-commands::${(this.#resumeToken = randomUUID())}`);
  }

  release(): void {
    // The command's last line may lack its end.
    if (this.#resumeToken) console.error(`\n::${this.#resumeToken}::`);
  }
}
