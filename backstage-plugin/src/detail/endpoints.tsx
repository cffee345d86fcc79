import { Text } from '@backstage/ui';
import type { Endpoint, PortalEnvironment } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { Copyable } from '../display/copyable.tsx';
import { Panel } from '../display/panel.tsx';

export function Endpoints({ environment }: { environment: PortalEnvironment }): ReactElement {
  const endpoints = Object.entries(environment.endpoints);
  return (
    <Panel title="Endpoints">
      {!endpoints.length && (
        <Text as="p" color="secondary" className="slipway-lines">
          {environment.whyNoUrl ?? 'Nothing is reachable from outside. Name a port under "expose" in slipway.yaml.'}
        </Text>
      )}
      <ul className="slipway-items">
        {endpoints.map(([name, { protocol, access, url, command, unchecked }]) => (
          <li key={name} className="slipway-endpoint">
            <div className="slipway-pair">
              <strong title={name}>{name}</strong>
              <span className="slipway-quiet">{[protocol, access].filter(Boolean).join(' · ')}</span>
            </div>
            <div>
              <Copyable what={`the address of ${name}`} text={url} href={protocol === 'http' ? url : undefined} />
              {command && <Copyable what={`the command for ${name}`} text={command} />}
              <WayIn access={access} canShare={environment.can.manage} />
              {unchecked && <p className="slipway-quiet">Not checked when it was deployed: {unchecked}</p>}
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function WayIn({ access, canShare }: { access: Endpoint['access']; canShare: boolean }): ReactElement | null {
  if (access !== 'team' && access !== 'token') return null;
  return (
    <p className="slipway-quiet">
      {access === 'team'
        ? 'The team signs in. Anyone else needs a guest link'
        : 'It opens only with a guest link or its token'}
      {canShare ? '. Share makes a link.' : ". Ask the environment's owner for a link."}
    </p>
  );
}
