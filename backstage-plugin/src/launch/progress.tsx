import { useApi, useRouteRef } from '@backstage/core-plugin-api';
import { Alert, Button, ButtonLink, DialogBody, DialogFooter } from '@backstage/ui';
import { RiExternalLinkLine } from '@remixicon/react';
import type { Launch } from '@slipway/core/browser';
import type { ReactElement } from 'react';
import useSWR from 'swr';
import { slipwayApiRef } from '../api/client.ts';
import { DiagnosisPanel } from '../display/diagnosis.tsx';
import { FetchProblem } from '../display/problem.tsx';
import { isWebAddress } from '../display/wording.ts';
import { Rollout } from '../rollout/rollout.tsx';
import { environmentRouteRef } from '../routes.ts';
import { CancelLaunch } from './cancel.tsx';

interface Props {
  started: Launch;
  onEdit: () => void;
  onClose: () => void;
}

function pollInterval(launch?: Launch): number {
  return !launch || launch.state === 'running' ? 500 : 0;
}

/** The form's button is gone. Were the focus on another button, a second Enter would press that. */
function takeFocus(element: HTMLElement | null): void {
  element?.focus();
}

export function LaunchProgress({ started, onEdit, onClose }: Props): ReactElement {
  const client = useApi(slipwayApiRef);
  const pathOf = useRouteRef(environmentRouteRef);
  const {
    data: launch = started,
    error,
    mutate,
  } = useSWR<Launch, unknown>(
    ['slipway', 'launch', started.id],
    () => client.call('GET /launches/:id', { params: started }),
    { refreshInterval: pollInterval, dedupingInterval: 0, errorRetryInterval: 1000 },
  );
  const { cluster, name, url } = launch;
  return (
    <>
      <DialogBody>
        <div className="slipway-stack">
          <div role="status" tabIndex={-1} ref={takeFocus}>
            <Outcome launch={launch} />
          </div>
          <FetchProblem
            what="the launch"
            live={{ data: launch, error, isLoading: false, retry: () => void mutate() }}
          />
          {launch.progress.length > 0 && (
            <div role="group" aria-label="Progress">
              <Rollout entries={launch.progress} isRunning={launch.state === 'running'} />
            </div>
          )}
        </div>
      </DialogBody>
      <DialogFooter>
        <Button variant="secondary" onPress={onClose}>
          Close
        </Button>
        {launch.state === 'running' && <CancelLaunch launch={launch} />}
        {launch.state === 'failed' && (
          <Button variant="secondary" onPress={onEdit}>
            Change and try again
          </Button>
        )}
        {launch.created && (
          <ButtonLink variant="secondary" href={pathOf({ cluster, name })}>
            See details
          </ButtonLink>
        )}
        {isWebAddress(url) && (
          <ButtonLink href={url} target="_blank" rel="noopener noreferrer" iconEnd={<RiExternalLinkLine aria-hidden />}>
            Open
          </ButtonLink>
        )}
      </DialogFooter>
    </>
  );
}

function Outcome({ launch: { state, diagnosis, error } }: { launch: Launch }): ReactElement {
  if (state === 'running') return <Alert isPending title="Launching" description="It goes on if you close this." />;
  if (state === 'succeeded') return <Alert status="success" icon title="The environment is ready" />;
  if (diagnosis) return <DiagnosisPanel diagnosis={diagnosis} />;
  return (
    <Alert
      status="danger"
      icon
      title="The launch failed"
      description={<span className="slipway-lines">{error}</span>}
    />
  );
}
