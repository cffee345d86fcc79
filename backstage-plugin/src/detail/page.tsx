import { BreadcrumbEntry } from '@backstage/frontend-plugin-api';
import { Tab, TabList, TabPanel, Tabs, Text } from '@backstage/ui';
import { type Launch, listedNameOf, type PortalEnvironmentDetail } from '@slipway/core/browser';
import { type ReactElement, useEffect, useRef } from 'react';
import { useLocation, useSearchParams } from 'react-router-dom';
import '../../styles/detail.css';
import { useActor } from '../actions/act.ts';
import { ActionBar } from '../actions/bar.tsx';
import { type Address, searchParamsOf } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { useEnvironment } from '../api/queries.ts';
import { FetchProblem, ProblemAlert } from '../display/problem.tsx';
import { Loading } from '../display/states.tsx';
import { StatusBadge } from '../display/status.tsx';
import { mainUrlOf, titleOf } from '../display/wording.ts';
import { LaunchNotices } from '../launch/notices.tsx';
import { Logs } from '../logs/logs.tsx';
import { Events } from './events.tsx';
import { Facts } from './facts.tsx';
import { Gone } from './gone.tsx';
import { Overview } from './overview.tsx';
import { Trouble } from './trouble.tsx';

export function EnvironmentPage({ address }: { address: Address }): ReactElement {
  const { pathname } = useLocation();
  const live = useEnvironment(address);
  if (live.error && problemOf(live.error).status === 404) return <Gone address={address} />;
  const label = live.data ? listedNameOf(live.data.identity) : address.name;
  return (
    <BreadcrumbEntry entry={{ label, href: pathname }}>
      <div className="slipway-stack">
        <FetchProblem what="this environment" live={live} />
        {live.data && <Detail environment={live.data} address={address} />}
        {!live.data && !live.error && <Loading what="the environment" />}
      </div>
    </BreadcrumbEntry>
  );
}

/** Whether a launch is of this environment, and the environment's own diagnosis does not tell how it ended. */
function isUntold({ cluster, name, created, diagnosis }: Launch, address: Address): boolean {
  return cluster === address.cluster && name === address.name && !(created && diagnosis);
}

function Detail({ environment, address }: { environment: PortalEnvironmentDetail; address: Address }): ReactElement {
  const actor = useActor(address);
  const tabs = useRef<HTMLDivElement>(null);
  const [params, setParams] = useSearchParams();
  const tab = ['logs', 'events'].find((id) => id === params.get('tab')) ?? 'overview';
  const engine = params.get('engine') ?? undefined;

  // A template's task links here with `?open`, so that only those who may see the environment learn its URL.
  const destination = params.has('open') ? mainUrlOf(environment) : undefined;
  useEffect(() => {
    if (destination) window.location.replace(destination);
  }, [destination]);

  function show(view: { tab: string; engine?: string }): void {
    setParams(searchParamsOf(view.tab === 'overview' ? {} : view), { replace: view.tab === tab });
  }

  function showLogs(of?: string): void {
    show({ tab: 'logs', engine: of });
    tabs.current?.scrollIntoView();
  }

  return (
    <>
      <div className="slipway-row slipway-spread">
        <div className="slipway-row slipway-title">
          <Text as="h2" variant="title-small" weight="bold">
            {titleOf(environment)}
          </Text>
          <span role="status" aria-label="Status">
            <StatusBadge status={environment.status} />
          </span>
        </div>
        <ActionBar environment={environment} actor={actor} />
      </div>
      {actor.failure && <ProblemAlert title={`Could not ${actor.failure.verb}`} problem={actor.failure.problem} />}
      <LaunchNotices isShown={(launch) => isUntold(launch, address)} />
      <Trouble environment={environment} onLogs={showLogs} />
      <Facts environment={environment} />
      {!environment.can.manage && (
        <Text as="p" color="secondary">
          You may look at this environment, but not change it. Ask its owner, or the portal's administrator.
        </Text>
      )}
      <Tabs selectedKey={tab} onSelectionChange={(key) => key !== tab && show({ tab: String(key) })}>
        <div ref={tabs} />
        <TabList aria-label="Views">
          <Tab id="overview">Overview</Tab>
          <Tab id="logs">Logs</Tab>
          <Tab id="events">Events</Tab>
        </TabList>
        <TabPanel id="overview" className="slipway-tab">
          <Overview environment={environment} actor={actor} onLogs={showLogs} />
        </TabPanel>
        <TabPanel id="logs" className="slipway-tab">
          <Logs environment={environment} engine={engine} onEngine={(of) => show({ tab, engine: of })} />
        </TabPanel>
        <TabPanel id="events" className="slipway-tab">
          <Events address={address} />
        </TabPanel>
      </Tabs>
    </>
  );
}
