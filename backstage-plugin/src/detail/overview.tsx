import { Text } from '@backstage/ui';
import type { PortalEnvironmentDetail } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import type { Actor } from '../actions/act.ts';
import { Panel } from '../display/panel.tsx';
import { Age } from '../display/time.tsx';
import { Picture } from '../picture/picture.tsx';
import { Rollout } from '../rollout/rollout.tsx';
import { Chains } from './chains.tsx';
import { Endpoints } from './endpoints.tsx';
import { Engines } from './engines.tsx';
import { Variables } from './variables.tsx';

interface Props {
  environment: PortalEnvironmentDetail;
  actor: Actor;
  onLogs: (engine: string) => void;
}

export function Overview({ environment, actor, onLogs }: Props): ReactElement {
  const { engines, chains, timeline, variables } = environment;
  const began = timeline[0] && (
    <span className="slipway-quiet">
      <Age since={timeline[0].at} suffix=" ago" />
    </span>
  );
  return (
    <div className="slipway-stack">
      {engines.length > 0 && <Picture environment={environment} />}
      <div className="slipway-columns">
        <div className="slipway-stack">
          <Endpoints environment={environment} />
          {engines.length > 0 && <Engines environment={environment} actor={actor} onLogs={onLogs} />}
          {chains.length > 0 && <Chains environment={environment} />}
        </div>
        <div className="slipway-stack">
          <Panel title="Last rollout" aside={began}>
            {timeline.length ? (
              <Rollout entries={timeline} />
            ) : (
              <Text color="secondary">It shows here once it has ended.</Text>
            )}
          </Panel>
          {variables.length > 0 && <Variables variables={variables} />}
        </div>
      </div>
    </div>
  );
}
