import { commandLineOf } from './process.ts';
import type { Translation } from './translation.ts';

const USUAL_PORTS = [1234, 2345, 5005, 5858, 9003, 9229, 9230, 12345, 35729, 40000];
/** Python's debugger listens here, and so do some applications. */
const DEBUGPY_PORT = 5678;
/** How the debuggers of Java, Node.js, Python, Go and Ruby are given a port, and Java's remote management. */
const OPTIONS = [
  /jdwp[=:]\S*?address=(?:[^\s,:]*:)?(\d+)/g,
  /jmxremote\.(?:rmi\.)?port=(\d+)/g,
  /--inspect(?:-brk|-wait|-port)?=(?:\S*:)?(\d+)/g,
  /\b(?:debugpy|ptvsd|dlv|rdbg|rdebug-ide)\b[^;&|\n]{0,200}?(?:--listen|--port|-l)[ =](?:\S*:)?(\d+)/g,
  /\b(?:JPDA_ADDRESS|RUBY_DEBUG_PORT)=(?:\S*:)?(\d+)/g,
];

/** Whether a debugger is all that would listen on this port. */
export function isDebugPort(translation: Translation, port: number): boolean {
  const { service } = translation;
  if (statedDebugPorts(translation).includes(port)) return true;
  if (port !== DEBUGPY_PORT) return USUAL_PORTS.includes(port);
  const others = [...(service.ports ?? []), ...(service.expose ?? [])].filter(({ target }) => target !== port);
  return Boolean(service.build) || others.length > 0 || /debugpy|ptvsd/.test(commandLineOf(service));
}

function statedDebugPorts({ service, env, facts }: Translation): number[] {
  const line = commandLineOf(service) || [...(facts?.entrypoint ?? []), ...(facts?.cmd ?? [])].join(' ');
  const variables = Object.entries({ ...facts?.env, ...env }).map(([key, value]) => `${key}=${value}`);
  // The limit keeps the search linear for a value such as a certificate.
  const text = [line, ...variables].map((each) => each.slice(0, 2000)).join('\n');
  return OPTIONS.flatMap((option) => [...text.matchAll(option)].map(([, port]) => Number(port)));
}
