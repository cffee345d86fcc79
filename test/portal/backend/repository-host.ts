// As much of GitHub's API as Backstage's UrlReader and a launch use, on loopback.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request as forward, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';

type Files = Record<string, string>;

export interface HostedRepository {
  /** The first is the default branch. Read at each request, so a test pushes by changing it. */
  branches: Record<string, Files>;
  tags?: Record<string, Files>;
  /** Commits of forks, by a ref such as `pull/7/head`. GitHub serves these under the repository's own name. */
  forks?: Record<string, Files>;
}

/** Sees every request first. What it returns is sent in place of the answer. */
export type Refuser = (request: IncomingMessage) => Reply | undefined;

export function shaOf(files: Files): string {
  return createHash('sha1').update(JSON.stringify(files)).digest('hex');
}

/** Whatever else is asked, such as for a pull request, goes on to the API at `apiUrl`, or else is not found. */
export async function startRepositoryHost(
  repositories: Record<string, HostedRepository>,
  { apiUrl: rest, refuse }: { apiUrl?: string; refuse?: Refuser } = {},
): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    const [, repo = '', path = ''] = /^\/repos\/([^/]+\/[^/?]+)([^?]*)/.exec(request.url!) ?? [];
    const repository = repositories[repo];
    const answer =
      refuse?.(request) ?? (repository && answerTo(decodeURIComponent(path), repository, `${url}/repos/${repo}`));
    if (answer && 'files' in answer) return sendTarball(answer.files, response);
    if (!answer && rest) {
      const { method, headers } = request;
      const onward = forward(rest + request.url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      );
      return void request.pipe(onward.on('error', () => response.destroy()));
    }
    const { status, json, headers } = answer ?? NOT_FOUND;
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, close: () => server.close().closeAllConnections() };
}

interface Reply {
  status: number;
  json: unknown;
  headers?: Record<string, string>;
}

type Answer = Reply | { files: Files };

const NOT_FOUND: Reply = { status: 404, json: { message: 'Not Found' } };
const ok = (json: unknown): Answer => ({ status: 200, json });

function answerTo(path: string, { branches, tags = {}, forks }: HostedRepository, base: string): Answer | undefined {
  const commitAt = (ref: string): Files | undefined =>
    Object.entries({ ...branches, ...tags, ...forks }).find(
      ([name, files]) => name === ref || shaOf(files).startsWith(ref),
    )?.[1];
  const headsAt = (sha: string): string[] => Object.keys(branches).filter((name) => shaOf(branches[name]!) === sha);
  const refs = [
    ...Object.keys(branches).map((name) => `heads/${name}`),
    ...Object.keys(tags).map((name) => `tags/${name}`),
  ];
  const routes: [RegExp, (part: string) => Answer][] = [
    [/^()$/, () => ok({ default_branch: Object.keys(branches)[0] })],
    [
      /^\/commits\/(.+)\/status$/,
      (ref) => {
        const files = commitAt(ref);
        const repository = { archive_url: `${base}/{archive_format}{/ref}` };
        return files ? ok({ sha: shaOf(files), repository }) : NOT_FOUND;
      },
    ],
    [/^\/tarball\/(.+)$/, (ref) => ({ files: commitAt(ref) ?? {} })],
    [/^\/git\/ref\/(.+)$/, (ref) => (refs.includes(ref) ? ok({}) : NOT_FOUND)],
    [/^\/commits\/(.+)\/branches-where-head$/, (sha) => ok(headsAt(sha).map((name) => ({ name })))],
    [/^\/compare\/.+\.\.\.(.+)$/, (sha) => ok({ status: headsAt(sha).length ? 'identical' : 'diverged' })],
  ];
  for (const [pattern, answer] of routes) {
    const part = pattern.exec(path)?.[1];
    if (part !== undefined) return answer(part);
  }
  return undefined;
}

function sendTarball(files: Files, response: ServerResponse): void {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name: `repository/${name}` }, content);
  archive.finalize();
  archive.pipe(createGzip()).pipe(response);
}
