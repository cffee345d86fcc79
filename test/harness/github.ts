import { randomBytes } from 'node:crypto';
import { createEmulator } from 'emulate';
import { type Deployment, DeploymentRoutes, type Reply } from './github/deployments.ts';
import { type Call, type Front, startFront } from './github/front.ts';

export type { Call, Interceptor } from './github/front.ts';

/** `workflow` is a GITHUB_TOKEN, `readOnly` that of a fork's run, `app` a GitHub App's, and the rest are personal. */
export const tokens = {
  workflow: 'workflow-token',
  readOnly: 'read-only-token',
  person: 'person-token',
  visitor: 'visitor-token',
  app: 'installation-token',
};
export const BOT = 'github-actions[bot]';

/** As the API and an event's payload give it. */
export interface PullRequest {
  number: number;
  state: string;
  title: string;
  updated_at: string;
  labels: { name: string }[];
  head: { sha: string; ref: string; repo: { full_name: string } | null };
  base: { repo: { full_name: string } };
}

/** What a workflow is started with. */
export interface WorkflowEvent {
  name: string;
  repo: string;
  payload: { action?: string; pull_request?: PullRequest } & Record<string, unknown>;
}

export interface Comment {
  id: number;
  body: string;
  user: { login: string };
}

/** Each change returns the event that GitHub would send for it. */
export interface PullRequestHandle {
  repo: string;
  number: number;
  opened: WorkflowEvent;
  /** With a new commit, by default a random one. */
  push(sha?: string): Promise<WorkflowEvent>;
  merge(): Promise<WorkflowEvent>;
  close(): Promise<WorkflowEvent>;
  reopen(): Promise<WorkflowEvent>;
  label(name: string): Promise<WorkflowEvent>;
  unlabel(name: string): Promise<WorkflowEvent>;
  comment(body: string, token?: string): Promise<Comment>;
  /** Writes a comment, by default as the maintainer, who may write to every repository. */
  say(body: string, token?: string): Promise<WorkflowEvent>;
  comments(): Promise<Comment[]>;
}

export interface GitHub extends Front {
  /** Creates the repository too, if need be. Numbers start at 1 in each. */
  openPullRequest(repo: string, details?: { title?: string; branch?: string }): Promise<PullRequestHandle>;
  /** The reactions to the comment of this event, in order. */
  reactions(event: WorkflowEvent): unknown[];
  /** Oldest first, each with its latest state. */
  deployments(repo: string): (Deployment & { state: string })[];
}

type Send = (token: string, route: string, body?: unknown) => Promise<Reply>;

/** A GitHub on loopback: the `emulate` package, plus deployments and what a workflow's token may not do. */
export async function startGitHub({ delay = 0, owners = ['acme'] } = {}): Promise<GitHub> {
  const logins = {
    [tokens.workflow]: BOT,
    [tokens.readOnly]: BOT,
    [tokens.person]: 'maintainer',
    [tokens.visitor]: 'visitor',
    [tokens.app]: 'portal[bot]',
  };
  for (const owner of owners) logins[`owner-${owner}`] = owner;
  const emulator = await createEmulator({
    service: 'github',
    port: 0,
    seed: {
      tokens: Object.fromEntries(Object.entries(logins).map(([token, login]) => [token, { login }])),
      github: { users: [...new Set(Object.values(logins))].map((login) => ({ login })) },
    },
  });
  const send: Send = async (token, route, body) => {
    const [method, path] = route.split(' ');
    const response = await fetch(`http://127.0.0.1:${new URL(emulator.url).port}${path}`, {
      method,
      headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
      body: method === 'GET' ? undefined : JSON.stringify(body),
    });
    const [content, link] = [await response.text(), response.headers.get('link')];
    return {
      status: response.status,
      body: content ? JSON.parse(content) : undefined,
      headers: link ? { link } : undefined,
    };
  };
  const deployments = new DeploymentRoutes();
  const answer = async ({ method, url, route, token, body }: Call): Promise<Reply> => {
    if (!(token in logins)) return { status: 401, body: { message: 'Bad credentials' } };
    if (
      (token === tokens.readOnly && method !== 'GET') ||
      (route === 'GET /user' && logins[token]!.endsWith('[bot]'))
    ) {
      return { status: 403, body: { message: 'Resource not accessible by integration' } };
    }
    if (String(body.body).length > 65_536) return { status: 422, body: { message: 'Body is too long' } };
    // The emulator has no reactions, and names permissions otherwise than GitHub does.
    if (/^POST .*\/issues\/comments\/\d+\/reactions$/.test(route)) return { status: 201, body };
    const asked = /^GET .*\/collaborators\/(.+)\/permission$/.exec(route)?.[1];
    if (asked) return { status: 200, body: { permission: asked === 'maintainer' ? 'write' : 'read' } };
    // The emulator takes "comments" in this route for an issue's number.
    const commented = /^GET (.*)\/issues\/comments$/.exec(route)?.[1];
    if (commented) return commentsOf(send, commented);
    return deployments.answer(method, url, body) ?? send(token, route + url.search, body);
  };
  const front = await startFront(answer, delay);
  const closeFront = front.close;
  return Object.assign(front, {
    openPullRequest: (repo: string, details = {}) => openPullRequest(send, repo, details),
    reactions: ({ payload }: WorkflowEvent) =>
      front.calls
        .filter(({ route }) => route.endsWith(`/comments/${(payload.comment as Comment).id}/reactions`))
        .map(({ body }) => body.content),
    deployments: (repo: string) =>
      deployments.all
        .filter((one) => one.repo === repo)
        .map((one) => ({ ...one, state: one.statuses[0]?.state ?? 'pending' })),
    close: async () => void (await Promise.all([closeFront(), emulator.close()])),
  });
}

