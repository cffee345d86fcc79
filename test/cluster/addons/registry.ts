import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { settings } from './settings.ts';

const { username, password } = settings.privateRegistry;

function resolveTag(repository: string, tag: string): string | undefined {
  const file = `tags/${encodeURIComponent(`${repository}:${tag}`)}`;
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}

/** The pull half of the OCI distribution API, for local.test. Repositories under private/ ask for a password. */
export function serveImages(request: IncomingMessage, response: ServerResponse): void {
  if (request.url === '/v2/') return void response.end('{}');
  const [, repository = '', kind, reference = ''] =
    /^\/v2\/(.+)\/(manifests|blobs)\/([\w.:-]+)/.exec(request.url ?? '') ?? [];
  if (
    repository.startsWith('private/') &&
    request.headers.authorization !== `Basic ${btoa(`${username}:${password}`)}`
  ) {
    response.writeHead(401, { 'www-authenticate': 'Basic realm="local.test"' }).end();
    return;
  }
  const digest = reference.startsWith('sha256:') ? reference : resolveTag(repository, reference);
  const blob = `${settings.blobs}/${digest}`;
  if (!digest || !existsSync(blob)) {
    response.writeHead(404).end();
    return;
  }
  response.writeHead(200, {
    'content-type': kind === 'manifests' ? 'application/vnd.oci.image.manifest.v1+json' : 'application/octet-stream',
    'content-length': statSync(blob).size,
    'docker-content-digest': digest,
  });
  pipeline(createReadStream(blob, { highWaterMark: 2 ** 20 }), response, () => response.end());
}
