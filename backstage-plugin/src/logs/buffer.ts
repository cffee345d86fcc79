import type { LogLine } from '@slipway/core/browser';
import stripAnsi from 'strip-ansi';

export const MAX_LINES = 3000;
const MAX_LINE_LENGTH = 10_000;

export interface ShownLine extends LogLine {
  id: number;
  time: number;
}

export function shownLine(line: LogLine, id: number): ShownLine {
  const text = stripAnsi(line.text.slice(0, MAX_LINE_LENGTH)) + (line.text.length > MAX_LINE_LENGTH ? '…' : '');
  return { ...line, text, id, time: Date.parse(line.at) };
}

/** The newest lines, in order of time: each container's backlog arrives in one piece. */
export function merged(lines: ShownLine[], fresh: ShownLine[]): ShownLine[] {
  return [...lines, ...fresh].sort((a, b) => a.time - b.time).slice(-MAX_LINES);
}

export function hasText({ text }: ShownLine, search: string): boolean {
  return text.toLowerCase().includes(search.toLowerCase());
}
