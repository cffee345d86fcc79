import { Cell, Column, Row, TableBody, TableHeader, TableRoot } from '@backstage/ui';
import { type ListQuery, type PortalEnvironment, SORT_KEYS } from '@slipway/core/browser';
import { type ReactElement, type ReactNode, useMemo, useRef } from 'react';
import { EndpointLinks, EnvironmentName, OutsideLink } from '../display/links.tsx';
import { StatusBadge } from '../display/status.tsx';
import { Age, TimeLeft } from '../display/time.tsx';
import { useWidth } from '../display/width.ts';
import { figureOf, memoryOf, ownerOf, titleOf } from '../display/wording.ts';
import { type ColumnId, columnsFor } from './columns.ts';

const CELLS: Record<ColumnId, (environment: PortalEnvironment) => ReactNode> = {
  name: (environment) => <EnvironmentName environment={environment} />,
  status: ({ status, diagnosis }) => (
    <span title={diagnosis?.summary}>
      <StatusBadge status={status} />
    </span>
  ),
  urls: (environment) => <EndpointLinks environment={environment} />,
  commit: ({ commit, identity }) => (
    <div className="slipway-pair">
      <code>
        <OutsideLink href={identity.pr ? undefined : commit.url}>{commit.sha?.slice(0, 7)}</OutsideLink>
      </code>
      <span className="slipway-quiet" title={commit.branch}>
        {commit.branch}
      </span>
    </div>
  ),
  owner: (environment) => <span title={ownerOf(environment)}>{ownerOf(environment)}</span>,
  cluster: ({ cluster }) => cluster,
  createdAt: ({ createdAt }) => <Age since={createdAt} />,
  expiresAt: (environment) => <TimeLeft environment={environment} />,
  cpu: ({ requests }) => figureOf(requests.cpu),
  memory: ({ requests }) => memoryOf(requests.memory),
};

/** Where there is room for one column only, it has the essentials of the others. */
function Summary({ environment }: { environment: PortalEnvironment }): ReactElement {
  return (
    <>
      {CELLS.name(environment)}
      <div className="slipway-row slipway-essentials">
        {CELLS.status(environment)}
        {CELLS.urls(environment)}
        <span className="slipway-quiet">
          <TimeLeft environment={environment} suffix=" left" />
        </span>
      </div>
    </>
  );
}

export function keyOf({ cluster, name }: PortalEnvironment): string {
  return `${cluster}/${name}`;
}

export function isDeletable({ can, status }: PortalEnvironment): boolean {
  return can.delete && status !== 'terminating';
}

/** The youngest has the latest `createdAt`, so that column's arrow points the other way. */
function isAscending(column: string, isAscendingKey: boolean): boolean {
  return column === 'createdAt' ? !isAscendingKey : isAscendingKey;
}

interface Props {
  items: PortalEnvironment[];
  query: ListQuery;
  hasClusters: boolean;
  selected: string[];
  onSelect: (keys: string[]) => void;
  onChange: (change: ListQuery) => void;
}

export function EnvironmentTable({ items, query, hasClusters, selected, onSelect, onChange }: Props): ReactElement {
  const { sort = 'createdAt', order = 'desc' } = query;
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const columns = useMemo(() => columnsFor(width, hasClusters, query.sort), [width, hasClusters, query.sort]);
  return (
    <div ref={frame} className="slipway-environments">
      <TableRoot
        aria-label="Environments"
        selectionMode="multiple"
        selectionBehavior="toggle"
        disabledBehavior="selection"
        disabledKeys={items.filter((item) => !isDeletable(item)).map(keyOf)}
        selectedKeys={selected}
        // "All" is those on show now, and not one that appears later.
        onSelectionChange={(keys) => onSelect(keys === 'all' ? items.map(keyOf) : [...keys].map(String))}
        sortDescriptor={{ column: sort, direction: isAscending(sort, order === 'asc') ? 'ascending' : 'descending' }}
        onSortChange={({ column, direction }) =>
          onChange({
            sort: SORT_KEYS.find((key) => key === column),
            order: isAscending(String(column), direction === 'ascending') ? 'asc' : 'desc',
          })
        }
      >
        <TableHeader columns={columns}>
          {({ id, label, pixels }) => (
            <Column
              id={id}
              style={{ width: pixels }}
              isRowHeader={id === 'name'}
              allowsSorting={SORT_KEYS.some((key) => key === id)}
            >
              {label}
            </Column>
          )}
        </TableHeader>
        <TableBody items={items} dependencies={[columns]}>
          {(environment) => (
            <Row id={keyOf(environment)} columns={columns} dependencies={[columns]} textValue={titleOf(environment)}>
              {({ id }) => (
                <Cell>{columns.length > 1 ? CELLS[id](environment) : <Summary environment={environment} />}</Cell>
              )}
            </Row>
          )}
        </TableBody>
      </TableRoot>
    </div>
  );
}
