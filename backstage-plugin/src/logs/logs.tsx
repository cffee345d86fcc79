import { Button, Card, SearchField, Switch } from '@backstage/ui';
import type { PortalEnvironmentDetail } from '@slipway/core/browser';
import { type ReactElement, useDeferredValue, useMemo, useState } from 'react';
import '../../styles/logs.css';
import { Choice } from '../display/choice.tsx';
import { ProblemAlert } from '../display/problem.tsx';
import { Empty } from '../display/states.tsx';
import { countOf, figureOf } from '../display/wording.ts';
import { hasEnded, isStopped, whyNoLines } from './absence.ts';
import { hasText, MAX_LINES } from './buffer.ts';
import { Lines } from './lines.tsx';
import { type LogState, SEARCHED_LINES, useLogs } from './stream.ts';

const PHASES: Record<LogState['phase'], { label: string; tone: string }> = {
  live: { label: 'Live', tone: 'good' },
  reconnecting: { label: 'Reconnecting', tone: 'busy' },
  ended: { label: 'Ended', tone: 'idle' },
  failed: { label: 'Stopped', tone: 'bad' },
};
const NOT_RUNNING = { label: 'Not running', tone: 'idle' };

interface Props {
  environment: PortalEnvironmentDetail;
  engine?: string;
  onEngine: (engine?: string) => void;
}

export function Logs(props: Props): ReactElement {
  if (!props.environment.can.logs) {
    return (
      <Empty title="You may not read these logs">
        They are for the environment's owner and the owner's groups. Ask one of them, or the portal's administrator.
      </Empty>
    );
  }
  if (props.environment.status === 'sleeping') {
    return <Empty title="It is asleep">Nothing runs, so there are no logs. Wake it to see new ones.</Empty>;
  }
  return <LiveLogs {...props} />;
}

function LiveLogs({ environment, engine, onEngine }: Props): ReactElement {
  const [typed, setTyped] = useState('');
  const [previous, setPrevious] = useState(false);
  const [attempt, setAttempt] = useState(0);
  const search = useDeferredValue(typed);
  const [searchedBack, setSearchedBack] = useState<string>();
  const searchBack = search && search === searchedBack ? search : undefined;
  const shown = environment.engines.filter(({ name }) => !engine || name === engine);
  const follow = !previous && !(shown.length > 0 && shown.every(hasEnded));
  const { phase, lines, failure } = useLogs(environment, { engine, previous, follow, searchBack }, attempt);
  const look = phase === 'live' && shown.length > 0 && shown.every(isStopped) ? NOT_RUNNING : PHASES[phase];
  const found = useMemo(() => lines.filter((line) => hasText(line, search)), [lines, search]);
  const engines = environment.engines.map(({ name }) => name);

  function whyEmpty(): string {
    if (searchBack && phase !== 'ended') return phase === 'failed' ? 'No lines.' : 'Searching…';
    if (searchBack) return `That text is not in the last ${figureOf(SEARCHED_LINES)} lines of any container.`;
    if (lines.length) return 'No recent line has that text. Search older lines to look further back.';
    if (previous && phase === 'ended') return 'No container has crashed and started again, so there is no earlier run.';
    return whyNoLines(shown, environment.diagnosis, phase === 'live');
  }

  return (
    <Card className="slipway-panel">
      <div className="slipway-row slipway-spread">
        <div className="slipway-row slipway-filters">
          <SearchField
            className="slipway-search"
            aria-label="Search the logs"
            placeholder="Search the logs"
            value={typed}
            onChange={setTyped}
          />
          <Choice label="Engine" all="All engines" names={engines} value={engine} onChange={onEngine} />
          <Switch label="Before the last crash" isSelected={previous} onChange={setPrevious} />
        </div>
        <div className="slipway-row">
          <span className="slipway-quiet">
            {search && `${figureOf(found.length)} of `}
            {lines.length === MAX_LINES && 'the last '}
            {countOf(lines.length, 'line')}
          </span>
          <span className="slipway-badge" role="status" data-tone={look.tone}>
            <span className="slipway-dot" />
            {look.label}
          </span>
          {search && !searchBack && (
            <Button variant="secondary" onPress={() => setSearchedBack(search)}>
              Search older lines
            </Button>
          )}
          {(phase === 'ended' || phase === 'failed') && (
            <Button variant="secondary" onPress={() => setAttempt(attempt + 1)}>
              Read again
            </Button>
          )}
        </div>
      </div>
      {failure && <ProblemAlert title="Could not read the logs" problem={failure} />}
      <Lines lines={found} search={search} engines={engines}>
        {whyEmpty()}
      </Lines>
    </Card>
  );
}
