import type { ReactElement } from 'react';
import type { Address } from '../api/client.ts';
import { useEvents } from '../api/queries.ts';
import { Grid } from '../display/grid.tsx';
import { Panel } from '../display/panel.tsx';
import { FetchProblem } from '../display/problem.tsx';
import { Empty, Loading } from '../display/states.tsx';
import { Age } from '../display/time.tsx';

export function Events({ address }: { address: Address }): ReactElement {
  const live = useEvents(address);
  const events = live.data?.items.toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at));
  return (
    <Panel title="Events">
      <FetchProblem what="the events" live={live} />
      {!events && !live.error && <Loading what="the events" />}
      {events?.length === 0 && (
        <Empty title="No recent events">Kubernetes usually forgets an event after an hour.</Empty>
      )}
      {events && events.length > 0 && (
        <Grid label="Events, newest first" columns={['When', 'Reason', 'Object', 'Message']}>
          {events.map(({ at, type, reason, object, message, count }, index) => (
            <tr key={index}>
              <td>
                <Age since={at} suffix=" ago" />
              </td>
              <td>{type === 'Warning' ? <strong className="slipway-warning">Warning: {reason}</strong> : reason}</td>
              <td>
                <code>{object}</code>
              </td>
              <td className="slipway-message">
                <p>
                  {message} {count > 1 && <span className="slipway-quiet">({count} times)</span>}
                </p>
              </td>
            </tr>
          ))}
        </Grid>
      )}
    </Panel>
  );
}
