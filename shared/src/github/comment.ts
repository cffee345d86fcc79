import { setTimeout as sleep } from 'node:timers/promises';
import { type Repository, statusOf } from './client.ts';
import { readSections, type Section, writeSections } from './sections.ts';

export interface Edit extends Omit<Section, 'order'> {
  /** Default: that of the section which it replaces. */
  order?: number;
  /** Write nothing if the comment has no section for this preview. */
  onlyIfPresent?: boolean;
  /** Write nothing if the section ends in this text already. */
  unlessEndsIn?: string;
  /** Other previews may be writing to the comment even though it shows none of them yet. */
  isShared?: boolean;
  /** A later edit follows, so losing this one to another preview's does no harm. */
  isInterim?: boolean;
  /** Whether that later edit is waiting already. */
  isOvertaken?(): boolean;
}

interface Comment {
  id: number;
  body: string;
}

const MAX_ROUNDS = 6;
const MIN_WAIT_FOR_OTHER_EDITS = 1_000;

/** The one comment on a pull request, which holds a section for each of its previews. */
export class PullRequestComment {
  readonly #repository: Repository;
  readonly #number: number;
  #login?: Promise<string | undefined>;

  constructor(repository: Repository, number: number) {
    this.#repository = repository;
    this.#number = number;
  }

  /**
   * GitHub has no conditional edit, so two previews that write at once can undo each other. Where that is possible, a
   * writer waits until any edit that began before its own has landed, reads again, and repeats what was lost.
   */
  async edit(edit: Edit): Promise<void> {
    const { name, markdown, order, onlyIfPresent, unlessEndsIn, isShared, isInterim, isOvertaken } = edit;
    let replaced: Section | undefined;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      if (isInterim && isOvertaken?.()) return;
      const began = Date.now();
      const comments = await this.#ownComments();
      const sections = comments.flatMap(({ body }) => readSections(body));
      const present = sections.find((section) => section.name === name);
      if (!round) replaced = present;
      if (onlyIfPresent && !replaced) return;
      if (unlessEndsIn && present?.markdown.endsWith(unlessEndsIn)) return;
      const body = writeSections([...sections, { name, markdown, order: order ?? replaced?.order ?? 0 }]);
      if (comments.length === 1 && comments[0]!.body === body) return;
      await this.#write(comments, body);
      const isContested = !isInterim && (isShared || sections.some((section) => section.name !== name));
      if (isContested)
        await sleep(Math.max(MIN_WAIT_FOR_OTHER_EDITS, 2 * (Date.now() - began)) * (1 + Math.random() / 2));
      // After creating one, look again: another run may have done the same.
      else if (comments.length) return;
    }
  }

  async #write([oldest, ...duplicates]: Comment[], body: string): Promise<void> {
    const { api, at } = this.#repository;
    if (!oldest) {
      const route = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';
      const { data } = await api.request(route, { ...at, issue_number: this.#number, body });
      this.#login = Promise.resolve(data.user?.login);
      return;
    }
    await api.request('PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}', {
      ...at,
      comment_id: oldest.id,
      body,
    });
    for (const { id } of duplicates) {
      await api
        .request('DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}', { ...at, comment_id: id })
        .catch(unlessRefused);
    }
  }

  /** Anyone can paste a marker, and the token could edit their comment, so the author counts too. */
  async #ownComments(): Promise<Comment[]> {
    const { api, at } = this.#repository;
    const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/comments';
    const ours: Comment[] = [];
    for (const { id, body = '', user } of await api.paginate(route, {
      ...at,
      issue_number: this.#number,
      per_page: 100,
    })) {
      if (!user || !readSections(body).length) continue;
      if (user.login.endsWith('[bot]') || user.login === (await this.#ownLogin())) ours.push({ id, body });
    }
    return ours;
  }

  /** GitHub tells a person's token who it is, and refuses an app's. */
  async #ownLogin(): Promise<string | undefined> {
    this.#login ??= Promise.resolve(
      await this.#repository.api.request('GET /user').then(({ data }) => data.login, unlessRefused),
    );
    return this.#login;
  }
}

function unlessRefused(error: unknown): undefined {
  if (statusOf(error) === 403 || statusOf(error) === 404) return undefined;
  throw error;
}
