import { Button } from '@backstage/ui';
import { RiArrowDownLine } from '@remixicon/react';
import { memo, type ReactElement, type ReactNode, type UIEvent, useLayoutEffect, useRef, useState } from 'react';
import { splitAt } from '../display/wording.ts';
import type { ShownLine } from './buffer.ts';

const HUES = 6;
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

interface Props {
  lines: ShownLine[];
  search: string;
  engines: string[];
  /** What to say when there are no lines. */
  children: ReactNode;
}

/** Stays at the end until the reader scrolls up. */
export function Lines({ lines, search, engines, children }: Props): ReactElement {
  const view = useRef<HTMLDivElement>(null);
  const [isAtEnd, setAtEnd] = useState(true);

  useLayoutEffect(() => {
    if (isAtEnd) view.current?.scrollTo({ top: view.current.scrollHeight });
  }, [lines, isAtEnd]);

  function onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: UIEvent): void {
    setAtEnd(scrollHeight - scrollTop - clientHeight < 24);
  }

  return (
    <div className="slipway-logs">
      {/* A screen reader would otherwise read out every new line. */}
      <div
        ref={view}
        className="slipway-terminal"
        role="log"
        aria-live="off"
        aria-label="Log lines"
        tabIndex={0}
        onScroll={onScroll}
      >
        {lines.map((line) => (
          <Line key={line.id} line={line} search={search} hue={engines.indexOf(line.engine) % HUES} />
        ))}
        {!lines.length && children}
      </div>
      {!isAtEnd && (
        <Button iconStart={<RiArrowDownLine aria-hidden />} onPress={() => setAtEnd(true)}>
          Go to the end
        </Button>
      )}
    </div>
  );
}

const Line = memo(function Line({ line, search, hue }: { line: ShownLine; search: string; hue: number }): ReactElement {
  return (
    <div className="slipway-log-line">
      <time title={line.at}>{line.time ? clock.format(line.time) : ''}</time>{' '}
      <b data-hue={hue} title={`${line.pod}/${line.container}`}>
        {line.engine}
      </b>{' '}
      <span>
        {splitAt(line.text, search).map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}
      </span>
    </div>
  );
});
