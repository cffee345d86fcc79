import { stringifyEntityRef } from '@backstage/catalog-model';
import { MissingAnnotationEmptyState, useEntity } from '@backstage/plugin-catalog-react';
import { PROJECT_SLUG_ANNOTATION } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import '../../styles/base.css';
import { EnvironmentList } from '../list/list.tsx';
import { useTicks } from '../list/ticks.ts';
import { repoOf } from './repository.ts';

export function EntityContent(): ReactElement {
  const { entity } = useEntity();
  const repo = repoOf(entity);
  if (!repo) return <MissingAnnotationEmptyState annotation={PROJECT_SLUG_ANNOTATION} />;
  return <RepositoryList key={repo} repo={repo} entityRef={stringifyEntityRef(entity)} />;
}

function RepositoryList(scope: { repo: string; entityRef: string }): ReactElement {
  return <EnvironmentList scope={scope} ticks={useTicks()} />;
}
