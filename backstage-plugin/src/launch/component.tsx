import { stringifyEntityRef } from '@backstage/catalog-model';
import { useApi } from '@backstage/core-plugin-api';
import { CATALOG_FILTER_EXISTS, catalogApiRef } from '@backstage/plugin-catalog-react';
import { Alert, Combobox } from '@backstage/ui';
import { PROJECT_SLUG_ANNOTATION } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import useSWR from 'swr';
import { problemOf } from '../api/problem.ts';
import { ProblemAlert } from '../display/problem.tsx';
import { repoOf } from '../entity/repository.ts';

/** A choice among the catalog's components that name their repository. */
export function ComponentField({
  value,
  onChange,
}: {
  value: string;
  onChange: (entityRef: string) => void;
}): ReactElement {
  const catalog = useApi(catalogApiRef);
  const { data: options, error } = useSWR<{ id: string; label: string }[], unknown>(
    ['slipway', 'components'],
    async () => {
      const { items } = await catalog.getEntities({
        filter: { kind: 'Component', [`metadata.annotations.${PROJECT_SLUG_ANNOTATION}`]: CATALOG_FILTER_EXISTS },
        fields: ['kind', 'metadata.name', 'metadata.namespace', 'metadata.title', 'metadata.annotations'],
        order: { field: 'metadata.name', order: 'asc' },
      });
      return items.map((entity) => ({
        id: stringifyEntityRef(entity),
        label: `${entity.metadata.title ?? entity.metadata.name} (${repoOf(entity)})`,
      }));
    },
  );

  if (error) return <ProblemAlert title="Could not load the catalog" problem={problemOf(error)} />;
  if (options?.length === 0) {
    const advice = `Add the annotation ${PROJECT_SLUG_ANNOTATION} to a component's catalog-info.yaml.`;
    return <Alert role="status" icon title="No component names its repository" description={advice} />;
  }
  return (
    <Combobox
      label="Component"
      placeholder={options ? 'Choose from the catalog' : 'Loading the catalog…'}
      options={options ?? []}
      value={value || null}
      onChange={(key) => onChange(String(key ?? ''))}
    />
  );
}