async function commentsOf(send: Send, repoPath: string): Promise<Reply> {
  const pulls = await send(tokens.person, `GET ${repoPath}/pulls?state=all&per_page=100`);
  if (pulls.status !== 200) return pulls;
  const replies = await Promise.all(
    (pulls.body as PullRequest[]).map(({ number }) => send(tokens.person, `GET ${repoPath}/issues/${number}/comments`)),
  );
  return { status: 200, body: replies.flatMap(({ body }) => body) };
}

async function openPullRequest(
  send: Send,
  repo: string,
  { title = 'Add a basket', branch = `basket-${randomBytes(3).toString('hex')}` }: { title?: string; branch?: string },
): Promise<PullRequestHandle> {
  const [owner, name] = repo.split('/');
  const call = async <T>(method: string, path: string, body?: unknown, token = `owner-${owner}`): Promise<T> => {
    const reply = await send(token, `${method} /repos/${repo}${path}`, body);
    if (reply.status >= 300)
      throw new Error(`${method} ${repo}${path}: ${JSON.stringify(reply.body)}. Is ${owner} among the owners?`);
    return reply.body as T;
  };
  await send(`owner-${owner}`, 'POST /user/repos', { name, auto_init: true });
  const created = await call<PullRequest>('POST', '/pulls', { title, head: branch, base: 'main' });
  const { number } = created;
  let { sha } = created.head;
  const eventOf = (action: string, pull: PullRequest): WorkflowEvent => ({
    name: 'pull_request',
    repo,
    payload: { action, number, pull_request: { ...pull, head: { ...pull.head, sha } }, repository: pull.base.repo },
  });
  const change = async (action: string, method: string, path: string, body?: unknown): Promise<WorkflowEvent> => {
    await call(method, path, body);
    return eventOf(action, await call('PATCH', `/pulls/${number}`, { title }));
  };
  return {
    repo,
    number,
    opened: eventOf('opened', created),
    push(next = randomBytes(20).toString('hex')) {
      sha = next;
      return change('synchronize', 'GET', `/pulls/${number}`);
    },
    merge: () => change('closed', 'PUT', `/pulls/${number}/merge`, {}),
    close: () => change('closed', 'PATCH', `/pulls/${number}`, { state: 'closed' }),
    reopen: () => change('reopened', 'PATCH', `/pulls/${number}`, { state: 'open' }),
    label: (label) => change('labeled', 'POST', `/issues/${number}/labels`, { labels: [label] }),
    unlabel: (label) => change('unlabeled', 'DELETE', `/issues/${number}/labels/${encodeURIComponent(label)}`),
    comment: (body, token = tokens.visitor) => call('POST', `/issues/${number}/comments`, { body }, token),
    async say(body, token = tokens.person) {
      const comment = await call<Comment>('POST', `/issues/${number}/comments`, { body }, token);
      const issue = { number, pull_request: { url: `/repos/${repo}/pulls/${number}` } };
      return {
        name: 'issue_comment',
        repo,
        payload: { action: 'created', issue, comment, repository: created.base.repo },
      };
    },
    async comments() {
      const all: Comment[] = [];
      for (let page = 1; all.length === (page - 1) * 100; page++) {
        all.push(...(await call<Comment[]>('GET', `/issues/${number}/comments?per_page=100&page=${page}`)));
      }
      return all;
    },
  };
}
