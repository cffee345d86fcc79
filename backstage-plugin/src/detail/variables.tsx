import type { EnvironmentDetail } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { Panel } from '../display/panel.tsx';

export function Variables({ variables }: Pick<EnvironmentDetail, 'variables'>): ReactElement {
  return (
    <Panel title="Variables">
      <ul className="slipway-items">
        {variables.map(({ name, value, isGiven }) => (
          <li key={name} className="slipway-setting">
            <code>{name}</code>
            {value ? <code>{value}</code> : <span className="slipway-quiet">{value === '' ? 'Empty' : 'Hidden'}</span>}
            <span className="slipway-quiet">{isGiven ? 'Given' : 'Default'}</span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
