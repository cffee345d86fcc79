import type { Cluster } from '../kube/cluster.ts';
import { type Target, targetOf } from '../kube/names.ts';
import { persisting, type Repository } from './client.ts';
import { previewNameIn } from './report.ts';
import { hasStateMarker, readSections } from './sections.ts';

/** A repository's newest comments are read, a hundred to a page. */
const MAX_PAGES = 3;

/**
 * The previews of this installation that the repository's comments show as existing. One that was taken down with no
 * GitHub token leaves nothing in the cluster, so only its comment tells that it was there.
 */
export function previewsInComments(cluster: Cluster, domain: string, { api, at }: Repository): Promise<Target[]> {
  // The same repository may have previews on another cluster, under another domain.
  const ownHost = new RegExp(`//[a-z0-9-]+\\.${domain.replaceAll('.', '\\.')}(?![\\w.-])`);
  const query = { ...at, sort: 'updated', direction: 'desc', per_page: 100 } as const;
  return persisting(async () => {
    const previews: Target[] = [];
    let pages = 0;
    for await (const { data } of api.paginate.iterator('GET /repos/{owner}/{repo}/issues/comments', query)) {
      for (const { body = '', user, issue_url: issue, author_association: association } of data) {
        // Anyone can paste a marker into a comment.
        if (!user?.login.endsWith('[bot]') && !['OWNER', 'MEMBER', 'COLLABORATOR'].includes(association ?? ''))
          continue;
        const pr = Number(issue.split('/').at(-1));
        for (const { name, markdown } of readSections(body)) {
          if (!hasStateMarker(markdown) || !ownHost.test(markdown)) continue;
          const target = targetOf(cluster, { repo: `${at.owner}/${at.repo}`, pr, name: previewNameIn(markdown) });
          if (target.name === name) previews.push(target);
        }
      }
      if (++pages === MAX_PAGES) break;
    }
    return previews;
  });
}
