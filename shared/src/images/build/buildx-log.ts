const KEPT_LINES = 30;

/** Reads the output of `docker buildx build --progress plain`, in which each line starts with its step's number. */
export class BuildxLog {
  readonly #steps = new Map<string, { title: string; lines: string[] }>();
  readonly #others: string[] = [];
  #failed?: string;
  #reason?: string;

  /** Returns the step's title if a line of the Dockerfile begins here. */
  add(line: string): string | undefined {
    const [, number, text = ''] = /^#(\d+) (.*)$/s.exec(line) ?? [];
    if (!number) {
      if (/^error: /i.test(line)) this.#reason = line.slice('error: '.length);
      keep(this.#others, line);
      return undefined;
    }
    const step = this.#steps.get(number);
    if (!step) {
      this.#steps.set(number, { title: text, lines: [] });
      return /^\[[^\]]*\d+\/\d+\] /.test(text) ? text : undefined;
    }
    const output = /^\d+\.\d+ ?(.*)$/s.exec(text)?.[1];
    if (output !== undefined) keep(step.lines, output);
    else if (text.startsWith('ERROR') && !/cancell?ed/.test(text)) this.#failed = number;
    return undefined;
  }

  /** The step that failed, if it was a step, with its last lines and the builder's reason. */
  get failure(): { step?: string; lines: string[]; reason: string } {
    const step = this.#steps.get(this.#failed ?? '');
    const lines = step ? step.lines : this.#reason ? [] : this.#others;
    return { step: step?.title, lines, reason: this.#reason ?? 'The builder gave no reason.' };
  }
}

function keep(lines: string[], line: string): void {
  if (line.trim() && lines.push(line) > KEPT_LINES) lines.shift();
}
