import { forward, type ForwardRequest, forwardToRouter, InputError } from '@slipway/core';
import type { Command } from 'commander';
import { environmentCommand, examples, refOf, withCluster } from '../options.ts';
import { printable } from '../text.ts';

const EXAMPLES = examples(
  'forward --pr 12 --engine db',
  'forward --pr 12 --engine web --port 8080 --local-port 3000',
  'forward --router --local-port 8080',
);

export function forwardCommand(): Command {
  const command = environmentCommand('forward')
    .description('lead a local port to an engine or to the ingress controller, until interrupted')
    .option('-e, --engine <name>', 'the engine, or a Service')
    .option('--router', 'the ingress controller, in place of an engine')
    .option('--port <port>', 'its port, by number or name (default: the first)')
    .option('--local-port <port>', 'the port on loopback (default: any free one)')
    .option('--json', 'print the local address as JSON')
    .addHelpText('after', EXAMPLES);
  return command.action((argument: string | undefined) => {
    const options = command.opts();
    const { engine, router, port, localPort, json } = options;
    if (Boolean(engine) === Boolean(router)) throw new InputError('Give either --engine NAME or --router.');
    const request: ForwardRequest = {
      port: port === undefined || /^[a-z]/.test(port) ? port : numberOf('--port', port),
      localPort: localPort === undefined ? undefined : numberOf('--local-port', localPort),
      onProgress: (progress) => progress.type === 'note' && console.error(printable(progress.message)),
    };
    return withCluster(options, async (cluster) => {
      const forwarding = await (router
        ? forwardToRouter(cluster, request)
        : forward(cluster, refOf(options, argument), engine, request));
      const address = { host: '127.0.0.1', port: forwarding.localPort };
      console.error(`Forwarding to port ${forwarding.remotePort} of ${engine ?? 'the router'}. Ctrl-C ends it.`);
      console.log(json ? JSON.stringify(address) : `${address.host}:${address.port}`);
      await forwarding.ended;
    });
  });
}

function numberOf(flag: string, text: string): number {
  const port = Number(text);
  if (/^\d+$/.test(text) && port > 0 && port <= 65_535) return port;
  throw new InputError(`${flag} must be a number from 1 to 65535, not ${JSON.stringify(text)}.`);
}
