import { parseEntityRef } from '@backstage/catalog-model';
import { useRouteRef } from '@backstage/core-plugin-api';
import { entityRouteRef } from '@backstage/plugin-catalog-react';
import { Link } from '@backstage/ui';
import { describeDataOrigin, type PortalEnvironment } from '@slipway/core/browser';
import type { ReactElement, ReactNode } from 'react';
import { OutsideLink } from '../display/links.tsx';
import { Age, TimeLeft } from '../display/time.tsx';
import { figureOf, memoryOf, ownerOf, sourceOf } from '../display/wording.ts';

export function Facts({ environment }: { environment: PortalEnvironment }): ReactElement {
  const { identity, commit, components, ownerRef, requests, data, gate } = environment;
  const facts: Record<string, ReactNode> = {
    [identity.pr ? 'Pull request' : 'Repository']: <OutsideLink href={commit.url}>{sourceOf(environment)}</OutsideLink>,
    Commit: (commit.sha ?? commit.branch) && (
      <>
        <code title={commit.sha}>{commit.sha?.slice(0, 7)}</code> {commit.branch}
      </>
    ),
    Component: components.length > 0 && components.map((ref) => <CatalogLink key={ref} entityRef={ref} />),
    Owner: ownerRef ? <CatalogLink entityRef={ownerRef} /> : ownerOf(environment),
    Age: <Age since={environment.createdAt} />,
    'Time left': <TimeLeft environment={environment} />,
    'Last used': gate?.usedAt && <Age since={gate.usedAt} suffix=" ago" />,
    ...sleepOf(environment),
    Requests: `${figureOf(requests.cpu)} CPU, ${memoryOf(requests.memory)}`,
    [`Namespace on ${environment.cluster}`]: <code>{environment.namespace}</code>,
    Data: data && describeDataOrigin(data),
  };
  return (
    <dl className="slipway-facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt className="slipway-quiet">{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** What the shared gate does with it. */
function sleepOf({ status, gate }: PortalEnvironment): Record<string, ReactNode> {
  if (status === 'sleeping') return { Wakes: gate?.wakesOnRequest && 'When somebody opens it' };
  return { Sleeps: gate?.sleepAfter && `After ${gate.sleepAfter} without use`, 'Stays awake': gate?.staysAwake };
}

function CatalogLink({ entityRef }: { entityRef: string }): ReactElement {
  const pathOf = useRouteRef(entityRouteRef);
  const { kind, namespace, name } = parseEntityRef(entityRef);
  return (
    <Link className="slipway-link" href={pathOf({ kind, namespace, name })}>
      {name}
    </Link>
  );
}
