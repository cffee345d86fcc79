/** How an environment's volumes last began. Absent while they are as a first deploy with no base left them. */
export interface DataOrigin {
  at: string;
  /** Set if they began anew in a reset. */
  reset?: {
    /** Default: all. */
    engines?: string[];
    /** Such as `db/001.sql was edited`. Absent if somebody asked for it. */
    reason?: string;
  };
  /** Set if they began as a copy: the base's name, its commit, and the time of its snapshot. */
  copy?: { base: string; sha?: string; at: string };
  /** Set if the config names a base and they began empty all the same, such as `main is not deployed`. */
  whyNotCopied?: string;
}

/** A sentence or two. `quote` marks up what a repository's files or names gave. */
export function describeDataOrigin(
  { at, reset, copy, whyNotCopied }: DataOrigin,
  quote: (text: string) => string = (text) => text,
): string {
  const time = (iso: string): string => `${iso.slice(0, 16).replace('T', ' ')} UTC`;
  const whose = reset?.engines ? ` of ${quote(reset.engines.join(', '))}` : '';
  const why = reset?.reason ? `: ${quote(reset.reason)}` : '';
  const sentences = [
    reset && `The data${whose} was reset at ${time(at)}${why}.`,
    copy && `${reset ? 'It' : 'The data'} began as a copy of ${quote(copy.base)}, taken at ${time(copy.at)}.`,
    whyNotCopied && `${reset ? 'It' : 'The data'} was seeded here, not copied from the base: ${quote(whyNotCopied)}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
