import { useApi, useRouteRef } from '@backstage/core-plugin-api';
import { Alert, Button, ButtonLink } from '@backstage/ui';
import { type Launch, type LaunchRequest, listedNameOf } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import { useLocation } from 'react-router-dom';
import { slipwayApiRef } from '../api/client.ts';
import { useLaunches } from '../api/queries.ts';
import { environmentRouteRef } from '../routes.ts';
import { CancelLaunch } from './cancel.tsx';
import { LaunchDialog } from './dialog.tsx';

/** The user's running and failed launches, which would otherwise be out of sight once their dialog is closed. */
export function LaunchNotices({ isShown }: { isShown: (launch: Launch) => boolean }): ReactElement {
  const { data, retry } = useLaunches();
  // The dialog is not the notice's own, as the new launch takes that notice away.
  const [again, setAgain] = useState<LaunchRequest>();
  const launches = data?.items.filter(isShown) ?? [];
  return (
    <>
      {launches.length > 0 && (
        <section className="slipway-stack" aria-label="Your launches">
          {launches.map((launch) => (
            <Notice key={launch.id} launch={launch} onAgain={() => setAgain(launch.request)} onDismissed={retry} />
          ))}
        </section>
      )}
      {again && <LaunchDialog request={again} onClose={() => setAgain(undefined)} />}
    </>
  );
}

interface Props {
  launch: Launch;
  onAgain: () => void;
  onDismissed: () => void;
}

function Notice({ launch, onAgain, onDismissed }: Props): ReactElement {
  const client = useApi(slipwayApiRef);
  const { cluster, name, identity, diagnosis } = launch;
  const path = useRouteRef(environmentRouteRef)({ cluster, name });
  const isOnItsPage = useLocation().pathname === path;
  const subject = identity ? listedNameOf(identity) : name;
  const details = launch.created && !isOnItsPage && (
    <ButtonLink variant="secondary" href={path}>
      See details
    </ButtonLink>
  );
  if (launch.state === 'running') {
    const actions = (
      <>
        {details}
        <CancelLaunch launch={launch} />
      </>
    );
    return <Alert role="status" icon title={`Launching ${subject}`} customActions={actions} />;
  }

  function dismiss(): void {
    // If this fails, the notice is still there after the refresh.
    client.call('DELETE /launches/:id', { params: launch }).then(onDismissed, onDismissed);
  }

  // A rollout's diagnosis is on the environment's page. A build's is nowhere else, as it changed nothing.
  const cause = diagnosis && launch.created ? diagnosis.summary : launch.error;
  return (
    <Alert
      role="status"
      status="danger"
      icon
      title={`Could not launch ${subject}`}
      description={<span className="slipway-lines">{cause}</span>}
      customActions={
        <>
          {details}
          {launch.request && (
            <Button variant="secondary" onPress={onAgain}>
              Launch again
            </Button>
          )}
          <Button variant="secondary" onPress={dismiss}>
            Dismiss
          </Button>
        </>
      }
    />
  );
}
