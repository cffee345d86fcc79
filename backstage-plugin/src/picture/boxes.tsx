import { RiFlowChart, RiGlobalLine, RiLockLine } from '@remixicon/react';
import { type ChainCounters, type ChainSummary, isGated } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { StatusBadge } from '../display/status.tsx';
import { countOf, figureOf } from '../display/wording.ts';
import { countedElements } from './counters.ts';
import type { GraphNode } from './graph.ts';

export function BoxContent({ node, counters }: { node: GraphNode; counters: ChainCounters[] }): ReactElement {
  switch (node.kind) {
    case 'chain':
      return <ChainContent chain={node.chain} counters={counters} />;
    case 'service':
      return <Caption name={node.name} note="service" />;
    case 'endpoint':
      return (
        <>
          {isGated(node.endpoint) ? <RiLockLine size={18} aria-hidden /> : <RiGlobalLine size={18} aria-hidden />}
          <Caption name={node.name} note={node.endpoint.protocol} />
        </>
      );
    case 'engine':
      return (
        <>
          <strong title={node.engine.name}>{node.engine.name}</strong>
          <div className="slipway-line">
            <StatusBadge status={node.engine.state} />
            <span className="slipway-quiet">{node.engine.kind}</span>
          </div>
        </>
      );
  }
}

function Caption({ name, note }: { name: string; note: string }): ReactElement {
  return (
    <div className="slipway-pair">
      <strong title={name}>{name}</strong>
      <span className="slipway-quiet">{note}</span>
    </div>
  );
}

function ChainContent({ chain, counters }: { chain: ChainSummary; counters: ChainCounters[] }): ReactElement {
  const calls = [chain.client ?? 'all', '→', chain.server, chain.method].filter(Boolean).join(' ');
  return (
    <>
      <div className="slipway-chain-title" title={calls}>
        <RiFlowChart size={14} aria-hidden />
        <span>{calls}</span>
      </div>
      {countedElements(chain, counters).map(({ name, placement, counters: counted }, index) => (
        <div key={index} className="slipway-element">
          <div className="slipway-line">
            <strong title={name}>{name}</strong>
            <span className="slipway-quiet">{placement}</span>
          </div>
          <span className="slipway-quiet">
            {counted ? countOf(counted.calls, 'call') : 'No counters'}
            {counted && counted.dropped > 0 && (
              <span className="slipway-warning"> · {figureOf(counted.dropped)} dropped</span>
            )}
            {counted && counted.errors > 0 && (
              <span className="slipway-bad"> · {countOf(counted.errors, 'error')}</span>
            )}
          </span>
        </div>
      ))}
    </>
  );
}
