export interface Finding {
  check: string;
  /** A problem stops previews from working. A warning stops only some, or is a risk. */
  level: 'ok' | 'warning' | 'problem';
  message: string;
  fix?: string;
}

export type Verdict = Omit<Finding, 'check'>;

export function ok(message: string): Verdict {
  return { level: 'ok', message };
}

export function warning(message: string, fix: string): Verdict {
  return { level: 'warning', message, fix };
}

export function problem(message: string, fix: string): Verdict {
  return { level: 'problem', message, fix };
}
