import { Button } from '@backstage/ui';
import type { EngineStatus, PortalEnvironmentDetail } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import type { Actor } from '../actions/act.ts';
import { Confirm } from '../actions/confirm.tsx';
import { Grid } from '../display/grid.tsx';
import { Panel } from '../display/panel.tsx';
import { StatusBadge } from '../display/status.tsx';
import { imageOf } from '../display/wording.ts';

interface Props {
  environment: PortalEnvironmentDetail;
  actor: Actor;
  onLogs: (engine: string) => void;
}

export function Engines({ environment, actor, onLogs }: Props): ReactElement {
  const [asked, setAsked] = useState<string>();
  const { can, status, engines } = environment;

  function isRestartable({ kind }: EngineStatus): boolean {
    return can.manage && (kind === 'service' || kind === 'stateful');
  }

  function restart(engine: string): void {
    setAsked(undefined);
    actor.act(`restart ${engine}`, (client) =>
      client.call('POST /environments/:cluster/:name/restart', { params: environment, body: { engine } }),
    );
  }

  return (
    <Panel title="Engines">
      <Grid label="Engines" columns={['Engine', 'State', 'Ready', 'Restarts', 'Actions']}>
        {engines.map((engine) => (
          <tr key={engine.name}>
            <th scope="row">
              {engine.name}
              <div className="slipway-quiet" title={engine.image}>
                {imageOf(engine.image)}
              </div>
            </th>
            <td>
              <StatusBadge status={engine.state} />
              {engine.detail && <div className="slipway-quiet">{engine.detail}</div>}
            </td>
            <td data-label="Ready">
              {engine.kind === 'job' ? '–' : `${engine.replicas.ready}/${engine.replicas.wanted}`}
            </td>
            <td data-label="Restarts" className={engine.restarts ? 'slipway-warning' : ''}>
              {engine.restarts}
            </td>
            <td className="slipway-buttons">
              {can.logs && (
                <Button variant="secondary" aria-label={`Logs of ${engine.name}`} onPress={() => onLogs(engine.name)}>
                  Logs
                </Button>
              )}
              {isRestartable(engine) && (
                <Button
                  variant="secondary"
                  aria-label={`Restart ${engine.name}`}
                  isDisabled={['deploying', 'sleeping', 'terminating'].includes(status)}
                  isPending={actor.pending === `restart ${engine.name}`}
                  onPress={() => setAsked(engine.name)}
                >
                  Restart
                </Button>
              )}
            </td>
          </tr>
        ))}
      </Grid>
      {asked && (
        <Confirm
          title={`Restart ${asked}?`}
          verb="Restart"
          onConfirm={() => restart(asked)}
          onClose={() => setAsked(undefined)}
        >
          Its pods are replaced. Data on volumes is kept; what is only in memory is lost.
        </Confirm>
      )}
    </Panel>
  );
}
