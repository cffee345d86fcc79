const MAX_PORT_RANGE = 1000;

export interface Port {
  target: number;
  /** A number or a range. */
  published?: string;
  host_ip?: string;
  protocol: string;
  app_protocol?: string;
}

export interface VolumeMount {
  type: string;
  source?: string;
  target: string;
  read_only?: boolean;
  bind?: { create_host_path?: boolean };
  volume?: { subpath?: string; nocopy?: boolean };
  tmpfs?: { size?: number };
  /** The service whose mount this is, where `volumes_from` borrows it. */
  lender?: string;
}

function range(text: string): number[] {
  const [from = NaN, to = from] = /^\d+(-\d+)?$/.test(text) ? text.split('-').map(Number) : [];
  if (!(from <= to && to <= 65_535)) throw new Error('must be a port such as 8080, 8080:80 or 53:53/udp');
  if (to - from >= MAX_PORT_RANGE) throw new Error(`is a range of more than the limit of ${MAX_PORT_RANGE} ports`);
  return Array.from({ length: to - from + 1 }, (_, index) => from + index);
}

/** `[[ADDRESS:]PUBLISHED:]TARGET[/PROTOCOL]`, where each port may be a range. */
export function parsePorts(written: string): Port[] {
  const [numbers = '', protocol = 'tcp'] = written.split('/');
  const parts = numbers.split(':');
  const [targets, published, address] = [range(parts.pop()!), parts.pop(), parts.join(':').replace(/^\[|\]$/g, '')];
  const outer = published ? range(published) : [];
  if (!/^(tcp|udp|sctp)$/i.test(protocol)) throw new Error(`has the unknown protocol "${protocol}"`);
  if (published && targets.length > 1 && outer.length !== targets.length) {
    throw new Error('has two ranges of different lengths');
  }
  return targets.map((target, index) => ({
    target,
    protocol: protocol.toLowerCase(),
    ...(published && { published: targets.length > 1 ? String(outer[index]) : published }),
    ...(address && { host_ip: address }),
  }));
}

/** `[SOURCE:]TARGET[:OPTIONS]`. */
export function parseVolume(written: string): VolumeMount {
  const parts = written.split(/(?<!^[a-z]):/i);
  if (parts.length > 3 || parts.includes(''))
    throw new Error('must be a mount such as data:/var/data or ./conf:/etc/app:ro');
  const [source = '', target, options = ''] = parts;
  if (target === undefined) return { type: 'volume', target: source };
  const flags = options.split(',');
  const mount = { source, target, ...(flags.includes('ro') && { read_only: true }) };
  return /^([./~\\]|[a-z]:)/i.test(source)
    ? { type: 'bind', ...mount, bind: { create_host_path: true } }
    : { type: 'volume', ...mount, ...(flags.includes('nocopy') && { volume: { nocopy: true } }) };
}

/** A command line's words. No shell runs it, and Compose stops reading at the first operator: that is `rest`. */
export function splitCommand(line: string): { words: string[]; rest: string } {
  const pieces = /\s+|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|(\\.|\$\([^)]*\)|`[^`]*`|\$|[^\s'"\\;&|<>$`]+)/gsy;

  const words: string[] = [];
  let [end, isNewWord] = [0, true];
  for (const { 0: piece, 1: single, 2: double, 3: bare, index } of line.matchAll(pieces)) {
    const text = single ?? (double ?? bare)?.replace(/\\(.)/gs, '$1');
    if (text !== undefined) words.push((isNewWord ? '' : words.pop()) + text);
    [end, isNewWord] = [index + piece.length, text === undefined];
  }
  if (/^['"\\`]/.test(line.slice(end))) throw new Error('has a quote that is never closed');
  // In "2>&1", the number is part of the operator.
  const descriptor = !isNewWord && line[end] === '>' && /^\d/.test(words.at(-1)!) ? words.pop() : '';
  return { words, rest: descriptor + line.slice(end) };
}
