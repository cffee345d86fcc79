import { useRouteRef } from '@backstage/core-plugin-api';
import { ReactRouterV6PageRouter } from '@backstage/frontend-adapter-react-router-v6';
import { Container, PluginHeader } from '@backstage/ui';
import { type MutableRefObject, type ReactElement, useEffect, useRef, useState } from 'react';
import { Navigate, Route, Routes, useLocation, useParams } from 'react-router-dom';
import '../styles/base.css';
import { EnvironmentPage } from './detail/page.tsx';
import { SlipwayIcon } from './icon.tsx';
import { EnvironmentList } from './list/list.tsx';
import { type Ticks, useTicks } from './list/ticks.ts';
import { rootRouteRef } from './routes.ts';

export function Pages(): ReactElement {
  return (
    <ReactRouterV6PageRouter>
      <Container className="slipway" role="main">
        <Views />
      </Container>
    </ReactRouterV6PageRouter>
  );
}

/** The legacy system leaves a page's header to its plugin. */
export function PagesWithHeader(): ReactElement {
  const root = useRouteRef(rootRouteRef);
  return (
    <>
      <PluginHeader title="Previews" icon={<SlipwayIcon />} titleLink={root()} />
      <Pages />
    </>
  );
}

/** The list's filters and ticks are held here, so that they outlast a look at an environment. */
function Views(): ReactElement {
  const ticks = useTicks();
  const filters = useRef('');
  return (
    <Routes>
      <Route index element={<RememberedList filters={filters} ticks={ticks} />} />
      <Route path=":cluster/:name" element={<AddressedEnvironment />} />
      <Route path="*" element={<Navigate to=".." replace />} />
    </Routes>
  );
}

/** The breadcrumb is Backstage's, and leads to the list's bare address. The last filters are put back into it. */
function RememberedList({ filters, ticks }: { filters: MutableRefObject<string>; ticks: Ticks }): ReactElement {
  const { search } = useLocation();
  const [isReturning, setReturning] = useState(!search && Boolean(filters.current));
  if (isReturning && search) setReturning(false);
  useEffect(() => {
    if (!isReturning) filters.current = search;
  });
  return isReturning ? <Navigate to={{ search: filters.current }} replace /> : <EnvironmentList ticks={ticks} />;
}

function AddressedEnvironment(): ReactElement {
  const { cluster = '', name = '' } = useParams();
  return <EnvironmentPage key={`${cluster}/${name}`} address={{ cluster, name }} />;
}
