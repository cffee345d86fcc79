import type { EnvironmentDetail } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { Grid } from '../display/grid.tsx';
import { Panel } from '../display/panel.tsx';
import { figureOf } from '../display/wording.ts';
import { countedElements } from '../picture/counters.ts';

export function Chains({ environment }: { environment: EnvironmentDetail }): ReactElement {
  return (
    <Panel title="Chains">
      <Grid label="Counters" columns={['Chain', 'Element', 'Runs in', 'Calls', 'Dropped', 'Errors', 'Its own figures']}>
        {environment.chains.flatMap((chain) =>
          countedElements(chain, environment.counters).map(({ name, placement, counters }, index) => (
            <tr key={`${chain.name}/${index}`}>
              {index === 0 && (
                <th scope="row" rowSpan={chain.elements.length}>
                  {chain.name}
                </th>
              )}
              <td>{name}</td>
              <td>{placement}</td>
              {(['calls', 'dropped', 'errors'] as const).map((figure) => (
                <td key={figure} data-label={figure}>
                  {counters ? figureOf(counters[figure]) : '–'}
                </td>
              ))}
              <td className="slipway-quiet">
                {Object.entries(counters?.values ?? {}).map(([key, value]) => (
                  <div key={key}>
                    {key}: {figureOf(value)}
                  </div>
                ))}
              </td>
            </tr>
          )),
        )}
      </Grid>
    </Panel>
  );
}
