import { VisuallyHidden } from '@backstage/ui';
import type { EnvironmentDetail } from '@slipway/core/browser';
import { type ReactElement, useId, useMemo, useRef } from 'react';
import '../../styles/picture.css';
import { Panel } from '../display/panel.tsx';
import { useWidth } from '../display/width.ts';
import { BoxContent } from './boxes.tsx';
import { type GraphEdge, graphOf } from './graph.ts';
import { layOut } from './layout.ts';

/** A picture that would have to shrink further than this scrolls instead. */
const MIN_ZOOM = 0.75;

export function Picture({ environment }: { environment: EnvironmentDetail }): ReactElement {
  const arrow = useId();
  const { width, height, boxes, lines } = useMemo(() => layOut(graphOf(environment)), [environment]);
  const canvas = useRef<HTMLDivElement>(null);
  const zoom = Math.max(MIN_ZOOM, Math.min(1, useWidth(canvas) / width));
  const edges = lines.map(({ edge }) => edge);
  const legend = (
    <div className="slipway-row slipway-quiet" aria-hidden>
      {edges.some(({ kind }) => kind === 'traffic') && <span className="slipway-key">calls</span>}
      {edges.some(({ kind }) => kind === 'needs') && (
        <span className="slipway-key" data-kind="needs">
          waits for
        </span>
      )}
    </div>
  );
  return (
    <Panel title="How it fits together" aside={legend}>
      <div ref={canvas} className="slipway-canvas" role="group" aria-label="Picture" tabIndex={0}>
        <div className="slipway-picture" style={{ width, height, zoom }}>
          <svg width={width} height={height} aria-hidden>
            <marker id={arrow} viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
              <path d="M0,0 L8,4 L0,8 Z" fill="currentColor" />
            </marker>
            {lines.map(({ edge, path }) => (
              <path
                key={`${edge.from} ${edge.to}`}
                className="slipway-edge"
                data-kind={edge.kind}
                d={path}
                markerEnd={`url(#${arrow})`}
              />
            ))}
          </svg>
          <ul>
            {boxes.map(({ node, ...place }) => (
              <li
                key={node.id}
                className="slipway-box"
                data-kind={node.kind}
                data-state={node.kind === 'engine' ? node.engine.state : undefined}
                style={place}
              >
                <BoxContent node={node} counters={environment.counters} />
                <VisuallyHidden>{describe(edges.filter(({ from }) => from === node.id))}</VisuallyHidden>
              </li>
            ))}
          </ul>
        </div>
      </div>
    </Panel>
  );
}

/** The arrows that leave a box, for a screen reader. */
function describe(edges: GraphEdge[]): string {
  return edges
    .map(({ kind, to }) => `${kind === 'needs' ? 'Waits for' : 'Calls'} the ${to.replace('/', ' ')}.`)
    .join(' ');
}
