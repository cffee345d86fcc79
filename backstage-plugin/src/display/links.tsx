import { useRouteRef } from '@backstage/core-plugin-api';
import { Link } from '@backstage/ui';
import { RiExternalLinkLine } from '@remixicon/react';
import type { Environment, PortalEnvironment } from '@slipway/core/browser';
import type { ReactElement, ReactNode } from 'react';
import type { Address } from '../api/client.ts';
import { environmentRouteRef } from '../routes.ts';
import { isWebAddress, sourceOf, titleOf } from './wording.ts';

/** Plain text unless `href` is a web address. */
export function OutsideLink({ href, children }: { href?: string; children: ReactNode }): ReactElement {
  if (!isWebAddress(href)) return <span>{children}</span>;
  return (
    <a className="slipway-link" href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** A link to an environment's page, within a sentence. */
export function EnvironmentLink({ address, children }: { address: Address; children: ReactNode }): ReactElement {
  const pathOf = useRouteRef(environmentRouteRef);
  return (
    <Link className="slipway-mention" href={pathOf({ cluster: address.cluster, name: address.name })}>
      {children}
    </Link>
  );
}

/** An environment's title, which leads to its page, over its repository and pull request. */
export function EnvironmentName({ environment }: { environment: PortalEnvironment }): ReactElement {
  const pathOf = useRouteRef(environmentRouteRef);
  const { cluster, name, commit, identity } = environment;
  return (
    <div className="slipway-pair">
      <Link
        className="slipway-name"
        href={pathOf({ cluster, name })}
        weight="bold"
        standalone
        title={titleOf(environment)}
      >
        {titleOf(environment)}
      </Link>
      <span className="slipway-quiet">
        <OutsideLink href={identity.pr ? commit.url : undefined}>{sourceOf(environment)}</OutsideLink>
      </span>
    </div>
  );
}

/** The first few endpoints, by name. */
export function EndpointLinks({ environment }: { environment: Environment }): ReactElement {
  const all = Object.entries(environment.endpoints);
  const shown = all
    .toSorted(([, a], [, b]) => Number(b.protocol === 'http') - Number(a.protocol === 'http'))
    .slice(0, 3);
  return (
    <div className="slipway-urls">
      {shown.map(([name, { protocol, url }]) => (
        <span key={name} title={url} className={protocol === 'http' ? '' : 'slipway-quiet'}>
          <OutsideLink href={protocol === 'http' ? url : undefined}>
            {name}
            {protocol === 'http' && <RiExternalLinkLine size={12} aria-hidden />}
          </OutsideLink>
        </span>
      ))}
      {all.length > shown.length && <span className="slipway-quiet">+{all.length - shown.length}</span>}
      {!all.length && <span className="slipway-quiet">None</span>}
    </div>
  );
}
