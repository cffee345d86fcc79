import { Button, Card, TablePagination } from '@backstage/ui';
import { RiDeleteBinLine } from '@remixicon/react';
import type { EnvironmentPage, ListQuery, PortalEnvironment } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import { useSearchParams } from 'react-router-dom';
import '../../styles/list.css';
import { DeleteDialog } from '../actions/delete.tsx';
import { searchParamsOf } from '../api/client.ts';
import { useEnvironments } from '../api/queries.ts';
import { FetchProblem } from '../display/problem.tsx';
import { Empty, Loading } from '../display/states.tsx';
import { LaunchButton } from '../launch/button.tsx';
import { LaunchNotices } from '../launch/notices.tsx';
import { ClusterNotices } from './clusters.tsx';
import { Filters, StatusFilter } from './filters.tsx';
import { DEFAULT_PAGE_SIZE, isFiltered, NO_FILTERS, PAGE_SIZES, queryOf } from './query.ts';
import { EnvironmentTable, isDeletable, keyOf } from './table.tsx';
import type { Ticks } from './ticks.ts';

interface Scope {
  repo: string;
  entityRef: string;
}

/** All environments, or those of one catalog entity's repository. */
export function EnvironmentList({ scope, ticks }: { scope?: Scope; ticks: Ticks }): ReactElement {
  const [params, setParams] = useSearchParams();
  const query = queryOf(params);
  const repo = scope?.repo ?? query.repo;
  const live = useEnvironments({ ...query, limit: query.limit ?? DEFAULT_PAGE_SIZE, repo });
  const page = live.data;

  function change(changed: ListQuery): void {
    setParams(searchParamsOf({ ...query, offset: undefined, ...changed }), { replace: true });
  }

  return (
    <div className="slipway slipway-stack">
      <div className="slipway-row slipway-spread">
        <Filters query={query} page={page} onChange={change} hasRepos={!scope} />
        {page?.canCreate && <LaunchButton request={{ entityRef: scope?.entityRef }} />}
      </div>
      <FetchProblem what="the environments" live={live} />
      {page && <ClusterNotices clusters={page.clusters} />}
      {page?.canCreate && (
        <LaunchNotices isShown={({ identity }) => !repo || identity?.repo.toLowerCase() === repo.toLowerCase()} />
      )}
      {page && <Results page={page} query={query} onChange={change} isStale={live.isLoading} ticks={ticks} />}
      {!page && !live.error && <Loading what="the environments" />}
    </div>
  );
}

interface Props {
  page: EnvironmentPage;
  query: ListQuery;
  onChange: (change: ListQuery) => void;
}

function Results({ page, query, onChange, isStale, ticks }: Props & { isStale: boolean; ticks: Ticks }): ReactElement {
  const [ticked, setTicked] = ticks;
  const [isDeleting, setDeleting] = useState(false);
  // A tick outlasts a search or a turn of the page that hides its row.
  const shownKeys = page.items.map(keyOf);
  const hidden = ticked.filter((item) => !shownKeys.includes(keyOf(item)));
  const shownWith = (keys: string[]): PortalEnvironment[] =>
    page.items.filter((item) => keys.includes(keyOf(item)) && isDeletable(item));
  const shown = shownWith(ticked.map(keyOf));
  const selected = [...shown, ...hidden];

  function finishDeleting(): void {
    setDeleting(false);
    setTicked([]);
  }

  return (
    <Card className="slipway-panel" aria-busy={isStale}>
      <div className="slipway-row slipway-spread">
        <StatusFilter query={query} page={page} onChange={onChange} />
        {selected.length > 0 && (
          <div className="slipway-row">
            <Button variant="tertiary" onPress={() => setTicked([])}>
              Untick all
            </Button>
            <Button
              variant="secondary"
              destructive
              iconStart={<RiDeleteBinLine aria-hidden />}
              onPress={() => setDeleting(true)}
            >
              Delete {selected.length} selected
            </Button>
          </div>
        )}
      </div>
      {page.items.length ? (
        <EnvironmentTable
          items={page.items}
          query={query}
          hasClusters={page.clusters.length > 1}
          selected={shown.map(keyOf)}
          onSelect={(keys) => setTicked([...shownWith(keys), ...hidden])}
          onChange={onChange}
        />
      ) : (
        <NoResults page={page} query={query} onChange={onChange} />
      )}
      {page.items.length > 0 && page.total > DEFAULT_PAGE_SIZE && (
        <Paging page={page} query={query} onChange={onChange} />
      )}
      {isDeleting && (
        <DeleteDialog environments={selected} onClose={() => setDeleting(false)} onDeleted={finishDeleting} />
      )}
    </Card>
  );
}

function NoResults({ page, query, onChange }: Props): ReactElement {
  if (page.total) {
    return (
      <Empty title="This page is empty" action={<Button onPress={() => onChange({})}>Go to the first page</Button>}>
        The list has become shorter.
      </Empty>
    );
  }
  if (isFiltered(query)) {
    return (
      <Empty
        title="No environment matches"
        action={<Button onPress={() => onChange(NO_FILTERS)}>Clear the filters</Button>}
      >
        Try fewer words, or fewer filters.
      </Empty>
    );
  }
  return (
    <Empty title="No environments yet">
      Open a pull request in a repository whose workflow runs Slipway{page.canCreate && ', or launch one from a branch'}
      .
    </Empty>
  );
}

function Paging({ page, query: { offset = 0, limit = DEFAULT_PAGE_SIZE }, onChange }: Props): ReactElement {
  return (
    <TablePagination
      offset={offset}
      pageSize={limit}
      pageSizeOptions={PAGE_SIZES}
      totalCount={page.total}
      hasPreviousPage={offset > 0}
      hasNextPage={offset + limit < page.total}
      onPreviousPage={() => onChange({ offset: Math.max(0, offset - limit) })}
      onNextPage={() => onChange({ offset: offset + limit })}
      onPageSizeChange={(size) => onChange({ limit: size })}
    />
  );
}
