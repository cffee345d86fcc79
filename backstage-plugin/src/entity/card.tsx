import { stringifyEntityRef } from '@backstage/catalog-model';
import { useRouteRef } from '@backstage/core-plugin-api';
import { MissingAnnotationEmptyState, useEntity } from '@backstage/plugin-catalog-react';
import { Link, Text } from '@backstage/ui';
import { PROJECT_SLUG_ANNOTATION } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import '../../styles/base.css';
import { searchParamsOf } from '../api/client.ts';
import { useEnvironments } from '../api/queries.ts';
import { EndpointLinks, EnvironmentName } from '../display/links.tsx';
import { Panel } from '../display/panel.tsx';
import { FetchProblem } from '../display/problem.tsx';
import { Loading } from '../display/states.tsx';
import { StatusBadge } from '../display/status.tsx';
import { figureOf } from '../display/wording.ts';
import { LaunchButton } from '../launch/button.tsx';
import { ClusterNotices } from '../list/clusters.tsx';
import { rootRouteRef } from '../routes.ts';
import { repoOf } from './repository.ts';

export function EntityCard(): ReactElement {
  const { entity } = useEntity();
  const repo = repoOf(entity);
  if (!repo) return <MissingAnnotationEmptyState annotation={PROJECT_SLUG_ANNOTATION} />;
  return <NewestEnvironments key={repo} repo={repo} entityRef={stringifyEntityRef(entity)} />;
}

function NewestEnvironments({ repo, entityRef }: { repo: string; entityRef: string }): ReactElement {
  const root = useRouteRef(rootRouteRef);
  const live = useEnvironments({ repo, limit: 5 });
  const page = live.data;
  return (
    <Panel title="Previews" aside={page?.canCreate && <LaunchButton request={{ entityRef }} variant="secondary" />}>
      <FetchProblem what="the environments" live={live} />
      {!page && !live.error && <Loading what="the environments" rows={2} />}
      {page && <ClusterNotices clusters={page.clusters} />}
      {page?.total === 0 && (
        <Text as="p" color="secondary">
          {repo} has no environments. Open a pull request{page.canCreate && ', or launch one from a branch'}.
        </Text>
      )}
      {page && page.total > 0 && (
        <>
          <ul className="slipway-items">
            {page.items.map((environment) => (
              <li key={`${environment.cluster}/${environment.name}`} className="slipway-summary">
                <EnvironmentName environment={environment} />
                <EndpointLinks environment={environment} />
                <StatusBadge status={environment.status} />
              </li>
            ))}
          </ul>
          <Link href={`${root()}?${searchParamsOf({ repo })}`}>See all {figureOf(page.total)}</Link>
        </>
      )}
    </Panel>
  );
}
