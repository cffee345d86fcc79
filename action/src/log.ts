import path from 'node:path';
import * as core from '@actions/core';
import { InputError, Masker, messageOf, type Progress, SlipwayError } from '@slipway/core';

/** GitHub shows no more than this many errors of a step. */
const MAX_ANNOTATIONS = 10;

/** The step's log. Whatever goes through it has its secrets masked, and can't be read as a workflow command. */
export class Log {
  readonly #secrets = new Set<string>();
  readonly #masker = new Masker();

  mask(values: string[]): void {
    for (const value of values) {
      if (!value.trim() || this.#secrets.has(value)) continue;
      this.#secrets.add(value);
      core.setSecret(value);
    }
    this.#masker.add(values);
  }

  /** For text that goes where the runner masks nothing. */
  redact(text: string): string {
    return this.#masker.mask(text);
  }

  info(text: string): void {
    core.info(this.#inert(text));
  }

  notice(text: string): void {
    core.notice(this.#inert(text));
  }

  warn(text: string): void {
    core.warning(this.#inert(text));
  }

  group<T>(title: string, work: () => Promise<T>): Promise<T> {
    return core.group(this.#inert(title), work);
  }

  progress(progress: Progress): void {
    if (progress.type === 'secrets') this.mask(progress.values);
    else if (progress.type === 'engine') {
      this.info(`${progress.engine}: ${progress.state}${progress.detail ? ` (${progress.detail})` : ''}`);
    } else if (progress.type === 'build') this.info(`${progress.name}: ${progress.detail ?? progress.state}`);
    else if (progress.type !== 'accepted') this.info(progress.message);
  }

  /** `directory` is the checkout, to which a problem's file is relative. */
  fail(error: unknown, directory = '.'): void {
    process.exitCode = core.ExitCode.Failure;
    if (!(error instanceof InputError)) {
      core.error(this.#inert(messageOf(error)));
      if (error instanceof Error && !(error instanceof SlipwayError)) core.debug(this.#inert(error.stack ?? ''));
      return;
    }
    // The log shows an annotation without its place.
    if (error.problems.length > MAX_ANNOTATIONS || error.problems.some(({ file }) => file)) this.info(error.message);
    const workspace = process.env.GITHUB_WORKSPACE ?? '.';
    for (const { message, file, line, column } of error.problems.slice(0, MAX_ANNOTATIONS)) {
      core.error(this.#inert(message), {
        file: file && path.relative(workspace, path.resolve(workspace, directory, file)),
        startLine: line,
        startColumn: column,
      });
    }
  }

  /** The runner obeys `::` at the start of a line, after any white space, and `##[` anywhere in it. */
  #inert(text: string): string {
    return this.redact(text.replace(/\r\n?/g, '\n'))
      .replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
      .replaceAll('##[', '## [');
  }
}
