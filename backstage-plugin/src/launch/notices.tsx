import { useApi, useRouteRef } from '@backstage/core-plugin-api';
import { Alert, Button, ButtonLink } from '@backstage/ui';
import type { Launch } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import { slipwayApiRef } from '../api/client.ts';
import { useLaunches } from '../api/queries.ts';
import { environmentRouteRef } from '../routes.ts';
import { CancelLaunch } from './cancel.tsx';

/** The user's running and failed launches, which would otherwise be out of sight once their dialog is closed. */
export function LaunchNotices({ isShown }: { isShown: (launch: Launch) => boolean }): ReactElement | null {
  const { data, retry } = useLaunches();
  const launches = data?.items.filter(isShown) ?? [];
  if (!launches.length) return null;
  return (
    <section className="slipway-stack" aria-label="Your launches">
      {launches.map((launch) => (
        <Notice key={launch.id} launch={launch} onDismissed={retry} />
      ))}
    </section>
  );
}

function Notice({ launch, onDismissed }: { launch: Launch; onDismissed: () => void }): ReactElement {
  const client = useApi(slipwayApiRef);
  const pathOf = useRouteRef(environmentRouteRef);
  const { cluster, name, identity, diagnosis } = launch;
  const subject = identity ? `${identity.name} of ${identity.repo}` : name;
  if (launch.state === 'running') {
    return <Alert role="status" icon title={`Launching ${subject}`} customActions={<CancelLaunch launch={launch} />} />;
  }

  function dismiss(): void {
    // If this fails, the notice is still there after the refresh.
    client.call('DELETE /launches/:id', { params: launch }).then(onDismissed, onDismissed);
  }

  return (
    <Alert
      role="status"
      status="danger"
      icon
      title={`Could not launch ${subject}`}
      description={<span className="slipway-lines">{diagnosis?.summary ?? launch.error}</span>}
      customActions={
        <>
          {diagnosis && (
            <ButtonLink variant="secondary" href={pathOf({ cluster, name })}>
              See details
            </ButtonLink>
          )}
          <Button variant="secondary" onPress={dismiss}>
            Dismiss
          </Button>
        </>
      }
    />
  );
}
